from support.case import Case
from support.project import DINO

TRAIN = "python run.py --config {config_path}"
EARLIER = "grpo-1a2b3c4d"
WITH_INFRA = ("--infra", "infra.yaml")
FIXED = "checkpointing:\n  checkpoint_dir: /mnt/work/mine  # <-\n"
GROUPS = """\
kuberay:
  training:
    spec:
      headGroupSpec:
        template:
          spec:
            containers:
              - name: ray-head
                env: [{name: NCCL_SOCKET_IFNAME, value: eth0}]
      workerGroupSpecs:
        - groupName: workers
          replicas: 4
          minReplicas: 4
          maxReplicas: 4
          template:
            spec:
              containers:
                - name: ray-worker
                  resources: {limits: {nvidia.com/gpu: 4}}
                  env: [{name: NCCL_SOCKET_IFNAME, value: ib0}]  # <-
"""


def script(*lines):
    return {"+infra.yaml": "launch:\n  entrypoint: |\n" + "".join(f"    {line}\n" for line in lines)}


CASES = [
    Case(
        "entrypoint-overrides-edit",
        script(f"{TRAIN} \\", "  grpo.max_num_steps=5  # <-"),
        ("max_num_steps=5", "val_period=20"),
        arguments=("grpo.max_num_steps=9", *WITH_INFRA),
        says="`grpo.max_num_steps`",
    ),
    Case(
        "override-not-passed",
        script(f"{TRAIN} -u", "  grpo.max_num_steps=5  # <-"),
        (" -u\n", " \\\n"),
        says="backslash",
    ),
    Case("crash-hidden", script("cd /opt", f"{TRAIN}  # <-", "echo done"), ("cd /opt", "set -eu"), says="set -e"),
    Case(
        "shell-syntax", script("if [ -d /opt ]; then  # <-", "  cd /opt # end", TRAIN), ("# end", "; fi"), says="`fi`"
    ),
    Case("shell-syntax", script("cd /opt", 'echo "start  # <-', TRAIN), ("start", 'start"'), says="never closed"),
    Case("value-unset", {"+grpo.yaml": "data:\n  path: ???  # <-\n"}, ("???", "/mnt/work/data"), says="data.path"),
    Case(
        "misspelt-key",
        {"+grpo.yaml": "grpo:\n  max_num_step: 5  # <-\n"},
        ("max_num_step:", "max_num_steps:"),
        severity="warning",
        says="`max_num_steps`",
    ),
    Case(
        "misspelt-key",
        {"overlays/short.yaml": "recipe:\n  polciy: {model_name: other}  # <-\n"},
        ("polciy", "policy"),
        arguments=("--overlay", "short", *WITH_INFRA),
        severity="warning",
    ),
    Case(
        "list-replaced",
        {
            "+infra.yaml": "podTemplate: {spec: {containers: [{name: main, env: [{name: FIRST, value: a}]}]}}\n",
            "child.yaml": """\
                defaults: infra.yaml
                podTemplate:
                  spec:
                    containers:  # <-
                      - {name: main, env: [{name: SECOND, value: b}]}
            """,
        },
        ("{name: SECOND", "{name: FIRST, value: a}, {name: SECOND"),
        arguments=("--infra", "child.yaml"),
        severity="warning",
        says="`FIRST` from `env`",
    ),
    Case("head-variable-wins", {"+infra.yaml": GROUPS}, ("ib0", "eth0"), severity="warning", says="NCCL_SOCKET_IFNAME"),
    Case("dotted-key", {"+grpo.yaml": "grpo.max_num_steps: 5  # <-\n"}, ("grpo.max_num_steps", "steps")),
    Case("several-algorithms", {"+grpo.yaml": "sft: {max_num_steps: 5}  # <-\n"}, ("{max_num_steps: 5}", "null")),
    Case("misplaced-key", {"+grpo.yaml": "fit: true  # <-\n"}, ("fit: true", ""), severity="warning"),
    Case("misplaced-key", {"+dino.yaml": "default: spec.yaml  # <-\n"}, ("default: spec.yaml", ""), "dino.yaml"),
    Case(
        "number-replaced",
        {"overlays/short.yaml": "recipe: {grpo: {max_num_steps: 5k}}  # <-\n"},
        ("5k", "5000"),
        arguments=("--overlay", "short", *WITH_INFRA),
        severity="warning",
    ),
    Case(
        "restart-without-checkpoints",
        {"+infra.yaml": "restarts: 2  # <-\n", "+grpo.yaml": "checkpointing: {enabled: false}\n"},
        ("enabled: false", "enabled: true"),
        severity="warning",
    ),
    Case(
        "attempt-resumes",
        {"+grpo.yaml": FIXED},
        ("/mnt/work/mine", "mine"),
        arguments=("--attempt", "2", *WITH_INFRA),
        severity="warning",
        says="/mnt/work/mine",
    ),
    Case(
        "attempt-resumes",
        {"dino.yaml": DINO + "results_dir: /mnt/work/mine  # <-\n"},
        ("/mnt/work/mine", "/results"),
        "dino.yaml",
        ("--attempt", "2", *WITH_INFRA),
        "warning",
    ),
    Case(
        "resume-folder-fixed",
        {"+grpo.yaml": FIXED},
        ("/mnt/work/mine", "mine"),
        arguments=("--resume", EARLIER, *WITH_INFRA),
        severity="warning",
        at=("<argument>", 1),
    ),
]
