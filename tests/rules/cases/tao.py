import json

from support.case import Case
from support.project import DINO

BUNDLE = """\
network_arch: dino
action: train
image: example.com/tao:1
mode: config
command: dino train -e {config_path}
config_format: yaml
declared_inputs: []
declared_outputs: [{spec_key: results_dir, type: folder}]
compute_shape: {gpus: 4, nodes: 1}
"""
TRAIN = {
    "num_epochs": {"type": "int", "default": 10},
    "precision": {"type": "categorical", "default": "fp32", "enum": ["fp16", "fp32"]},
}
SECTIONS = {"train": TRAIN, "dataset": {"images": {"type": "string", "default": ""}}}
SKILL = {
    "net/references/skill_info.yaml": """\
        network_arch: net
        actions:
          train:
            command: net train -e {config_path}
            inputs:
              dataset.images: {type: folder}
              train.weights: {type: file, optional: true}
    """,
    "net/schemas/train.schema.json": json.dumps(
        {"properties": {name: {"type": "collection", "properties": keys} for name, keys in SECTIONS.items()}}
    ),
}
SKILLED = "tao: {skill: net/references/skill_info.yaml}\n"
DATASET = "dataset: {images: /mnt/work/images}\n"


def whole(rule, text, fix, **more):
    return Case(rule, {"dino.yaml": text}, fix, "dino.yaml", **more)


def added(rule, text, fix, **more):
    return whole(rule, DINO + text, fix, **more)


def variable(rule, entry, fix, **more):
    return Case(rule, {"+infra.yaml": f"launch:\n  env: {{{entry}}}  # <-\n"}, fix, "dino.yaml", **more)


def skilled(rule, text, fix, **more):
    return Case(rule, SKILL | {"dino.yaml": SKILLED + text}, fix, "dino.yaml", **more)


CASES = [
    added("value-needed", "  pretrained_model_path: ???  # <-\nexport: {checkpoint: '???'}\n", (": ???", ": null")),
    whole("misspelt-command", "tao: {model: dinoo}  # <-\n", ("dinoo", "dino"), severity="warning", says="`dino`"),
    whole("misspelt-command", "tao: {model: own_net, action: trian}  # <-\n", ("trian", "train"), severity="warning"),
    added("interval-exceeds-epochs", "  validation_interval: 20  # <-\n", ("20", "12"), says="12 or less"),
    added(
        "resume-checkpoint-suffix", "  resume_training_checkpoint_path: /mnt/work/last  # <-\n", ("last", "last.pth")
    ),
    added("dotted-key", "train.seed: 3  # <-\n", ("train.seed", "  seed"), says="`train: {seed: ...}`"),
    whole("invalid-value", BUNDLE + "spec:\n  train:\n    optim.lr: 1  # <-\n", ("optim.lr: 1", "optim: {lr: 1}")),
    added(
        "dino-selection",
        "dataset: {num_classes: 2}\nmodel: {num_queries: 100}  # <-\n",
        ("100", "151"),
        says="100 queries x 2 classes = 200",
    ),
    added(
        "dino-feature-levels", "model: {num_feature_levels: 2}  # <-\n", ("levels: 2", "levels: 4"), says="4 entries"
    ),
    whole("network-is-single-node", "tao:\n  model: ocrnet\n  nodes: 2  # <-\n", ("2", "1"), says="`tao.nodes` to 1"),
    whole(
        "action-uses-one-gpu",
        "tao:\n  model: dino\n  action: export\n  gpus: 4  # <-\n",
        ("4", "1"),
        severity="warning",
    ),
    whole("bundle-counts-conflict", BUNDLE + "spec:\n  train: {num_gpus: 2}  # <-\n", ("num_gpus: 2", "num_gpus: 4")),
    whole(
        "bundle-counts-conflict",
        BUNDLE + "spec:\n  train: {gpu_ids: [0]}  # <-\n",
        ("[0]", "[0, 1, 2, 3]"),
        severity="warning",
    ),
    whole(
        "spec-count-overwritten",
        "tao: {model: dino}\ntrain:\n  num_gpus: 4  # <-\n",
        ("dino}", "dino, gpus: 4}"),
        severity="warning",
        says="`gpus: 4`",
    ),
    whole(
        "processes-per-node",
        "tao:\n  model: dino\n  gpus: 4\n  execution:\n"
        "    distributed: {launcher: torchrun, processes_per_node: 8}  # <-\n",
        ("8", "4"),
        says="8 processes",
    ),
    variable("job-id-variable", "JOB_ID: mine", ("JOB_ID", "MY_ID")),
    variable(
        "rendezvous-variable",
        "WORLD_SIZE: 8",
        ("SIZE: 8", "SIZE: 2"),
        says="2",
    ),
    variable("rendezvous-variable", "NODE_RANK: 0", ("NODE_RANK", "MY_RANK")),
    added(
        "input-not-mounted",
        "dataset:\n  train_data_sources:\n    - {image_dir: /data/a, json_file: /data/b}  # <-\n",
        ("/data/", "/mnt/work/"),
        severity="warning",
        says="`/data`",
    ),
    skilled("skill-key", DATASET + "train: {num_epoch: 3}  # <-\n", ("num_epoch:", "num_epochs:"), says="`num_epochs`"),
    skilled(
        "skill-key",
        DATASET + "num_epochs: 3  # <-\n",
        ("num_epochs: 3", "train: {num_epochs: 3}"),
        says="Move it to `train.num_epochs`",
    ),
    skilled("skill-type", DATASET + "train: {num_epochs: many}  # <-\n", ("many", "'3'"), says="a whole number"),
    skilled("skill-choice", DATASET + "train: {precision: fp61}  # <-\n", ("fp61", "fp16"), severity="warning"),
    skilled("skill-input-missing", "dataset: {images: ''}  # <-\n", ("''", "/mnt/work/images"), says="dataset.images"),
]
