"""TAO's own spec templates, each with a `tao:` block."""

import yaml

from support.corpus import corpus
from support.project import load_all, only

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
        action, written = action_of(template), yaml.load(template.read_text(), yaml.CSafeLoader)
        project.write("spec.yaml", {"defaults": str(template), "tao": {"model": "net", "action": action}})
        rendered = project.run("render", "spec.yaml", "--infra", "infra.yaml")
        reported = project.check("spec.yaml", "--infra", "infra.yaml") if rendered.exit_code else []
        errors = [found for found in reported if found["severity"] == "error"]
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
            spec = yaml.load(only(load_all(rendered.stdout), "ConfigMap")["data"]["spec.yaml"], yaml.CSafeLoader)
            assert spec.keys() >= written.keys() and "tao" not in spec
            compiled += 1
    assert intervals == 1
    assert compiled > 100


def with_skill(project, template, spec, *overrides):
    """The diagnostics for a spec under the skill that ships this template, or None if it lacks the action."""
    info = template.with_name("skill_info.yaml")
    actions, named = yaml.load(info.read_text(), yaml.CSafeLoader)["actions"], template.stem[len("spec_template_") :]
    action = named if named in actions else action_of(template)
    if action not in actions:
        return None
    project.write("spec.yaml", {"defaults": str(spec), "tao": {"skill": str(info), "action": action}})
    return project.check("spec.yaml", *overrides, "--infra", "infra.yaml")


def test_a_copy_of_a_template_never_breaks_its_own_skills_schema(project):
    checked = 0
    for template in sorted(corpus("tao").glob("*/references/spec_template*.yaml")):
        found = with_skill(project, template, project.write("copy.yaml", template.read_bytes()))
        checked += found is not None
        for one in found or ():
            assert one["rule"] not in ("skill-key", "skill-type"), (template, one)
            assert one["rule"] != "skill-choice" or "deploy_segment" in template.name, (template, one)
    assert checked > 150


def test_a_real_schema_finds_a_misspelt_key_a_wrong_type_and_missing_inputs(project):
    template = corpus("tao/tao-train-dino/references/spec_template_train.yaml")
    sources = "[{image_dir:/mnt/work/images,json_file:/mnt/work/labels.json}]"
    training, validation = (f"dataset.{split}_data_sources={sources}" for split in ("train", "val"))
    assert with_skill(project, template, template, training, validation, "train.optim.lr=1") == []

    found = with_skill(project, template, template, training, "+train.num_epoch=3", "dataset.batch_size=0.5")
    assert sorted((one["rule"], one["message"].split("`")[-2]) for one in found) == [
        ("skill-input-missing", "dataset.val_data_sources[0].image_dir"),
        ("skill-input-missing", "dataset.val_data_sources[0].json_file"),
        ("skill-key", "train.num_epoch"),
        ("skill-type", "dataset.batch_size"),
    ]
