"""What a schema refuses gets one diagnostic, with a fix that works."""

import pytest

GRPO = ("grpo.yaml", "--infra", "infra.yaml")


@pytest.mark.parametrize(
    ("line", "fix"),
    [
        ("nodeSelector: {pool: gpu}", "Move it to `placement.nodeSelector`."),
        ("launch: {image: other}", "Move it to `image`."),
        ("launch: {command: 'train {config_path}'}", "Rename it to `entrypoint`."),
        (
            "podTemplate: {spec: {containers: [{limits: {cpu: 1}}]}}",
            "Move it to `podTemplate.spec.containers[0].resources.limits`.",
        ),
        ("podTemplate: {spec: {containers: [{volumes: []}]}}", "Move it to `podTemplate.spec.volumes`."),
        ("resources: {training: {worker: {memory: 32GB}}}", "Write `32Gi`."),
        ("launch: {secretEnv: {HF_TOKEN: hub}}", "Write it like `{name: ...}`."),
        ("restarts: '2'", "Remove the quotes."),
        ("restarts: -1", "Set it to 0 or more."),
        ("priority: .inf", "Put it in quotes."),
        ("podTemplate: {spec: {hostname: .nan}}", "Put it in quotes."),
        ("deployments: {1: {name: a, spec: {selector: {}, template: {}}}}", "Put it in quotes."),
        ("labels: {1.10: a}", "Rename it."),
        ("podTemplate: {metadata: {labels: {1.10: a}}}", "Put it in quotes."),
    ],
)
def test_a_fault_gets_one_fix_that_applies(project, line, fix):
    project.append("infra.yaml", f"{line}\n")
    assert [(found["line"], found["fix"]) for found in project.check(*GRPO)] == [(6, fix)]


def test_text_that_yaml_reads_as_infinite_stays_text(project):
    project.append("infra.yaml", "labels: {commit: 1234e567}\n")
    assert project.render("grpo.yaml")[-1]["metadata"]["labels"]["commit"] == "1234e567"
