"""The cluster-side rules together: against the real API server, on real files, and as one report."""

import pytest
import yaml

from support.corpus import PAIRS, pair
from support.inline import INLINE
from support.project import INFRA, only

GRPO = ("grpo.yaml", "--infra", "infra.yaml")
# Where there is an anchor to share, a fault is in the head and in every segment.
SHARED = """\
_shared:
  mounts: &mounts [{name: missing, mountPath: /data}]
"""
TEN_FAULTS = [
    ("request-exceeds-limit", "cpu: 32", "cpu: 96"),
    ("request-exceeds-limit", "memory: 200Gi}", "memory: 200Gi, nvidia.com/gpu: 2}"),
    ("mount-without-volume", "name: dshm, mountPath", "name: other, mountPath"),
    ("claim-undeclared", " resources:\n", " resources:\n                    claims: [{name: nic}]\n"),
    ("invalid-label", "team: rl", "team: a/b"),
    ("image-missing", "- name: ray-head\n", "- name: ray-head\n                image: ''\n"),
    ("invalid-pod-field", "name: ray-worker", "name: Ray_Worker"),
    ("invalid-pod-field", " env:\n", " imagePullPolicy: Sometimes\n                  env:\n"),
    ("invalid-pod-field", "6379", "99999"),
    ("invalid-pod-field", "/dev/shm}", "/dev/shm, subPath: /a}"),
]


def errors(project, *arguments):
    return sorted(found["rule"] for found in project.check(*arguments) if found["severity"] == "error")


def test_the_server_takes_the_ten_faults_in_a_ray_job_and_refuses_them_in_a_pod(project, cluster):
    for rule, old, new in TEN_FAULTS:
        project.write("infra.yaml", INLINE.replace(old, new))
        assert errors(project, *GRPO) == [rule]
        job = only(project.render("grpo.yaml", f"--ignore={rule}"), "RayJob")
        cluster.kubectl("apply", "--server-side", "--dry-run=server", objects=[job])
        with pytest.raises(AssertionError, match=r'Pod "pod-\d" is invalid'):
            cluster.assert_accepts([job])


def test_all_ten_are_reported_in_one_pass(project):
    text = INLINE
    for _, old, new in TEN_FAULTS:
        text = text.replace(old, new)
    project.write("infra.yaml", text)
    assert errors(project, *GRPO) == sorted(rule for rule, _, _ in TEN_FAULTS)


def test_a_head_and_segments_that_share_an_anchor_give_one_diagnostic(project):
    pod = "{spec: {containers: [{name: ray, volumeMounts: *mounts, resources: {limits: {nvidia.com/gpu: %d}}}]}}"
    project.write(
        "infra.yaml",
        f"""{SHARED}{INFRA}kuberay:
  training:
    segmentSize: 2
    spec:
      headGroupSpec: {{rayStartParams: {{num-gpus: "0"}}, template: {pod % 0}}}
      workerGroupSpecs: [{{groupName: workers, replicas: 4, template: {pod % 4}}}]
""",
    )
    assert project.places(*GRPO) == [("mount-without-volume", "infra.yaml", 2)]


def test_a_group_without_bounds_gets_the_servers_defaults(project):
    project.write("infra.yaml", INLINE.replace("minReplicas", "# ").replace("maxReplicas", "# "))
    (group,) = only(project.render("grpo.yaml"), "RayJob")["spec"]["rayClusterSpec"]["workerGroupSpecs"]
    assert (group["minReplicas"], group["replicas"], group["maxReplicas"]) == (0, 4, 2**31 - 1)


def test_a_fault_in_a_profile_is_located_in_the_profile(project):
    project.write("profiles/site.yaml", "defaults: gb300\nworker:\n  requests: {cpu: 136}\n")
    assert project.places(*GRPO, "--profile", "site") == [("request-exceeds-limit", "profiles/site.yaml", 3)]


@pytest.mark.parametrize(
    "edit",
    [
        lambda spec, worker: worker["template"]["spec"]["containers"][0]["resources"].update(
            limits={"nvidia.com/mig-3g.40gb": 4}
        ),
        lambda spec, worker: (spec.update(enableInTreeAutoscaling=True), worker.update(replicas=0, minReplicas=0)),
        lambda spec, worker: worker.update(replicas=2, minReplicas=2, maxReplicas=2, numOfHosts=2),
        lambda spec, worker: worker.update(rayStartParams={}, resources={"GPU": "4"}),
    ],
    ids=["mig", "autoscaling", "hosts", "resources"],
)
def test_other_ways_to_give_ray_its_gpus_are_no_fault(project, edit):
    infra = yaml.safe_load(INLINE)
    spec = infra["kuberay"]["training"]["spec"]
    edit(spec, spec["workerGroupSpecs"][0])
    project.write("infra.yaml", infra)
    assert project.check(*GRPO) == []


@pytest.mark.parametrize(
    "instead",
    ["podTemplate: {spec: {schedulerName: volcano}}", "labels: {kueue.x-k8s.io/queue-name: research}"],
)
def test_a_scheduler_that_is_named_by_hand_counts_as_a_gang(project, instead):
    project.replace("infra.yaml", "scheduler: {kind: kai, queue: research}", instead)
    assert "no-gang-scheduler" not in [found["rule"] for found in project.check(*GRPO)]


def test_qwen3_is_warned_of_its_segment_size_and_has_no_error(project):
    found = project.check(*pair(PAIRS[0]))
    assert [one["severity"] for one in found if one["rule"] == "segment-size-mismatch"] == ["warning"]
    assert all(one["severity"] == "warning" for one in found)


def test_eight_gpus_for_a_recipe_of_four_is_a_warning(project):
    (found,) = (one for one in project.check(*pair("qwen3_4b_if_single.migrated")) if one["rule"] == "idle-gpus")
    assert (found["severity"], found["message"]) == (
        "warning",
        "the pods reserve 8 GPUs, but the recipe uses 1 x 4 = 4",
    )
