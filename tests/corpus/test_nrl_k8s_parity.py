"""nrl-k8s's own pairs against its manifests. docs/from-nrl-k8s.md explains each difference that is taken out here."""

import json
import re

import pytest

from support.corpus import PAIRS, corpus, pair
from support.project import by_identity, load_all, only, pod_templates

# Real faults in upstream's files.
ERRORS = {
    "ultra_48n_pipeclean": {"sequence-length-multiple"},
    "ultra_64n_pipeclean": {"sequence-length-multiple"},
    "qwen3_4b_if_full_disagg.migrated": {"results-not-kept"},
    "qwen3_4b_if_gym_disagg.migrated": {"results-not-kept"},
    "qwen3_4b_if_gym_disagg.prod.migrated": {"results-not-kept", "entrypoint-other-config"},
    "qwen3_4b_if_single.migrated": {"results-not-kept"},
    "qwen3_4b_if_single.gb300.migrated": {"results-not-kept"},
}
OUR_KEYS = re.compile(
    r"tao-compile/|app\.kubernetes\.io/managed-by"  # our own labels
    r"|argocd\.argoproj\.io/|kustomize\.toolkit\.fluxcd\.io/|helm\.sh/"  # the GitOps policy
    r"|cluster-autoscaler\.kubernetes\.io/safe-to-evict|karpenter\.sh/do-not-disrupt"  # no eviction
)
OUR_VARIABLES = ("TAO_RUN_ID", "NRL_K8S_RUN_ID", "TAO_CONFIG_PATH")
OUR_VOLUME = "tao-run-files"


def without_our_metadata(holder):
    metadata = holder.pop("metadata", {})
    for field in ("labels", "annotations"):
        metadata[field] = {key: value for key, value in metadata.get(field, {}).items() if not OUR_KEYS.match(key)}
    holder["metadata"] = metadata


def without_named(holder, field, names):
    holder[field] = [item for item in holder.get(field, ()) if item["name"] not in names]


def comparable(objects, renamed=()):
    text = json.dumps(objects)
    for ours, theirs in renamed:
        text = text.replace(f'"{ours}"', f'"{theirs}"')
    objects = json.loads(text)
    for made in objects:
        without_our_metadata(made)
        if not pod_templates(made):  # `labels` reach Services and DRA objects too
            made["metadata"]["labels"].pop("nrl-k8s/owner", None)
        for template in pod_templates(made):
            without_our_metadata(template)
            without_named(template["spec"], "volumes", [OUR_VOLUME])
            without_named(template["spec"]["containers"][0], "volumeMounts", [OUR_VOLUME])
            without_named(template["spec"]["containers"][0], "env", OUR_VARIABLES)
    return objects


def compiled(project, name, *flags):
    found = {one["rule"] for one in project.check(*pair(name), *flags) if one["severity"] == "error"}
    assert found == ERRORS.get(name, set())
    objects = load_all(
        project.run("render", *pair(name), *flags, *(f"--ignore={rule}" for rule in found), status=0).stdout
    )
    return objects, json.loads(corpus(f"expected/nrl-k8s/{name}.json").read_text())


@pytest.mark.parametrize("name", PAIRS)
def test_a_ray_job_has_the_same_cluster_and_claims(project, name):
    objects, expected = compiled(project, name)
    (job,) = (made for made in objects if "rayClusterSpec" in made.get("spec", {}))
    # DRA objects are named for the run, since their specs cannot change.
    claims = [only(objects, theirs["kind"]) for theirs in expected["dra"]]
    renamed = [
        (ours["metadata"]["name"], theirs["metadata"]["name"])
        for ours, theirs in zip(claims, expected["dra"], strict=True)
    ]
    ours, *our_claims = comparable([job, *claims], renamed)
    theirs, *their_claims = comparable([expected["rayjob"], *expected["dra"]])
    assert ours["spec"]["rayClusterSpec"] == theirs["spec"]["rayClusterSpec"]
    assert our_claims == their_claims
    assert ours["metadata"] | {"name": ""} == theirs["metadata"] | {"name": ""}
    assert (ours["spec"]["submissionMode"], ours["spec"]["ttlSecondsAfterFinished"]) == ("HTTPMode", 0)


@pytest.mark.parametrize("name", PAIRS)
def test_long_lived_objects_are_the_same(project, name):
    objects, expected = compiled(project, name, "--raycluster")
    ours = [made for made in objects if made["kind"] not in ("RayJob", "ConfigMap")]
    theirs = [made for kind in ("rayclusters", "deployments", "services", "dra") for made in expected[kind]]
    assert by_identity(comparable(ours)) == by_identity(comparable(theirs))


def test_the_api_server_accepts_every_pair(project, cluster):
    for name in PAIRS:
        cluster.assert_accepts(compiled(project, name)[0])
        cluster.assert_accepts(compiled(project, name, "--raycluster")[0])
