"""`init`, `schema`, and the pages that are written from the schemas."""

import json
import runpy
import sys

import jsonschema
import pytest
import yaml

from support.needs import REPOSITORY
from support.repository import commit_all, git, git_environment, run_in

REFERENCE = runpy.run_path(str(REPOSITORY / "tools/write_reference_pages.py"))


@pytest.mark.parametrize("workload", ["nemo-rl", "tao"])
@pytest.mark.parametrize("profile", ["h100", "gb300"])
def test_a_new_project_is_clean_and_its_files_name_their_schemas(project, workload, profile):
    project.run("init", "new", "--workload", workload, "--profile", profile, "--user", "007", status=0)
    assert project.run("check", "--report", "json", folder="new", status=0).stdout.strip() == "[]"
    for path in (project.root / "new/tao.yaml", *project.root.glob("new/[ri]*/*.yaml")):
        schema = path.parent / path.read_text().splitlines()[0].removeprefix("# yaml-language-server: $schema=")
        jsonschema.validate(yaml.safe_load(path.read_text()), json.loads(schema.read_text()))


def test_in_a_repository_it_adds_to_what_is_there(project):
    config = "# Ours.\nrepos:\n  - repo: meta\n    hooks:\n      - id: identity  # for debugging\n"
    project.write(".pre-commit-config.yaml", config)
    project.write("training/.gitattributes", "*.png binary")
    git(project.root, "init", "--quiet")
    project.run("init", "training", "--gitops", "argocd", "--repo-url", "git@example.com:team/runs.git", status=0)
    assert project.read(".pre-commit-config.yaml").startswith(config)
    run_in(project.root, sys.executable, "-m", "pre_commit", "validate-config", ".pre-commit-config.yaml")
    assert project.read("training/.gitattributes").startswith("*.png binary\n")
    assert "text: unset" in git(project.root, "check-attr", "text", "training/out/grpo/run.json")
    assert "path: training/out/grpo/base" in project.read("training/out/_gitops/default/grpo.yaml")
    commit_all(project.root)
    project.run("hook", "training", status=0)


def test_the_repository_is_the_folders_own(project):
    git(project.root, "init", "--quiet", "other")
    project.run("init", "other/ml/runs", status=0)
    assert "ml/runs" in project.read("other/.pre-commit-config.yaml")


def test_a_checkout_with_windows_line_ends_is_not_stale(project):
    project.run("init", "new", "--gitops", "flux", status=0)
    project.append("new/infra/site.yaml", "launch:\n  entrypoint: |\n    cd /opt\n    run --config {config_path}\n")
    project.run("build", folder="new", status=0)
    commit_all(project.root / "new")
    git(project.root, "clone", "--quiet", "--config", "core.autocrlf=true", "new", "windows")
    assert "\r\n" in project.read("windows/infra/site.yaml")
    assert project.run("hook", "--check", folder="windows", status=0).stderr == ""


def test_a_clean_merge_that_leaves_the_output_stale_is_stopped(project, tmp_path):
    project.run("init", "new", status=0)
    root, env = project.root / "new", git_environment(PRE_COMMIT_HOME=str(tmp_path / "pre-commit"))
    commit_all(root)
    git(root, "branch", "other")
    project.replace("new/tao.yaml", "runs:\n", "runs:\n  more: {recipe: recipes/grpo.yaml, infra: infra/site.yaml}\n")
    project.run("build", folder="new", status=0)
    commit_all(root)
    git(root, "switch", "--quiet", "other")
    project.replace("new/recipes/grpo.yaml", "steps: 100", "steps: 200")
    project.run("build", folder="new", status=0)
    commit_all(root)
    run_in(root, sys.executable, "-m", "pre_commit", "install", env=env)
    assert "not staged, in more" in git(root, "merge", "--no-edit", "main", env=env, status=1)


def test_the_hook_can_come_from_a_repository(project):
    project.run("init", "--hook-repo", "file:///srv/tao-compile", "--hook-rev", "1.10", status=0)
    (entry,) = yaml.safe_load(project.read(".pre-commit-config.yaml"))["repos"]
    assert entry == {"repo": "file:///srv/tao-compile", "rev": "1.10", "hooks": [{"id": "tao-compile"}]}


def test_a_refusal_writes_nothing(project):
    project.write("infra/site.yaml", "mine: true\n")
    before = project.tree(".")
    assert "exists" in project.run("init", status=1).stderr
    assert "h100" in project.run("init", "new", "--profile", "h10O", status=1).stderr
    assert "--repo-url" in project.run("init", "new", "--gitops", "argocd", status=2).stderr
    assert project.tree(".") == before


def test_schema_prints_one_or_all_or_writes_them(project):
    everything = json.loads(project.run("schema", status=0).stdout)
    assert everything == REFERENCE["schemas"]()
    assert json.loads(project.run("schema", "infra", status=0).stdout) == everything["infra"]
    assert "Did you mean `infra`" in project.run("schema", "infr", status=2).stderr
    project.run("schema", "--write", "editor", status=0)
    assert {name[:-5]: json.loads(text) for name, text in project.tree("editor").items()} == everything


def test_the_reference_pages_are_current():
    written = {path: path.read_text() for path in (REPOSITORY / "docs/reference").iterdir()}
    assert written == REFERENCE["pages"](), "run `python tools/write_reference_pages.py`"


def test_every_key_has_a_description():
    keys = {
        f"{name}: {key}": node.get("description")
        for name, schema in REFERENCE["schemas"]().items()
        for form in REFERENCE["forms"](schema).values()
        for key, node, _ in REFERENCE["keys"](form, schema)
    }
    assert {"tao: tao.model", "project: runs.<name>.deploy"} <= keys.keys()
    assert [key for key, description in keys.items() if not description] == []
