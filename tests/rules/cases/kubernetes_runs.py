"""Storage, lifecycle, sizes and credentials."""

from base64 import b64encode
from random import Random

from support.case import Case
from support.edits import added, beside, edited
from support.inline import INLINE
from support.project import DINO, GRPO, INFRA

TAO = {"recipe": "dino.yaml"}
WARNS = {"severity": "warning"}
WORKSPACE = "workspace: {kind: pvc, pvcName: workspace, mountPath: /mnt/work}"
MEGATRON = GRPO.replace("policy:", "policy:\n  dtensor_cfg: {enabled: false}\n  megatron_cfg: {enabled: true}")


def built(rule, infra, old, new, run="", **case):
    """Only a project's output is committed."""

    def fix(project):
        project.replace("infra.yaml", old, new)
        project.build()

    files = {"infra.yaml": infra, "tao.yaml": f"runs:\n  grpo: {{recipe: grpo.yaml, infra: infra.yaml{run}}}\n"}
    return Case(rule, files, fix, recipe=None, **case)


def noise(kibibytes):
    """Text that does not compress."""
    return b64encode(Random(0).randbytes(kibibytes * 768)).decode()


def with_text(rule, kibibytes, **case):
    return added(rule, f"notes: {noise(kibibytes)}", GRPO, file="grpo.yaml", **case)


CASES = [
    added(
        "results-not-kept", "checkpointing: {checkpoint_dir: /tmp/results}", GRPO, file="grpo.yaml", says="/mnt/work"
    ),
    Case(
        "results-not-kept",
        {"infra.yaml": INFRA.replace(WORKSPACE, "#"), "+grpo.yaml": "checkpointing: {checkpoint_dir: out}  # <-\n"},
        lambda project: project.write("infra.yaml", INFRA),
        says="workspace:",
    ),
    added("mount-collision", "hf_cache: {kind: pvc, pvcName: cache, mountPath: /mnt/work/}"),
    edited("mount-collision", "/mnt/work", "/etc/tao-run", INFRA),
    edited("mount-collision", "mountPath: /dev/shm", "mountPath: /mnt/work", says="the claim `workspace`"),
    edited("access-mode", "kind: pvc", "kind: pvc, accessMode: ReadWriteOnce", INFRA, says="5 pods"),
    edited("access-mode", "kind: pvc", "kind: pvc, accessMode: ReadOnlyMany", INFRA, **TAO),
    added("megatron-cache-not-shared", "hf_cache: {kind: emptyDir}", also={"grpo.yaml": MEGATRON}),
    added("megatron-cache-not-shared", "launch: {env: {HF_HOME: /tmp/hf}}", also={"grpo.yaml": MEGATRON}),
    added("code-not-mounted", "launch: {codeSource: lustre, codePath: /opt/code}", says="/mnt/work"),
    added("code-shadowed", "launch: {codeSource: image, codePath: /mnt/work/code}", **WARNS),
    edited("code-shadowed", "/mnt/work", "/opt/nemo-rl", INFRA, at=("infra.yaml", 1), **WARNS),
    edited("results-on-host-path", "kind: pvc, pvcName: workspace", "hostPath: /data", INFRA, **WARNS),
    edited(
        "driver-log-lost",
        WORKSPACE,
        "workspace: {kind: auto}",
        INFRA,
        also={"+grpo.yaml": "checkpointing: {enabled: false}\n"},
        **WARNS,
    ),
    added("side-cluster-keeps-gpus", "kuberay:\n  generation: {nodes: 2}", says="8 GPUs", **WARNS),
    built("upload-needs-applier", INFRA + "launch: {codeSource: upload}  # <-\n", "upload", "image"),
    built(
        "autoscaling-under-gitops",
        INLINE.replace("      headGroupSpec", "      enableInTreeAutoscaling: true  # <-\n      headGroupSpec"),
        "          replicas: 4\n",
        "",
        run=", raycluster: true",
        **WARNS,
    ),
    with_text("object-too-large", 1030, says="ConfigMap"),
    with_text("needs-server-side-apply", 300, **WARNS),
    with_text("argument-too-long", 140, arguments=("--infra", "infra.yaml", "--raycluster")),
    added("argument-too-long", f"launch: {{env: {{NOTES: {noise(130)}}}}}", **TAO),
    added("inline-credential", "launch: {env: {WANDB_API_KEY: made-up-1234}}", says="launch.secretEnv"),
    edited("inline-credential", "NCCL_DEBUG, value: WARN", "HF_TOKEN, value: made-up-1234"),
    beside("inline-credential", "model_name: example/model", "api_key: made-up", GRPO, file="grpo.yaml", says="oc.env"),
    added("inline-credential", "encryption_key: made-up-1234", DINO, file="dino.yaml", **TAO),
]
