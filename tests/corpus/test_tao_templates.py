"""TAO's own spec templates, each with a `tao:` block."""

import yaml

from support.corpus import corpus
from support.project import only

ACTIONS = (
    "gen_trt_engine",
    "dataset_convert",
    "retrain",
    "train",
    "evaluate",
    "inference",
    "export",
    "quantize",
    "distill",
    "prune",
    "convert",
)


def action_of(template):
    return next(
        (action for action in ACTIONS if action in template.stem),
        "gen_trt_engine" if "deploy" in template.stem else "train",
    )


def test_each_template_compiles_or_reports_only_what_is_true(project):
    templates = sorted(corpus("tao").glob("*/references/spec_template*.yaml"))
    assert len(templates) == 198
    compiled = intervals = 0
    for template in templates:
        action, written = action_of(template), yaml.safe_load(template.read_text())
        project.write("spec.yaml", {"defaults": str(template), "tao": {"model": "net", "action": action}})
        errors = [
            found for found in project.check("spec.yaml", "--infra", "infra.yaml") if found["severity"] == "error"
        ]
        for found in errors:
            line = template.read_text().splitlines()[found["line"] - 1]
            assert found["file"] == str(template), found
            if found["rule"] == "interval-exceeds-epochs":
                assert "changenet" in str(template)
                intervals += 1
            else:
                assert found["rule"] == "value-needed" and "???" in line, found
                assert found["message"].startswith((f"`{action}.", "`dataset.")), found
        if not errors:
            spec = yaml.safe_load(only(project.render("spec.yaml"), "ConfigMap")["data"]["spec.yaml"])
            assert spec.keys() >= written.keys() and "tao" not in spec
            compiled += 1
    assert intervals == 1
    assert compiled > 100
