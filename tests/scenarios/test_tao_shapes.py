"""What each form of TAO recipe compiles to."""

import json
import re
import tomllib
from hashlib import sha256
from itertools import permutations

import pytest
import yaml

from support.corpus import corpus
from support.project import environment, only, pod_templates
from support.tao import bundle, declared, request, spec

NO_WORKSPACE = "infra.workspace=null"
BUCKET = "infra.storage.bucket=out"
STAGED = [{"source": "/host/data", "sub_path": "jobs/data"}, {"source": "/host/out", "sub_path": "jobs/out"}]
MOUNTS = (("/host/data", "/data", True), ("/host/data", "/alias", True), ("/host/out", "/out", False))
FROM_S3 = bundle("net train -e {config_path}", declared_inputs=[declared("data.dir", "s3://data/coco", "folder")])


class Rendered:
    def __init__(self, project, recipe, *arguments):
        project.write("run.yaml", recipe)
        self.objects = project.render("run.yaml", *arguments)
        self.main = self.objects[-1]
        self.id = self.main["metadata"]["name"]
        self.folder = f"/mnt/work/runs/{self.id}"
        (self.template,) = pod_templates(self.main)
        self.container = self.template["spec"]["containers"][0]
        self.argv = [*self.container["command"], *self.container.get("args", ())]
        own = (made for made in self.objects if made["kind"] == "ConfigMap" and made["metadata"]["name"] == self.id)
        self.files = next(own, {}).get("data", {})
        self.spec = yaml.safe_load(self.files.get("spec.yaml", ""))
        self.record = json.loads(self.main["metadata"]["annotations"]["tao-compile/record"])


def found(project, recipe, *arguments, severity="error"):
    """Each diagnostic's rule, with the line that it points at."""
    project.write("run.yaml", recipe)
    return [
        (one["rule"], project.read(one["file"]).splitlines()[one["line"] - 1].strip() if "<" not in one["file"] else "")
        for one in project.check("run.yaml", "--infra", "infra.yaml", *arguments)
        if one["severity"] == severity
    ]


def with_staging_map(project, rows=STAGED):
    project.write("map.json", json.dumps({"schema_version": "1", "sources": rows}, indent=1))
    project.append("infra.yaml", "staging: {pvcName: staged, map: map.json}\n")


@pytest.mark.parametrize(("name", "load"), [("yaml", yaml.safe_load), ("toml", tomllib.loads), ("json", json.loads)])
def test_a_spec_is_written_in_its_format_with_the_three_placeholders_filled(project, name, load):
    written = {"lr": 1e-5, "tag": "010", "log": "{results_dir}/{job_id}/{other}", "late": "${results_dir}/x"}
    run = Rendered(project, bundle("tool --config {config_path}", config_format=name, spec=written))
    assert load(run.files[f"spec.{name}"]) == written | {
        "log": f"{run.folder}/{run.id}/{{other}}",
        "results_dir": run.folder,
    }
    assert run.argv[-3:] == ["tool", "--config", f"/tao-run/spec.{name}"]
    assert "WORLD_SIZE" not in environment(run.template)


@pytest.mark.parametrize(
    ("keys", "line"),
    [
        ({"config_format": "toml", "spec": {"seed": None}}, "seed: null"),
        ({"spec": {"train": [{"optim.lr": 1}]}}, "- optim.lr: 1"),
        ({"command": "net '{config_path}"}, "command: net '{config_path}"),
        ({"declared_inputs": [declared("a", "s3://")]}, "uri: s3://"),
        ({"declared_inputs": [declared("a", "s3://data/${name}")]}, "uri: s3://data/${name}"),
    ],
)
def test_a_bundle_that_cannot_work_is_refused_where_it_is_written(project, keys, line):
    assert found(project, bundle("net {config_path}") | keys) == [("invalid-value", line)]


def test_a_results_folder_with_a_space_stays_one_word_or_is_refused(project):
    root = "infra.launch.env.TAO_RESULTS_ROOT='/mnt/work/my runs'"
    run = Rendered(project, spec("net --out {results_dir}"), root)
    assert run.argv[-2:] == ["--out", f"/mnt/work/my runs/{run.id}"]
    assert [rule for rule, _ in found(project, spec("net --out {results_dir} | cat"), root)] == ["invalid-value"]


def test_args_mode_is_native_argv_with_paths_for_declared_inputs_and_outputs(project):
    args = ["--images", "x", "--labels=lustre:///mnt/work/l.json", "--ptm", "ngc://a/b", "--results-dir", "out", "a b"]
    inputs = [
        declared("images", "/mnt/work/images", "folder"),
        declared("annotations", "lustre:///mnt/work/l.json"),
        declared("backbone", "ngc://a/b", optional=True),
    ]
    run = Rendered(project, bundle("gap analyse", args=args, declared_inputs=inputs))
    paths = ["--images", "/mnt/work/images", "--labels=/mnt/work/l.json", "--results-dir", run.folder]
    assert run.argv == ["gap", "analyse", *paths, "a b"]
    assert environment(run.template)["TAO_INPUT_IMAGES"] == "/mnt/work/images"
    assert [made["kind"] for made in run.objects] == ["Job"]
    lost = bundle("gap", args=["--results-dir", "/tmp/out"])
    assert found(project, lost) == [("results-not-kept", "- /tmp/out")]


def test_declared_inputs_and_outputs_reach_the_spec(project):
    outputs = {"results_dir": "folder", "export.onnx_file": "file", "train.output_dir": "folder", "log": "file"}
    recipe = bundle(
        "tool {config_path}",
        spec={"train": {"output_dir": "artifacts"}, "log": "/results/log.txt", "ptm": "hf://a/b"},
        declared_inputs=[
            declared("data.sources[0].dir", "lustre:///mnt/work/coco", "folder"),
            declared("ptm", "hf://a/b", optional=True),
        ],
        declared_outputs=[{"spec_key": key, "type": kind} for key, kind in outputs.items()],
    )
    run = Rendered(project, recipe)
    assert run.spec == {
        "data": {"sources": [{"dir": "/mnt/work/coco"}]},
        "results_dir": run.folder,
        "export": {"onnx_file": f"{run.folder}/export.onnx_file/model.onnx"},
        "train": {"output_dir": f"{run.folder}/train.output_dir"},
        "log": "/results/log.txt",
    }
    assert f"mkdir -p {run.folder}/export.onnx_file {run.folder}/train.output_dir" in run.files["launch.sh"]
    assert ("input-scheme", "uri: hf://a/b") in found(project, recipe, severity="warning")


@pytest.mark.parametrize("uri", ["hf://a/b", "ngc://a/b:1", "gs://a/b"])
def test_a_required_input_that_cannot_be_fetched_is_an_error(project, uri):
    recipe = bundle("tool {config_path}", declared_inputs=[declared("ptm", uri)])
    assert found(project, recipe) == [("input-scheme", f"uri: {uri}")]
    assert found(project, spec(None, model={"ptm": uri})) == [("input-scheme", f"ptm: {uri}")]


def test_a_plain_spec_fetches_each_address_once_and_only_for_its_own_action(project):
    data = {"train_dir": "s3://data/coco", "val_dir": "s3://data/coco/"}
    run = Rendered(project, spec(None, dataset=data, evaluate={"checkpoint": "s3://data/not-there-yet.pth"}))
    path = run.spec["dataset"]["train_dir"]
    assert path == run.spec["dataset"]["val_dir"] and path.startswith(f"{run.folder}/inputs/")
    assert re.findall(r"fetch required (.*)", run.objects[0]["data"]["stage.sh"]) == [f"data/coco {path}"]


def test_only_the_results_root_can_be_on_s3(project):
    run = Rendered(project, spec(None, results_dir="s3://out/exp"), NO_WORKSPACE)
    assert (run.spec["results_dir"], run.record["results_dir"]) == ("/results", f"s3://out/exp/{run.id}")
    inner = spec(None, train={"results_dir": "s3://out/exp"})
    assert found(project, inner) == [("storage-tier", "results_dir: s3://out/exp")]


def test_tier_b_stages_in_an_earlier_wave_on_a_pod_with_no_gpu(project):
    run = Rendered(project, FROM_S3, "infra.storage.secret=s3")
    stage, train = (made for made in run.objects if made["kind"] == "Job")
    waves = [job["metadata"]["annotations"]["argocd.argoproj.io/sync-wave"] for job in (stage, train)]
    assert (waves, run.record["storage_tier"]) == (["-2", "0"], "B")
    assert "nvidia.com/gpu" not in json.dumps(stage["spec"]["template"]["spec"]["containers"])
    for own, other in permutations(job["spec"]["template"] for job in (stage, train)):
        (term,) = own["spec"]["affinity"]["podAntiAffinity"]["requiredDuringSchedulingIgnoredDuringExecution"]
        assert term["labelSelector"]["matchLabels"].items() <= other["metadata"]["labels"].items()
    assert "secretRef" in json.dumps(stage) and "secretRef" not in json.dumps(train)


def test_tier_c_warns_of_idle_gpus_and_a_tier_that_cannot_work_is_an_error(project):
    assert Rendered(project, FROM_S3, NO_WORKSPACE, BUCKET).record["storage_tier"] == "C"
    warnings = found(project, FROM_S3, NO_WORKSPACE, BUCKET, severity="warning")
    assert ("gpus-idle-during-fetch", "uri: s3://data/coco") in warnings
    assert [rule for rule, _ in found(project, FROM_S3, NO_WORKSPACE)] == ["results-not-kept"]
    for arguments in (["infra.storage.tier=A"], ["infra.storage.tier=B", NO_WORKSPACE, BUCKET]):
        assert [rule for rule, _ in found(project, FROM_S3, *arguments)] == ["storage-tier"]


def test_the_points_of_a_sweep_never_share_a_results_folder(project):
    project.write("run.yaml", spec(None, results_dir="/mnt/work/exp", train={"seed": 0}))
    project.write("tao.yaml", "runs:\n  net: {recipe: run.yaml, infra: infra.yaml, matrix: {train.seed: [1, 2]}}\n")
    project.build()
    folders = {
        yaml.safe_load(text)["results_dir"] for name, text in project.tree().items() if name.endswith("/spec.yaml")
    }
    assert len(folders) == 2 and all(folder.startswith("/mnt/work/exp/") for folder in folders)


OWN_VOLUME = {
    "containers": [{"name": "main", "volumeMounts": [{"name": "own", "mountPath": "/results"}]}],
    "volumes": [{"name": "own", "persistentVolumeClaim": {"claimName": "own"}}],
}
AT_RESULTS = {
    "mount": ({"podTemplate": {"spec": OWN_VOLUME}, "workspace": None}, "/results/{id}", "/results/{id}"),
    "mount-and-workspace": ({"podTemplate": {"spec": OWN_VOLUME}}, "/mnt/work/runs/{id}", "/results/{id}"),
    "workspace": ({"workspace": {"mountPath": "/results"}}, "/results/runs/{id}", "/results/runs/{id}"),
    "checkpoints": ({"checkpoints": {"pvcName": "own", "mountPath": "/results"}}, "/results/{id}", "/results/{id}"),
}


@pytest.mark.parametrize(("infra", "unset", "root"), AT_RESULTS.values(), ids=AT_RESULTS)
def test_a_volume_at_results_stays_whole_and_a_run_writes_and_uploads_only_its_own_folder(project, infra, unset, root):
    project.write("overlays/own.yaml", {"infra": infra})
    for written, expected in (("", unset), ("/results", root), ("/results/exp", "/results/exp")):
        run = Rendered(project, spec(None, results_dir=written), BUCKET, "--overlay", "own")
        folder = expected.format(id=run.id)
        assert run.spec["results_dir"] == environment(run.template)["TAO_RESULTS_DIR"] == folder
        assert re.findall(r"^upload (\S+)", run.files["upload.sh"], re.MULTILINE) == [folder]
        assert not any("subPath" in mount for mount in run.container["volumeMounts"])


@pytest.mark.parametrize(("written", "expected"), [("/results/exp/", "{}/exp"), ("/mnt/work/exp", "/mnt/work/exp")])
def test_the_placeholder_the_record_and_the_upload_follow_the_results_dir(project, written, expected):
    in_spec = Rendered(project, spec("net {results_dir} {config_path}", results_dir=written), BUCKET)
    assert in_spec.spec["results_dir"] == in_spec.argv[-2] == expected.format(in_spec.folder)
    in_args = Rendered(project, bundle("net", args=["--results-dir", written, "{results_dir}"]), BUCKET)
    assert in_args.argv[-2] == in_args.argv[-1] == in_args.record["results_dir"] == expected.format(in_args.folder)
    assert ("upload /mnt/work/exp " in in_args.files["upload.sh"]) == (written == "/mnt/work/exp")


def test_an_interpolated_results_dir_stays_as_written_but_is_checked_and_uploaded(project):
    written = {"results_dir": "${root}/exp", "train": {"results_dir": "${results_dir}/train"}}
    run = Rendered(project, spec(None, root="/mnt/work", **written), BUCKET)
    assert (run.spec["results_dir"], run.spec["train"]["results_dir"]) == ("${root}/exp", "${results_dir}/train")
    assert "upload /mnt/work/exp " in run.files["upload.sh"]
    assert {rule for rule, _ in found(project, spec(None, root="/tmp", **written))} == {"results-not-kept"}
    for unknown in ("${oc.env:OUT}", "${a_default_of_taos}/exp"):
        assert Rendered(project, spec(None, results_dir=unknown)).spec["results_dir"] == unknown


def test_a_results_dir_that_the_bundle_does_not_declare_is_kept_too(project):
    outputs = [{"spec_key": "onnx_file", "type": "file"}]
    run = Rendered(project, bundle("net {config_path}", spec={"results_dir": "out"}, declared_outputs=outputs))
    assert run.spec["results_dir"] == run.folder


def test_a_resumed_run_fetches_its_results_onto_a_scratch_volume_of_the_users(project):
    scratch = OWN_VOLUME | {"volumes": [{"name": "own", "emptyDir": {}}]}
    project.append("infra.yaml", yaml.safe_dump({"podTemplate": {"spec": scratch}}))
    run = Rendered(project, spec(None), NO_WORKSPACE, BUCKET, "--resume", "run-0a1b2c3d")
    assert "fetch optional out/results/run-0a1b2c3d /results/run-0a1b2c3d " in run.files["fetch.sh"]


def test_a_null_key_of_a_plain_spec_is_unset_in_toml_but_a_null_item_is_an_error(project):
    as_toml = {"config_format": "toml"}
    run = Rendered(project, spec(None, tao=as_toml, seed=None, data={"sets": [{"name": "a", "split": None}]}))
    written = tomllib.loads(run.files["spec.toml"])
    assert "seed" not in written and written["data"] == {"sets": [{"name": "a"}]}
    assert found(project, spec(None, tao=as_toml, sizes=[1, None])) == [("invalid-value", "- null")]


def skill(name):
    return str(corpus("tao", name, "references/skill_info.yaml"))


def from_skill(project, name, action, **keys):
    project.replace("infra.yaml", "image: example.com/train:1\n", "")
    inputs = yaml.safe_load(corpus(skill(name)).read_text())["actions"][action]["inputs"]
    entries = [declared(key, "/mnt/work/in") for key, entry in inputs.items() if not entry.get("optional")]
    return Rendered(project, {"tao": {"skill": skill(name), "action": action, "inputs": entries, **keys}})


def test_a_skill_gives_the_image_command_and_outputs(project):
    run = from_skill(project, "tao-train-dino", "export")
    assert run.container["image"] == "nvcr.io/nvidia/tao/tao-toolkit:7.1.0-pyt"
    assert run.argv[-4:] == ["dino", "export", "-e", "/tao-run/spec.yaml"]
    assert run.spec["export"]["onnx_file"] == f"{run.folder}/export.onnx_file/model.onnx"
    assert (run.record["network_arch"], run.record["upload_excludes"]) == ("dino", ["inputs/"])


def test_a_skills_action_under_another_name_still_uses_every_gpu(project):
    train = from_skill(project, "tao-train-visual-changenet", "segment_train", gpus=4).spec["train"]
    assert (train["num_gpus"], train["gpu_ids"]) == (4, [0, 1, 2, 3])


def test_a_skill_may_count_gpus_elsewhere_and_run_a_script(project):
    run = from_skill(project, "tao-finetune-cosmos-reason", "train", gpus=4, nodes=2, image="example.com/rl:1")
    written = tomllib.loads(run.files["spec.toml"])
    assert written["policy"]["parallelism"] == {"dp_shard_size": 4, "dp_replicate_size": 2}
    assert "num_gpus" not in written["train"]
    assert 'cosmos-rl --config /tao-run/spec.toml "$hook"' in run.files["command.sh"]


def test_a_command_that_brings_its_own_torchrun_is_not_wrapped_again(project):
    execution = {"distributed": {"launcher": "torchrun", "processes_per_node": 4}}
    for command, wrapped in (("python train.py", True), ("cd /app && torchrun train.py", False)):
        run = Rendered(project, spec(command, tao={"gpus": 4, "execution": execution}))
        assert ("--nproc-per-node=4" in run.files["launch.sh"]) == wrapped


@pytest.mark.parametrize(
    ("change", "line"),
    [
        ({"sha256": "a" * 64}, f"sha256: {'a' * 64}"),
        ({"destination": "../x"}, "destination: ../x"),
        ({"destination": "spec.yaml"}, "destination: spec.yaml"),
        ({"destination": "inputs/x"}, "destination: inputs/x"),
    ],
)
def test_a_supporting_file_must_match_its_digest_and_have_a_free_place(project, change, line):
    project.write("tool.py", b"pass\n")
    entry = {"source": "tool.py", "destination": "tool.py", "sha256": sha256(b"pass\n").hexdigest()}
    assert found(project, spec(None, tao={"execution": {"supporting_files": [entry]}})) == []
    changed = spec(None, tao={"execution": {"supporting_files": [entry | change]}})
    assert found(project, changed) == [("supporting-file", line)]


def test_restarts_make_a_job_set_whose_host_names_fit(project):
    run = Rendered(project, spec(None, tao={"nodes": 12, "gpus": 4, "restarts": 3}), "--name", "n" * 63)
    policy = run.main["spec"]["failurePolicy"]
    assert (run.main["kind"], policy["maxRestarts"], policy["restartStrategy"]) == ("JobSet", 3, "BlockingRecreate")
    assert environment(run.template)["MASTER_ADDR"] == f"{run.id}-node-0-0.{run.id}"
    assert len(f"{run.id}-node-0-11") + 6 == 63
    assert "Service" not in {made["kind"] for made in run.objects}


def test_a_job_set_does_not_start_again_after_its_deadline(project, cluster):
    run = Rendered(project, spec(None, tao={"restarts": 3}), "infra.deadlines.run=3600")
    (rule,) = run.main["spec"]["failurePolicy"]["rules"]
    assert (rule["action"], rule["onJobFailureReasons"]) == ("FailJobSet", ["DeadlineExceeded"])
    cluster.assert_accepts(run.objects)


def test_a_resumed_run_has_a_new_name_and_the_earlier_folder(project):
    first = Rendered(project, spec(None))
    second = Rendered(project, spec(None), "--resume", first.id)
    assert second.id != first.id == second.record["resume"]
    assert second.spec["results_dir"] == first.folder


def test_an_action_request_mounts_its_sources_from_one_claim(project):
    with_staging_map(project)
    recipe = request(bundle("net", args=["go"]), *MOUNTS, environment={"B": "2", "A": "1"}, forward_env=["HF_TOKEN"])
    run = Rendered(project, recipe, "--name", "job-1")
    mounts = [(one["mountPath"], one["subPath"], one["readOnly"]) for one in run.container["volumeMounts"][:3]]
    assert mounts == [("/data", "jobs/data", True), ("/alias", "jobs/data", True), ("/out", "jobs/out", False)]
    assert json.dumps(run.template).count('"claimName": "staged"') == 1
    assert environment(run.template)["HF_TOKEN"] == {"secretKeyRef": {"name": "job-1-creds", "key": "HF_TOKEN"}}
    assert [name for name in environment(run.template) if len(name) == 1] == ["A", "B"]
    assert run.argv == ["net", "go"] and "envFrom" not in run.container


@pytest.mark.parametrize(
    ("job_id", "stem"),
    [("1-plain-label", None), ("visual_changenet-Train.1", "visual-changenet-train-1"), ("x" * 53, "x" * 41)],
)
def test_an_action_request_is_named_by_taos_rule(project, job_id, stem):
    with_staging_map(project)
    run = Rendered(project, request(bundle("net", args=[]), *MOUNTS), "--name", job_id)
    assert run.id[:-9] == (f"{stem}-{sha256(job_id.encode()).hexdigest()[:10]}" if stem else job_id)
    assert run.main["metadata"]["annotations"]["tao.nvidia.com/job-record-id"] == job_id
    assert run.main["metadata"]["labels"]["tao-job"] == run.id


@pytest.mark.parametrize(
    ("keys", "rows", "line"),
    [
        ({"spec_bundle": bundle("net", args=[], nodes=2)}, STAGED, "nodes: 2"),
        ({"workload_image": "example.com/other:1"}, STAGED, "workload_image: example.com/other:1"),
        ({"fresh_outputs": ["/host/data/x"]}, STAGED, "- /host/data/x"),
        ({"environment": {"A": "1"}, "forward_env": ["A"]}, STAGED, "- A"),
        ({}, STAGED[:1], "- source: /host/out"),
        ({}, [*STAGED, {"source": "/host/spare", "sub_path": "spare"}], '"source": "/host/spare",'),
        ({}, [STAGED[0], {"source": "/host/out", "sub_path": "../out"}], '"sub_path": "../out"'),
    ],
)
def test_an_action_request_that_breaks_the_contract_is_refused(project, keys, rows, line):
    with_staging_map(project, rows)
    assert found(project, request(bundle("net", args=[]), *MOUNTS) | keys) == [("action-request", line)]


def test_the_probe_has_two_whole_nodes_the_runs_image_and_a_short_deadline(project):
    project.replace("infra.yaml", "image: example.com/train:1\n", "deadlines: {run: 604800}\n")
    run = Rendered(project, bundle("net", args=[], execution={"environment": {"NCCL_NET": "IB"}}), "--probe")
    assert (run.main["spec"]["completions"], run.container["resources"]["limits"]["nvidia.com/gpu"]) == (2, "4")
    assert run.container["image"] == "example.com/tao:1"
    assert {"TAO_PROBE_BACKEND": "nccl", "NCCL_NET": "IB"}.items() <= environment(run.template).items()
    assert run.main["spec"]["activeDeadlineSeconds"] < 7200


def test_the_dev_pod_has_no_gpu_and_downloads_a_kubectl_release_that_exists(project):
    pod = only(project.render("--dev-pod", "--user", "researcher"), "Pod")
    assert "nvidia.com/gpu" not in json.dumps(pod["spec"]["containers"])
    assert re.search(r"/release/v1\.\d+\.\d+/bin/", pod["spec"]["initContainers"][0]["command"][-1])


def test_the_api_server_accepts_every_shape(project, cluster):
    with_staging_map(project)
    upstream = [
        json.loads(corpus(f"tao/_artifacts/examples/{name}.bundle.json").read_text())
        for name in ("gap_analysis_args", "dino_train")
    ]
    several = FROM_S3 | {"compute_shape": {"nodes": 2, "gpus": 4}}
    shapes = [
        (upstream[0],),
        (upstream[1] | {"compute_shape": {"nodes": 1, "gpus": 4}, "declared_inputs": [], "spec": {}},),
        (several, BUCKET),
        (several, BUCKET, "infra.restarts=2", "infra.deadlines.run=9000"),
        (several, BUCKET, NO_WORKSPACE, "--resume", "run-0a1b2c3d"),
        (several, BUCKET, NO_WORKSPACE, "infra.restarts=2", "+spec.results_dir=/out/mine"),
        (request(bundle("net {config_path}"), *MOUNTS, forward_env=["HF_TOKEN"]), "--name", "1_Job"),
        (several, "--probe"),
    ]
    objects = [made for shape in shapes for made in Rendered(project, *shape).objects]
    cluster.assert_accepts([*objects, *project.render("--dev-pod", "--user", "researcher")])
