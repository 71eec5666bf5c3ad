"""Each key of schemas/infra.json, set in turn, changes the output or draws a warning that says why not."""

import json
import re

import pytest

from support.needs import REPOSITORY
from tao_compile.diagnostics import argument
from tao_compile.pipeline import compile_run
from tao_compile.project.single import Arguments, request_for
from tao_compile.source.files import Sources
from tao_compile.source.overrides import Override

SCHEMA = json.loads((REPOSITORY / "schemas/infra.json").read_text())


def pod(name, gpus=0, **container):
    resources = {"resources": {"limits": {"nvidia.com/gpu": gpus}}} if gpus else {}
    return {"spec": {"containers": [{"name": name, **resources, **container}]}}


def ray_spec(**container):
    counts = dict.fromkeys(("replicas", "minReplicas", "maxReplicas"), 4)
    workers = {"groupName": "workers", **counts, "template": pod("worker", 4, **container)}
    return {"headGroupSpec": {"template": pod("head", **container)}, "workerGroupSpecs": [workers]}


def deployment_spec(replicas):
    template = pod("judge") | {"metadata": {"labels": {"app": "judge"}}}
    return {"replicas": replicas, "selector": {"matchLabels": {"app": "judge"}}, "template": template}


SOURCES = [{"source": "/data", "sub_path": "jobs/1"}]
REQUEST = {
    "schema_version": "1",
    "platform": "kubernetes",
    "spec_bundle": {
        "network_arch": "tool",
        "action": "train",
        "image": "example.com/tool:1",
        "mode": "args",
        "command": "tool",
        "args": ["go"],
        "declared_inputs": [],
        "declared_outputs": [{"spec_key": "results_dir", "type": "folder"}],
        "compute_shape": {"gpus": 1, "nodes": 1},
    },
    "mounts": [{"source": "/data", "target": "/out", "read_only": False}],
    "fresh_outputs": ["/data/new"],
    "forward_env": ["TOKEN"],
}
TERM = {"matchExpressions": [{"key": "zone", "operator": "Exists"}]}
RUNS = {
    "ray": (Arguments("grpo.yaml"), {}),
    "ray-named": (
        Arguments("grpo.yaml", ["cluster.gpus_per_node=8"], name="n"),
        {"profile": "h100", "scheduler": None},
    ),
    "ray-long-lived": (Arguments("grpo.yaml", raycluster=True), {"scheduler.kind": "volcano"}),
    "ray-inline": (
        Arguments("grpo.yaml"),
        {"kuberay.training.spec": ray_spec(image="own:1") | {"rayVersion": "2.50.0"}},
    ),
    "ray-bringup": (Arguments("grpo.yaml"), {"launch.mode": "bringup"}),
    "tao": (Arguments("dino.yaml"), {"scheduler.kind": "kueue"}),
    "tao-staged": (Arguments("dino.yaml", ["tao.nodes=1", "+train.weights=s3://models/a.pth"]), {}),
    "tao-uploading": (Arguments("dino.yaml", ["tao.nodes=1"]), {"storage.bucket": "results"}),
    "tao-one-node": (Arguments("dino.yaml", ["tao.nodes=1"]), {}),
    "tao-request": (Arguments("request.json"), {"staging.map": "map.json"}),
    "probe": (Arguments("grpo.yaml", kind="probe"), {}),
    "dev": (Arguments(kind="dev", user="tester"), {}),
}

# A value by the end of a key's path, else by the name of its type. Enums and booleans try every value.
VALUES = {
    "profile": "gb200",
    "rayVersion": "2.56.1",
    "affinity": {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [TERM]}}},
    "tolerations": [{"key": "pool", "operator": "Exists"}],
    "imagePullSecrets": ["pull"],
    "rayUploadPaths": ["src"],
    "launch.entrypoint": "python other.py --config {config_path}",
    "staging.map": "other-map.json",
    "sources": [SOURCES[0] | {"sub_path": "jobs/3"}],
    "deployments.x.spec": deployment_spec(2),
    "spec": ray_spec(),
    "podTemplate": {"spec": {"runtimeClassName": "nvidia"}},
    "masterPort": 2000,
    "nodes": 5,
    "gpu": 3,
    "memory": "200Gi",
    "shm": "3Gi",
    "texts": {"a": "b"},
    "metadata": {"a": "b"},
    "variables": {"A": "b"},
    "folder": "/mnt/other",
    "image": "example.com/other:2",
    "url": "http://judge/health",
    "quantity": 100,
    "seconds": 777,
    "integer": 2,
}
# What a key needs beside it to be valid.
BESIDE = {
    "deployments.x.": {"deployments.x": {"name": "judge", "spec": deployment_spec(1)}},
    "launch.secretEnv.x.": {"launch.secretEnv.x.name": "first"},
    "scheduler.kind": {"scheduler.queue": "research"},
    "hf_cache.kind": {"hf_cache": {"kind": "none", "pvcName": "cache"}},
    "checkpoints.kind": {"checkpoints": {"kind": "none", "pvcName": "kept"}},
    "workspace.kind": {"workspace.hostPath": "/data"},
    **{
        f"kuberay.{role}.daemon.": {f"kuberay.{role}.daemon.entrypoint": "serve"}
        for role in ("training", "generation", "gym")
    },
    "kuberay.generation.": {"kuberay.generation.nodes": 4},
    "kuberay.gym.": {"kuberay.gym.name": "gym"},
    "resources.gym.": {"kuberay.gym.name": "gym"},
    "launch.codeSource": {"launch.codePath": "/mnt/work/code"},
    "launch.mode": {"launch.mode": None},
}
# Values that say what holds anyway.
DEFAULTS = {
    "onReplace": ["keep"],
    "scheduler.kind": ["default"],
    "scheduler.topologyAware": [True],
    "networking.hostNetwork": [False],
    "workspace.kind": ["auto", "lustre"],
    "storage.tier": ["A", "B"],  # whichever follows from the inputs
    "hf_cache.kind": ["none"],
    "checkpoints.kind": ["none"],
    "launch.codeSource": ["image"],
}
# `fit` reshapes only a recipe that does not fit. The others are what the run is checked against.
CONDITIONAL = re.compile(r"(fit|profile|.*\.accessMode)$")


def keys_of(schema, path=()):
    """Each key that holds no keys of its own, with the values to try."""
    name = schema.get("$ref", "").rpartition("/")[2]
    schema = SCHEMA["$defs"].get(name, schema)
    entries = schema.get("additionalProperties")
    if "properties" in schema:
        for key, below in schema["properties"].items():
            yield from keys_of(below, (*path, key))
    elif isinstance(entries, dict) and "properties" in entries:
        yield from keys_of(entries, (*path, "x"))
    elif path != ("defaults",):
        key = ".".join(path)
        given = (VALUES[word] for word in (key, path[-1], name, str(schema.get("type"))) if word in VALUES)
        yield key, schema.get("enum") or ([True, False] if schema["type"] == "boolean" else [next(given, "other")])


KEYS = dict(keys_of(SCHEMA))


def compiler_for(project, arguments, settings):
    project.write("request.json", json.dumps(REQUEST).encode())
    project.write("map.json", {"schema_version": "1", "sources": SOURCES})
    project.write("other-map.json", {"schema_version": "1", "sources": [SOURCES[0] | {"sub_path": "jobs/2"}]})
    sources = Sources(str(project.root))
    request = request_for(sources, arguments._replace(infra="infra.yaml"))

    def compiled(*more):
        pairs = (pair for values in (settings, *more) for pair in values.items())
        overrides = (Override("++", ("infra", *key.split(".")), value, argument(key)) for key, value in pairs)
        asked = request._replace(overrides=(*request.overrides, *overrides))
        result = compile_run(sources, asked)
        # A sample value may break a rule, which is not the subject here.
        broken = frozenset(found.rule for found in result.diagnostics if found.severity == "error")
        return compile_run(sources, asked._replace(ignore=broken)) if broken else result

    return compiled


def idle_keys(result):
    return [found.message.split("`")[1] for found in result.diagnostics if found.rule == "no-effect"]


@pytest.mark.parametrize("run", RUNS)
def test_a_key_changes_the_output_or_says_why_not(project, run):
    compiled = compiler_for(project, *RUNS[run])
    plain = compiled()
    assert plain.objects and idle_keys(plain) == (["image"] if run == "ray-inline" else [])
    wrong = []
    for key, values in KEYS.items():
        beside = next((beside for start, beside in BESIDE.items() if key.startswith(start)), None)
        before = compiled(beside) if beside else plain
        for value in values:
            if value == before.plan.infra.get(key):
                continue
            after = compiled(beside or {}, {key: value})
            warned = any(f"{key}.".startswith(f"{idle}.") for idle in idle_keys(after))
            changed = after.objects != before.objects
            if not after.objects:
                wrong.append((key, value, [found.message for found in after.diagnostics if found.severity == "error"]))
            elif changed == warned and (changed or not (CONDITIONAL.match(key) or value in DEFAULTS.get(key, ()))):
                wrong.append((key, value, "changes the output, but warns" if warned else "silently does nothing"))
    assert not wrong, "\n".join(map(str, wrong))


def idle(project, *arguments):
    return [
        found["message"] for found in project.check(*arguments, "--infra", "infra.yaml") if found["rule"] == "no-effect"
    ]


@pytest.mark.parametrize("arguments", [("grpo.yaml", "--probe"), ("--dev-pod", "--user", "tester")])
def test_the_probe_and_the_dev_pod_borrow_a_runs_file_in_silence(project, arguments):
    project.append(
        "infra.yaml", "restarts: 1\ndev: {secret: mine}\nlaunch: {entrypoint: 'run --config {config_path}'}\n"
    )
    assert idle(project, *arguments) == idle(project, "grpo.yaml") == []


@pytest.mark.parametrize(
    ("recipe", "text", "says"),
    [
        ("grpo.yaml", "launch: {env: {A: b}, secretEnv: {A: {name: s}}}", "`launch.secretEnv` replaces it"),
        ("dino.yaml", "networking: {nccl_net: IB, extra_env: {NCCL_NET: x}}", "extra_env.NCCL_NET` replaces it"),
        ("dino.yaml", "podTemplate: {spec: {containers: [{name: ray-head, tty: true}]}}", "no pod has a container"),
        ("grpo.yaml", "launch: {codeSource: upload, codePath: /code}", "starts in the uploaded code"),
        ("grpo.yaml", "storage: {bucket: results, secret: s3}", "`storage` has no effect: it is for TAO runs"),
        ("grpo.yaml", "hf_cache: {kind: emptyDir, pvcName: cache}", "mounts no claim"),
    ],
)
def test_keys_that_cancel_each_other_draw_one_warning(project, recipe, text, says):
    project.append("infra.yaml", text)
    (message,) = idle(project, recipe)
    assert says in message


def test_an_unknown_field_of_an_action_request_is_located(project):
    project.write("request.yaml", {"enviroment": {"A": "b"}} | REQUEST)
    project.append("infra.yaml", f"staging: {json.dumps({'sources': SOURCES})}")
    assert project.places("request.yaml", "--infra", "infra.yaml") == [("no-effect", "request.yaml", 1)]
