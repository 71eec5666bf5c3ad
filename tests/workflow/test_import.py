"""`import`, on nrl-k8s's own pairs."""

import pytest
import yaml

from support.corpus import PAIRS, pair
from support.project import environment, only, pod_templates

QWEN = PAIRS[0]


def imported(project, name, *flags, status=0):
    recipe, _, _, infra, *user = pair(name)
    return project.run("import", recipe, "--infra", infra, *user, "--name", "run", *flags, status=status)


def pods(objects):
    """One entry for each pod, without the run's id and the order of lists."""
    job = only(objects, "RayJob")
    counts = [1, *(group["replicas"] for group in job["spec"]["rayClusterSpec"]["workerGroupSpecs"])]
    for template, count in zip(pod_templates(job), counts, strict=True):
        spec, (main,) = template["spec"], template["spec"]["containers"]
        fields = [spec.get(key) for key in ("nodeSelector", "tolerations", "schedulerName", "serviceAccountName")]
        fields += [main.get(key) or None for key in ("image", "resources", "envFrom", "securityContext", "command")]
        lists = [
            sorted(map(str, items)) for items in (spec["volumes"], main["volumeMounts"], environment(template).items())
        ]
        text = str([fields, lists, template["metadata"]["labels"], spec.get("resourceClaims")])
        yield from [text.replace(job["metadata"]["name"][-8:], "")] * count


def test_the_qwen3_pair_takes_at_most_40_lines_and_has_the_same_pods(project):
    recipe, _, _, original, *user = pair(QWEN)
    said = imported(project, QWEN).stdout
    assert "profile gb300." in said and "The pods are the same." in said
    text = project.read("infra/run.yaml")
    entrypoint = yaml.safe_load(text)["launch"]["entrypoint"]
    assert len(text.splitlines()) - len(entrypoint.splitlines()) <= 40
    assert "researcher" not in text and "spec" not in yaml.safe_load(text)["kuberay"]["training"]
    old, new = (project.render(recipe, *user, "--name", "run", infra=infra) for infra in (original, "infra/run.yaml"))
    assert list(pods(old)) == list(pods(new))
    assert "out/** -text" in project.read(".gitattributes")
    project.build()
    assert project.record("run")["variants"]["base"]["gpus"] == 16


@pytest.mark.parametrize("name", PAIRS[1:])
def test_each_other_pair_has_equal_pods_or_a_list_of_what_the_profile_adds(project, name):
    said = imported(project, name).stdout
    listed = said.partition("The pods differ:\n")[2].partition("Besides the pods")[0].splitlines()
    assert bool(listed) != ("The pods are the same." in said)
    assert bool(listed) == ("single.gb300" in name)
    assert bool(listed) == ("a ComputeDomain is added" in said)
    assert all(": (unset) -> " in line for line in listed if line.startswith(" "))
    assert len(project.read("infra/run.yaml").splitlines()) < len(pair(name)[3].read_text().splitlines())


@pytest.mark.parametrize("flags", [[], ["--raycluster"]])
def test_exact_changes_nothing(project, flags):
    said = imported(project, QWEN, "--exact", *flags).stdout
    assert "The pods are the same." in said and "differ" not in said


def test_hardware_is_never_guessed_but_can_be_named(project):
    name = "qwen3_4b_if_single.migrated"
    assert "no profile" in imported(project, name, "--dry-run").stderr
    assert not (project.root / "tao.yaml").exists()
    assert 'nvidia.com/gpu.product: (unset) -> "NVIDIA-H100' in imported(project, name, "--profile", "h100").stdout


def test_what_no_key_can_give_stays_inline(project):
    recipe, _, _, original, *user = pair(QWEN)
    worker_only = "              runtimeClassName: nvidia\n              resourceClaims:"
    project.write("old.yaml", original.read_text().replace("              resourceClaims:", worker_only).encode())
    said = project.run("import", recipe, "--infra", "old.yaml", *user, status=0).stdout
    assert "runtimeClassName" in said and "The pods are the same." in said


def test_nothing_is_overwritten_and_the_project_keeps_its_text(project):
    text = "user: researcher  # us\nruns:\n    grpo: {recipe: grpo.yaml, infra: infra.yaml}\n\n# The end.\n"
    project.write("tao.yaml", text)
    infra = project.read("infra.yaml")
    assert "exists" in imported(project, QWEN, "--output", "infra.yaml", status=1).stderr
    assert "no profile `nope`" in imported(project, QWEN, "--profile", "nope", status=1).stderr
    assert (project.read("infra.yaml"), project.read("tao.yaml")) == (infra, text)
    imported(project, QWEN)
    assert [line for line in project.read("tao.yaml").splitlines() if line in text.splitlines()] == text.splitlines()
    assert list(yaml.safe_load(project.read("tao.yaml"))["runs"]) == ["grpo", "run"]
    assert "already" in imported(project, QWEN, "--output", "other.yaml", status=1).stderr


def test_a_literal_credential_is_neither_copied_nor_printed(project):
    token = "hf_" + "a1B2" * 9
    project.append("infra.yaml", f"launch: {{env: {{HF_TOKEN: {token}}}}}\n")
    result = project.run("import", "grpo.yaml", "--infra", "infra.yaml", status=1)
    assert token not in result.output and not (project.root / "infra").exists()
