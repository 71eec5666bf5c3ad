"""What a NeMo-RL run compiles to: its lifecycles, side clusters, code sources and entrypoint."""

import base64
import json
import re

import pytest
import yaml
from hydra._internal.config_loader_impl import ConfigLoaderImpl
from hydra.core.override_parser.overrides_parser import OverridesParser
from omegaconf import OmegaConf

from support.project import by_identity, environment, only, pod_templates

MOUNTED = "/etc/tao-run/recipe.yaml"
SIDES = """\
kuberay:
  generation:
    daemon: {entrypoint: python serve.py, submissionId: serve, env: {PORT: 8089}, healthCheckUrl: "http://gen:8089/up"}
  gym:
    daemon: {entrypoint: python gym.py --config gym.yaml}
"""
DEPLOYMENT = """\
deployments:
  sandbox:
    name: sandbox
    healthCheckUrl: http://sandbox:6000/health
    healthCheckTimeoutS: 60
    spec:
      selector: {matchLabels: {app: sandbox}}
      template:
        metadata: {labels: {app: sandbox}}
        spec:
          containers: [{name: sandbox, ports: [{containerPort: 6000}, {containerPort: 6001}]}]
"""
LIFECYCLES = pytest.mark.parametrize("flags", [(), ("--raycluster",)], ids=["rayjob", "long-lived"])


def files_of(objects):
    return by_identity(objects)["ConfigMap", objects[-1]["metadata"]["name"]]["data"]


def long_lived(objects):
    return [made for made in objects if "tao-compile/long-lived" in made["metadata"]["labels"]]


def wave(made):
    return int(made["metadata"]["annotations"]["tao-compile/wave"])


def with_entrypoint(project, text):
    project.append("infra.yaml", yaml.safe_dump({"launch": {"entrypoint": text}}))


def errors(project, *arguments):
    found = project.check("grpo.yaml", "--infra", "infra.yaml", *arguments)
    return [one for one in found if one["severity"] == "error"]


def test_a_ray_job_names_itself_to_its_entrypoint_and_frees_its_cluster(project):
    objects = project.render("grpo.yaml")
    job = only(objects, "RayJob")
    name, env = job["metadata"]["name"], environment(pod_templates(job)[0])
    assert job["spec"]["jobId"] == env["NRL_K8S_RUN_ID"] == env["TAO_RUN_ID"] == name
    assert job["spec"]["shutdownAfterJobFinishes"] and "runtimeEnvYAML" not in job["spec"]
    assert files_of(objects)["entrypoint.sh"] == f"python -u examples/run_grpo.py --config {MOUNTED}\n"
    assert f"keep_log /mnt/work/runs/{name}/driver.log" in files_of(objects)["launch.sh"]


def test_a_long_lived_cluster_is_the_same_for_every_run_of_its_shape(project):
    project.write("other.yaml", project.read("grpo.yaml").replace("example/model", "example/other"))
    first = project.render("grpo.yaml", "--raycluster")
    changes = ("infra.launch.env.SEED=1", "infra.deadlines.run=9000", "--attempt", "2", "--resume", "grpo-0a1b2c3d")
    second = project.render("other.yaml", "--raycluster", *changes)
    assert json.dumps(long_lived(first)) == json.dumps(long_lived(second))
    assert first[-1]["spec"]["clusterSelector"] == {"ray.io/cluster": only(second, "RayCluster")["metadata"]["name"]}
    assert first[-1]["metadata"]["name"] != second[-1]["metadata"]["name"]
    for change in ("cluster.num_nodes=2", "cluster.segment_size=2", "--user=researcher"):
        other = only(project.render("grpo.yaml", "--raycluster", change), "RayCluster")
        assert other["metadata"]["name"] != only(first, "RayCluster")["metadata"]["name"]


def test_a_submission_carries_the_very_files_that_were_reviewed(project):
    objects = project.render("grpo.yaml", "--raycluster", "grpo.max_num_steps=77")
    written = re.findall(r"echo (\S+) \| base64 -d >\S+/(\S+)", objects[-1]["spec"]["entrypoint"])
    assert {name: base64.b64decode(text).decode() for text, name in written} == files_of(objects)
    assert yaml.safe_load(files_of(objects)["recipe.yaml"])["grpo"]["max_num_steps"] == 77


@LIFECYCLES
def test_a_disaggregated_run_starts_in_order_and_waits_for_health(project, flags):
    project.append("infra.yaml", SIDES + DEPLOYMENT)
    objects = project.render("grpo.yaml", *flags)
    workloads = [made for made in objects if made["kind"] in ("Deployment", "RayCluster", "RayJob")]
    roles = [made["metadata"]["labels"]["tao-compile/role"] for made in workloads]
    sides = ["sandbox", "generation", "gym", "generation-daemon", "gym-daemon"]
    assert roles == [*sides, *["training"] * (1 + len(flags))]
    waves = [wave(made) for made in workloads]
    assert waves[0] < waves[1] == waves[2] < waves[3] == waves[4] < waves[5] and waves[-1] == 0
    for cluster, daemon in zip(workloads[1:3], workloads[3:5], strict=True):
        assert daemon["spec"]["clusterSelector"] == {"ray.io/cluster": cluster["metadata"]["name"]}
        assert wave(by_identity(objects)["ConfigMap", daemon["metadata"]["name"]]) < wave(daemon)
    assert workloads[3]["spec"]["jobId"].startswith("serve-")
    waits = re.findall(r"^await_health (.*)", files_of(objects)["launch.sh"], re.MULTILINE)
    assert waits == ["http://sandbox:6000/health 60", "http://gen:8089/up 300"]
    service = only(objects, "Service")["spec"]
    assert (service["selector"], [port["port"] for port in service["ports"]]) == ({"app": "sandbox"}, [6000, 6001])


@LIFECYCLES
def test_a_change_to_training_restarts_nothing_that_is_long_lived(project, flags):
    project.append("infra.yaml", SIDES + DEPLOYMENT)
    before = long_lived(project.render("grpo.yaml", *flags))
    changes = ("grpo.max_num_steps=50", "infra.launch.env.SEED=1", "infra.launch.entrypoint='t --config {config_path}'")
    assert long_lived(project.render("grpo.yaml", *flags, *changes, "--attempt", "2")) == before


@pytest.mark.parametrize("change", ["kuberay.generation.daemon.env.PORT=9000", "submit.execTmpDir=/scratch"])
def test_a_changed_daemon_gets_a_new_name(project, change):
    project.append("infra.yaml", SIDES)
    before, after = (by_identity(long_lived(project.render("grpo.yaml", *more))) for more in ((), [f"infra.{change}"]))
    assert before.keys() != after.keys()
    assert all(before[key] == after[key] for key in before.keys() & after.keys())


def test_bringup_gives_clusters_and_daemons_but_no_run(project):
    project.append("infra.yaml", SIDES)
    objects = project.render("grpo.yaml", "infra.launch.mode=bringup")
    assert objects == long_lived(objects)
    assert [made["kind"] for made in objects].count("RayCluster") == 3


def test_code_on_the_workspace_comes_before_the_images(project):
    lustre = "infra.launch.codeSource=lustre"
    launcher = files_of(project.render("grpo.yaml", lustre, "infra.workspace.repoSubdir=src/rl"))["launch.sh"]
    assert 'cd /mnt/work/src/rl\nexport PYTHONPATH="$PWD' in launcher
    assert [one["rule"] for one in errors(project, lustre)] == ["missing-key"]
    launcher = files_of(project.render("grpo.yaml", "infra.launch.codePath=/opt/rl"))["launch.sh"]
    assert "cd /opt/rl\n" in launcher and "PYTHONPATH" not in launcher


@LIFECYCLES
def test_an_upload_is_left_to_the_applier_for_training_and_daemons(project, flags):
    project.append("infra.yaml", SIDES + "launch: {codeSource: upload, rayUploadPaths: [nemo_rl], codePath: /opt/rl}\n")
    objects = project.render("grpo.yaml", *flags)
    jobs = [made for made in objects if made["kind"] == "RayJob"]
    assert [job["metadata"]["annotations"]["tao-compile/upload"] for job in jobs] == ['["nemo_rl"]'] * 3
    assert jobs[-1]["spec"]["submissionMode"] == ("HTTPMode" if flags else "InteractiveMode")
    assert "/opt/rl" not in files_of(objects)["launch.sh"]


def test_the_old_key_clusters_gets_its_rename(project):
    project.append("infra.yaml", "clusters: {training: {name: old}}\n")
    (error,) = errors(project)
    assert (error["rule"], error["line"], error["fix"]) == ("unknown-key", 6, "Rename it to `kuberay`.")


@pytest.mark.parametrize(
    ("written", "mounted"),
    [
        ("--config {config_path}", f"--config {MOUNTED}"),
        ("--config nrl_k8s_run.yaml", f"--config {MOUNTED}"),
        ("--config=/opt/rl/configs/grpo.yaml", f"--config={MOUNTED}"),
        ('\\\n  --config "configs/grpo.yaml" # größe', f"\\\n  --config {MOUNTED} # größe"),
        ('--config "$REPO/grpo.yaml"', f"--config {MOUNTED}"),
        ('--config "$TAO_CONFIG_PATH"', '--config "$TAO_CONFIG_PATH"'),
    ],
)
def test_an_entrypoint_is_pointed_at_the_mounted_recipe(project, written, mounted):
    project.write("configs/grpo.yaml", project.read("grpo.yaml").replace("base.yaml", "../base.yaml"))
    comment = "echo 'é --config grpo.yaml'\n"
    with_entrypoint(project, f"{comment}python train.py {written}")
    assert files_of(project.render("configs/grpo.yaml"))["entrypoint.sh"] == f"{comment}python train.py {mounted}\n"


@pytest.mark.parametrize(("other", "count"), [("vllm serve", 0), ("python convert.py", 0), ("python ./train.py", 1)])
def test_only_another_program_may_have_a_config_of_its_own(project, other, count):
    with_entrypoint(project, f"python train.py --config {{config_path}} && {other} --config other.yaml")
    assert [one["rule"] for one in errors(project)] == ["entrypoint-other-config"] * count


def test_an_entrypoint_that_runs_another_recipe_is_an_error(project):
    project.append("infra.yaml", "launch:\n  entrypoint: |\n    cd /opt\n    python t.py --config configs/sft.yaml\n")
    assert [(one["rule"], one["line"], one["column"]) for one in errors(project)] == [
        ("entrypoint-other-config", 9, 26)
    ]


def as_nemo_rl_loads(text, overrides):
    config = OmegaConf.create(text)
    OmegaConf.set_struct(config, True)
    ConfigLoaderImpl._apply_overrides_to_config(OverridesParser.create().parse_overrides(overrides), config)
    return OmegaConf.to_container(config, resolve=True)


@pytest.mark.parametrize("written", ["grpo.num_prompts_per_step=32 policy.model_name=$MODEL +seed=3", "$OVERRIDES"])
def test_what_depends_on_an_entrypoints_override_follows_it_in_the_pod(project, written):
    OmegaConf.register_new_resolver("mul", lambda first, second: first * second, replace=True)
    project.append("grpo.yaml", "logger:\n  title: ${user:}-${policy.model_name}\n  kept: \\${user:}\n")
    with_entrypoint(project, f"python train.py --config {{config_path}} {written}")
    mounted = files_of(project.render("grpo.yaml", "--user", "researcher"))["recipe.yaml"]
    recipe = as_nemo_rl_loads(mounted, ["grpo.num_prompts_per_step=32", "policy.model_name=late", "+seed=3"])
    assert (recipe["policy"]["train_global_batch_size"], recipe["policy"]["tokenizer"]["name"]) == (32 * 8, "late")
    assert (recipe["logger"]["title"], recipe["logger"]["kept"]) == ("researcher-late", "${user:}")
    assert ("${policy.max_total_sequence_length}" in mounted) == (written == "$OVERRIDES")


def test_restarts_and_resume_keep_the_checkpoint_folder(project):
    first = project.render("grpo.yaml", "infra.restarts=2")
    second = project.render("grpo.yaml", "--resume", first[-1]["metadata"]["name"])
    folders = {
        yaml.safe_load(files_of(run)["recipe.yaml"])["checkpointing"]["checkpoint_dir"] for run in (first, second)
    }
    assert folders == {f"/mnt/work/runs/{first[-1]['metadata']['name']}/checkpoints"}
    assert first[-1]["spec"]["backoffLimit"] == 2 and first[-1]["metadata"]["name"] != second[-1]["metadata"]["name"]


def test_the_api_server_accepts_every_shape(project, cluster):
    project.append("infra.yaml", SIDES + DEPLOYMENT)
    shapes = [
        ("infra.restarts=2", "infra.deadlines.run=9000"),
        ("--raycluster", "--resume", "grpo-0a1b2c3d"),
        ("infra.launch.codeSource=upload",),
        ("infra.launch.mode=bringup",),
    ]
    objects = by_identity(made for shape in shapes for made in project.render("grpo.yaml", *shape))
    cluster.assert_accepts(list(objects.values()))
