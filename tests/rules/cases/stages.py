from hashlib import sha256

from support.case import Case
from support.project import DINO, GRPO, INFRA

TRAIN = "python run.py --config {config_path}"
REQUEST = """\
schema_version: "1"
platform: kubernetes
mounts: [{source: /host/out, target: /out, read_only: false}]
spec_bundle:
  network_arch: net
  action: count
  image: example.com/tao:1
  mode: args
  command: count
  args: [all]
  declared_inputs: []
  declared_outputs: [{spec_key: results_dir, type: folder}]
  compute_shape: {gpus: 1, nodes: 1}
fresh_outputs: [/elsewhere/counts]  # <-
"""
SUPPORTED = f"""\
tao:
  model: dino
  execution:
    supporting_files:
      - {{source: hook.py, destination: hook.py, sha256: {sha256(b"pass").hexdigest()}}}  # <-
"""
SEGMENTS = """\
kuberay:
  training:
    spec:
      headGroupSpec:
        template: {spec: {containers: [{name: ray-head}]}}
      workerGroupSpecs:
        - groupName: workers
          replicas: 4
          minReplicas: 4
          maxReplicas: 4
          template: {spec: {containers: [{name: ray-worker, resources: {limits: {nvidia.com/gpu: 4}}}]}}
    segmentSize: 3  # <-
"""
FROM_S3 = "dataset: {images: 's3://data/images'}  # <-\n"
NO_WORKSPACE = "".join(line for line in INFRA.splitlines(True) if not line.startswith("workspace"))


def recipe(rule, text, fix, **more):
    return Case(rule, {"grpo.yaml": GRPO + text}, fix, **more)


def infra(rule, text, fix, **more):
    return Case(rule, {"+infra.yaml": text}, fix, **more)


def entrypoint(rule, line, fix, **more):
    return infra(rule, f"launch:\n  entrypoint: |\n    set -e\n    {line}  # <-\n", fix, **more)


CASES = [
    Case("defaults-cycle", {"+base.yaml": "defaults: grpo.yaml  # <-\n"}, ("defaults: grpo.yaml", ""), says="->"),
    recipe("duplicate-key", "  num_nodes: 8  # <-\n", ("  num_nodes: 8", "")),
    Case(
        "file-encoding",
        {"grpo.yaml": GRPO.encode() + b"# caf\xe9  # <-\n"},
        lambda project: project.write("grpo.yaml", GRPO + "# café\n"),
        says="UTF-8",
    ),
    Case(
        "file-missing", {"grpo.yaml": GRPO.replace("base.yaml", "bsae.yaml  # <-")}, ("bsae", "base"), says="base.yaml"
    ),
    recipe("infra-twice", "infra: {namespace: rl}  # <-\n", ("infra: {namespace: rl}", "")),
    recipe("input-limit", f"deep: {'[' * 70}{']' * 70}  # <-\n", ("[" * 70 + "]" * 70, "[]"), says="64"),
    recipe("interpolation", "data:\n  name: ${policy.model_nam}  # <-\n", ("model_nam}", "model_name}")),
    recipe("invalid-value", "  segment_size: two  # <-\n", ("two", "2"), says="whole number"),
    recipe("merge-conflict", "logger: [wandb]  # <-\n", ("[wandb]", "{}")),
    Case("missing-key", {"dino.yaml": "tao: {action: train}  # <-\n"}, ("action: train", "model: dino"), "dino.yaml"),
    Case("missing-value", {"dino.yaml": "tao:\n  model: dino\n  gpus: ???  # <-\n"}, ("???", "4"), "dino.yaml"),
    entrypoint("override-key", f"{TRAIN} grpo.steps=5", ("grpo.steps", "+grpo.steps"), says="no such key"),
    entrypoint("override-key", f"{TRAIN} ~grpo.steps", ("~grpo.steps", "~grpo.max_num_steps"), says="cannot delete"),
    entrypoint("override-syntax", f"{TRAIN} grpo.max_num_steps=1,2", ("1,2", "1"), says="sweep"),
    entrypoint("unescaped-variable", f"{TRAIN} +run=${{NAME}}", ("${NAME}", "\\${NAME}")),
    infra("unknown-key", "placement: {nodeSelectr: {pool: gpu}}  # <-\n", ("Selectr", "Selector"), says="nodeSelector"),
    Case("unknown-name", {"infra.yaml": INFRA.replace("gb300", "gb30  # <-")}, ("gb30 ", "gb300 "), says="gb300"),
    infra("user-missing", "labels:\n  owner: ${user:}  # <-\n", ("${user:}", "team")),
    recipe("yaml-syntax", "data:\n\tname: a  # <-\n", ("\t", "  "), says="tab"),
    recipe("yaml-tag", "data: !!python/name:os.getcwd ''  # <-\n", ("!!python/name:os.getcwd", "")),
    Case(
        "action-request",
        {
            "request.yaml": REQUEST,
            "infra.yaml": NO_WORKSPACE + "staging: {pvcName: stage, sources: [{source: /host/out, sub_path: out}]}\n",
        },
        ("/elsewhere", "/host/out"),
        "request.yaml",
        says="writable mount",
    ),
    infra(
        "entrypoint-ignores-recipe",
        "launch: {entrypoint: 'python run.py'}  # <-\n",
        ("python run.py", TRAIN),
        severity="warning",
    ),
    Case(
        "entrypoint-needed",
        {"grpo.yaml": "cluster: {num_nodes: 1, gpus_per_node: 4}\n", "+infra.yaml": "launch: {env: {A: b}}  # <-\n"},
        ("env: {A: b}", f"entrypoint: '{TRAIN}'"),
    ),
    entrypoint("entrypoint-other-config", "python run.py --config base.yaml", ("base.yaml", "grpo.yaml")),
    Case(
        "fit-memory",
        {"infra.yaml": INFRA.replace("gb300", "h100") + "fit: true  # <-\n"},
        ("h100", "gb300"),
        severity="warning",
    ),
    Case(
        "gpus-idle-during-fetch",
        {"dino.yaml": DINO + FROM_S3, "+infra.yaml": "storage: {tier: C, secret: s3}\n"},
        ("tier: C", "tier: B"),
        "dino.yaml",
        severity="warning",
        says="8 GPUs",
    ),
    Case(
        "input-scheme",
        {"dino.yaml": "tao:\n  model: dino\n  inputs: [{spec_key: model.weights, type: file, uri: 'ngc://a'}]  # <-\n"},
        ("ngc://", "/mnt/work/"),
        "dino.yaml",
    ),
    Case(
        "no-fit",
        {
            "grpo.yaml": GRPO.replace("num_nodes: 4", "num_nodes: 3"),
            "infra.yaml": INFRA.replace("gb300", "h100") + "fit: true  # <-\n",
        },
        ("num_nodes: 3", "num_nodes: 4"),
        says="8 or 16",
    ),
    infra("segment-split", SEGMENTS, ("segmentSize: 3", "segmentSize: 2"), says="2, 4"),
    entrypoint("shape-unknown", f"{TRAIN} cluster.num_nodes=$NODES", ("$NODES", "4")),
    Case(
        "storage-tier",
        {"dino.yaml": DINO + FROM_S3, "+infra.yaml": "storage: {tier: A, secret: s3}\n"},
        ("tier: A", "tier: B"),
        "dino.yaml",
    ),
    Case("supporting-file", {"dino.yaml": SUPPORTED, "hook.py": "changed"}, ("changed", "pass"), "dino.yaml"),
    Case("unknown-recipe", {"dino.yaml": "train: {}  # <-\n"}, ("train: {}", "tao: {model: dino}"), "dino.yaml"),
    infra("unsafe-text", 'annotations:\n  note: "a\\x7fb"  # <-\n', ("\\x7f", ""), says="U+007F"),
]
