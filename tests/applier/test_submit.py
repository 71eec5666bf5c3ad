"""A run happens once, whatever becomes of the command that submits it."""

import pytest

from applier.helpers import name_of, read_until
from support.cluster import eventually

# Kills tao-apply at its nth change to the cluster, just before or just after it.
KILL = """\
case "$*" in *--dry-run*) ;; apply*)
  echo >>{counter}
  if [ "$(wc -l <{counter})" = {step} ]; then {first} kill -KILL $PPID; exit; fi;;
esac
"""


def versions(apply):
    return {
        name_of(one) + one["kind"]: one["metadata"]["uid"] for one in apply.get("jobs,services,configmaps")["items"]
    }


@pytest.mark.parametrize("after", [False, True])
@pytest.mark.parametrize("step", [1, 2])
def test_a_submit_killed_at_any_step_is_completed_by_the_next(apply, step, after):
    apply.on_fake_nodes([apply.fake_node()])
    apply.tao("true", nodes=2)
    objects = apply.render()
    assert len({made["metadata"]["annotations"]["tao-compile/wave"] for made in objects}) == 2
    first = f'{apply.program} "$@";' if after else ""
    apply.wrap_kubectl(KILL.format(counter=apply.home / "count", step=step, first=first))
    apply("submit", "run.yaml", status=-9)
    (opened,) = apply.records()
    assert opened["backend_ref"] is None
    apply("submit", "run.yaml")
    (record,) = apply.records()
    assert record["backend_ref"] == f"{apply.namespace}/{record['id']}"
    assert record["submitted_at"] == opened["submitted_at"]
    assert apply.names("jobs,services,configmaps") == {f"{made['kind']}/{name_of(made)}" for made in objects}


def test_submits_at_once_make_one_run_and_another_changes_nothing(apply):
    apply.on_fake_nodes([apply.fake_node()])
    run_id = name_of(apply.render()[-1])
    assert f"would apply Job/{run_id}" in apply("submit", "run.yaml", "--dry-run").stdout
    assert not apply.names() and not apply.records()
    for process in [apply.start("submit", "run.yaml") for _ in range(3)]:
        assert apply.finish(process).stdout == f"{run_id}\n"
    before = versions(apply)
    apply.calls.write_text("")
    assert "raise `attempt`" in apply("submit", "run.yaml").stderr
    assert "apply" not in apply.calls.read_text() and versions(apply) == before
    assert len(apply.records()) == 1


def test_the_gpu_job_waits_for_staging_and_a_failed_staging_is_tried_again(apply):
    apply.on_fake_nodes([apply.fake_node()])
    apply.project.append("dino.yaml", "dataset: {train_dir: 's3://bucket/images/'}\n")
    run_id = name_of(apply.render()[-1])

    def stage(phase, status):
        process = apply.start("submit", "run.yaml")
        read_until(process.stderr, "applied Job/")
        pod = eventually(lambda: apply.get("pods", "--field-selector=status.phase=Pending")["items"])[0]
        assert f"Job/{run_id}" not in apply.names()
        apply.set_status("pod", name_of(pod), phase=phase)
        return apply.finish(process, status)

    assert f"tao-apply cancel {run_id}" in stage("Failed", 1).stderr
    assert "staging" in apply.json("status", "dino")["message"]
    assert apply.records()[0]["terminal_state"] is None
    stage("Succeeded", 0)
    assert f"Job/{run_id}" in apply.names()
    assert apply.records()[0]["storage_tier"] == "B"


def test_a_run_that_something_else_deleted_is_not_started_again(apply):
    apply.on_fake_nodes([apply.fake_node()])
    run_id = name_of(apply.render("grpo.yaml")[-1])
    process = apply.start("submit", "run.yaml", "--wait")
    read_until(process.stderr, "PENDING")
    apply.kubectl("delete", "rayjob", run_id)
    assert f"tao-apply cancel {run_id}" in apply.finish(process, status=1).stderr
    assert "raise `attempt`" in apply("submit", "run.yaml", status=1).stderr
    assert not apply.names("rayjobs")


def test_transient_errors_are_retried_and_a_hung_call_times_out(apply):
    once = apply.home / "once"
    apply.wrap_kubectl(
        f'[ "$1" = get ] && mkdir {once} 2>/dev/null && echo "http2: client connection lost" >&2 && exit 1'
    )
    assert apply.json("list") == []
    once.rmdir()
    apply.wrap_kubectl(f'[ "$1" = get ] && mkdir {once} 2>/dev/null && exec sleep 600')
    assert apply.json("list", TAO_KUBECTL_TIMEOUT="3") == []


def test_bad_sources_and_settings_get_plain_errors(apply):
    for text, expected in (
        ("", "no objects"),
        ("a: [b", "stdin:"),
        ("tao: {model: dino}", "not a well-formed"),
        ("{apiVersion: v1, kind: Pod, metadata: {name: x}}", "no objects from tao-compile"),
    ):
        assert expected in apply("submit", "-", stdin=text, status=1).stderr
    apply.render()
    assert "TAO_STATE_DIR" in apply("submit", "run.yaml", status=1, TAO_STATE_DIR="here").stderr
    assert "--replace needs" in apply("submit", "run.yaml", "--replace", status=2).stderr
    assert "no compiled variants" in apply("submit", "profiles", status=1).stderr
