"""The shipped Kubernetes schemas against their sources, and a project's own `crds:`."""

import json
import runpy
from functools import cache

import pytest
import yaml

from support.inline import INLINE
from support.needs import REPOSITORY, shared

FOLDER = REPOSITORY / "schemas/kubernetes"
CUSTOM = json.loads((FOLDER / "custom-resources.json").read_text())
FILES = {
    "RayJobSpec": "ray.io_rayjobs.yaml",
    "RayClusterSpec": "ray.io_rayclusters.yaml",
    "JobSetSpec": "jobset.x-k8s.io_jobsets.yaml",
    "ComputeDomainSpec": "resource.nvidia.com_computedomains.yaml",
    "PodGroupSpec": "scheduling.volcano.sh_podgroups.yaml",
}
GRPO = ("grpo.yaml", "--infra", "infra.yaml")


@cache
def crd_text(name):
    return json.dumps(yaml.load(shared("crds", name).read_text(), yaml.CSafeLoader))


def spec_of(crd):
    (version,) = (version for version in crd["spec"]["versions"] if version["storage"])
    return version["schema"]["openAPIV3Schema"]["properties"]["spec"]


def differences(ours, theirs, path, whole):
    """Where ours accepts what the CRD refuses; and, for what users write `whole`, where it lacks a field."""
    if "$ref" in ours:
        name = ours["$ref"].rpartition("/")[2]
        if name in CUSTOM:  # the others are Kubernetes' own types, which follow the target version
            yield from differences(CUSTOM[name], theirs, path, whole or name == "RayClusterSpec")
        return
    if ours.get("type", "string") != theirs["type"]:
        yield path, "type"
    if "enum" in theirs and not set(ours.get("enum", [None])) <= set(theirs["enum"]):
        yield path, "enum"
    if ours.get("minimum", -(2**63)) < theirs.get("minimum", -(2**63)):
        yield path, "minimum"
    mine, others = ours.get("properties", {}), theirs.get("properties", {})
    for key in mine.keys() - others.keys() | (others.keys() - mine.keys() - {"status"} if whole and mine else set()):
        yield f"{path}.{key}", "presence"
    for key in set(theirs.get("required", ())) - set(ours.get("required", ())):
        if "default" not in others[key]:
            yield f"{path}.{key}", "required"
    for key in mine.keys() & others.keys():
        yield from differences(mine[key], others[key], f"{path}.{key}", whole)
    for key in ("items", "additionalProperties"):
        if isinstance(ours.get(key), dict):
            yield from differences(ours[key], theirs[key], f"{path}[]", whole)


@pytest.mark.parametrize("name", FILES)
def test_our_custom_resource_schemas_agree_with_the_crds(name):
    theirs = spec_of(json.loads(crd_text(FILES[name])))
    assert sorted(differences(CUSTOM[name], theirs, name, name == "RayClusterSpec")) == []


def test_the_kubernetes_schemas_are_what_the_tool_writes():
    tool = runpy.run_path(str(REPOSITORY / "tools/prune_kubernetes_schemas.py"))
    assert {path.stem for path in FOLDER.glob("1.*.json")} == set(tool["VERSIONS"])
    for version in tool["VERSIONS"]:
        assert (FOLDER / f"{version}.json").read_text() == tool["render"](version), version


def with_ray_job_crd(project, edit):
    crd = json.loads(crd_text(FILES["RayJobSpec"]))
    edit(crd, spec_of(crd)["properties"])
    project.write("crds/rayjobs.json", json.dumps({"kind": "List", "items": [crd]}))
    project.write("tao.yaml", "crds:\n  - crds/rayjobs.json\nruns:\n  grpo: {recipe: grpo.yaml, infra: infra.yaml}\n")


def test_what_we_emit_passes_the_real_crds(project):
    project.write("tao.yaml", {"crds": [str(shared("crds", name)) for name in FILES.values()]})
    assert project.check(*GRPO) == project.check(*GRPO, "--raycluster") == []
    assert project.check("dino.yaml", "infra.restarts=1", "infra.scheduler.kind=volcano", *GRPO[1:]) == []


def test_a_field_that_the_cluster_lacks_is_one_error_where_it_was_written(project):
    def drop(_, spec):
        worker = spec["rayClusterSpec"]["properties"]["workerGroupSpecs"]["items"]["properties"]
        del worker["template"]["properties"]["spec"]["properties"]["tolerations"]

    with_ray_job_crd(project, drop)
    project.write("infra.yaml", INLINE.replace("name: trainer", "segmentSize: 2"))
    (found,) = project.check(*GRPO)
    assert (found["rule"], found["file"]) == ("unknown-key", "infra.yaml")
    assert "tolerations:" in INLINE.splitlines()[found["line"] - 1]
    assert "crds/rayjobs.json" in found["message"]


def test_a_generated_field_points_at_the_crd_and_the_profile_fixes_it(project):
    with_ray_job_crd(project, lambda _, spec: spec.pop("preRunningDeadlineSeconds"))
    (found,) = project.check(*GRPO)
    assert (found["file"], found["line"]) == ("tao.yaml", 2)
    assert "`versions`" in found["fix"]
    project.write("profiles/gb300.yaml", "defaults: gb300\nversions: {kuberay: 1.5.0}\n")
    assert project.check(*GRPO) == []


def test_a_changed_crd_file_is_noticed_after_a_build(project):
    with_ray_job_crd(project, lambda *_: None)
    project.build()
    assert project.check() == []
    with_ray_job_crd(project, lambda crd, _: [version.update(served=False) for version in crd["spec"]["versions"]])
    assert "does not serve RayJob as `ray.io/v1`" in project.check()[0]["message"]


@pytest.mark.parametrize(
    "content",
    [
        b"",
        b"a: [",
        b"\xff\xfe\xfd",
        b"a: &a [1]\nb: *a\n",
        b"[" * 5000,
        b"kind: CustomResourceDefinition\nspec: 1\n",
        b"kind: CustomResourceDefinition\nspec: {group: ray.io, names: {kind: RayJob}, versions: "
        b"[{name: v1, schema: {openAPIV3Schema: {properties: {spec: {type: map}}}}}]}",
    ],
    ids=["empty", "syntax", "encoding", "alias", "deep", "incomplete", "schema"],
)
def test_a_file_that_is_no_crd_is_an_error_at_its_entry(project, content):
    project.write("crd.yaml", content)
    project.write("tao.yaml", "user: researcher\ncrds: [crd.yaml]\n")
    assert project.places(*GRPO) == [("invalid-value", "tao.yaml", 2)]
