"""The pre-commit hook: under the real pre-commit, and then its edge cases alone."""

import sys

import pytest

from support.needs import REPOSITORY, missing
from support.project import PROJECT, Project
from support.repository import commit_all, git, git_environment, run_in


@pytest.fixture
def clean(project):
    project.write("tao.yaml", PROJECT)
    project.build()
    commit_all(project.root)
    return project


def test_real_pre_commit_installs_the_hooks_from_this_repository(project, tmp_path):
    if not (REPOSITORY / ".git").exists():
        missing("this is not a Git checkout")
    env = git_environment(PRE_COMMIT_HOME=str(tmp_path / "pre-commit"), PYTHONPATH="")
    hooks = [{"id": "tao-compile"}, {"id": "tao-compile-check"}]
    repository = {"repo": REPOSITORY.as_uri(), "rev": git(REPOSITORY, "rev-parse", "HEAD").strip(), "hooks": hooks}
    project.write(".pre-commit-config.yaml", {"repos": [repository]})
    project.write("tao.yaml", PROJECT)
    git(project.root, "init", "--quiet")
    run_in(project.root, sys.executable, "-m", "pre_commit", "install", "--install-hooks", env=env)

    def commit(status, skip=""):
        git(project.root, "add", "--all")
        return git(project.root, "commit", "--message=change", env=env | {"SKIP": skip}, status=status)

    assert "output-not-staged" in commit(1)  # the hook wrote out/
    assert commit(0).count("Passed") == 2

    project.replace("grpo.yaml", "gpus_per_node: 4", "gpus_per_node: 8")
    assert "grpo.yaml:6:" in commit(1)

    project.replace("grpo.yaml", "gpus_per_node: 8", "gpus_per_node: 4")
    project.replace("dino.yaml", "12", "13")
    assert "output-stale" in commit(1, skip="tao-compile")
    assert "output-not-staged" in commit(1)
    commit(0)

    (project.root / "dino.yaml").unlink()
    assert "cannot read `dino.yaml`" in commit(1)
    project.replace("tao.yaml", "  dino: {recipe: dino.yaml, infra: infra.yaml}\n", "")
    assert "output-not-staged" in commit(1)
    commit(0)
    assert "dino" not in git(project.root, "ls-files")


def test_output_fails_until_it_is_staged(clean):
    clean.run("hook", status=0)
    clean.replace("dino.yaml", "12", "13")
    assert "input-not-staged" in clean.run("hook", status=1).stderr
    git(clean.root, "add", "dino.yaml")
    assert "output-not-staged" in clean.run("hook", status=1).stderr
    git(clean.root, "add", "out")
    clean.run("hook", status=0)


def test_ignored_output_fails_but_the_users_own_files_do_not(clean):
    clean.write("out/grpo/notes.txt", "mine\n")
    clean.run("hook", status=0)
    clean.write(".gitignore", "out/\n")
    git(clean.root, "rm", "-r", "--cached", "--quiet", "out")
    assert "output-not-staged" in clean.run("hook", status=1).stderr


def test_an_input_must_be_in_the_repository_even_behind_a_link(clean, tmp_path):
    (clean.root / "base.yaml").rename(tmp_path / "base.yaml")
    (clean.root / "base.yaml").symlink_to(tmp_path / "base.yaml")
    commit_all(clean.root)
    assert "outside the repository" in clean.run("hook", status=1).stderr


def test_an_input_in_a_submodule_must_be_as_the_staged_commit_has_it(clean):
    (clean.root / "upstream").mkdir()
    (clean.root / "base.yaml").rename(clean.root / "upstream/base.yaml")
    commit_all(clean.root / "upstream")
    clean.replace("grpo.yaml", "base.yaml", "upstream/base.yaml")
    clean.write(".git/hooks/pre-commit", "#!/bin/sh\nexec tao-compile hook --check\n").chmod(0o755)
    git(clean.root, "add", "upstream")
    git(clean.root, "commit", "--all", "--message=change")  # with an index of its own, which is not the submodule's
    clean.append("upstream/base.yaml", "# a comment\n")
    assert "not committed there" in clean.run("hook", status=1).stderr
    commit_all(clean.root / "upstream")
    assert "git submodule update" in clean.run("hook", status=1).stderr
    git(clean.root, "add", "upstream")
    clean.run("hook", status=0)


def test_a_run_that_is_built_but_left_out_of_the_commit_does_not_block_it(clean):
    clean.write("tao.yaml", PROJECT + "  later: {recipe: grpo.yaml, infra: infra.yaml}\n")
    clean.build()
    git(clean.root, "stash", "--quiet")  # as pre-commit does, which leaves untracked files
    clean.run("hook", status=0)


def test_a_project_in_a_subfolder_must_tell_the_gitops_tool_where_it_is(tmp_path):
    project = Project(tmp_path / "ml training")
    for extra, status in (("", 1), ("repository: {path: ml training}\n", 0)):
        project.write("tao.yaml", f"gitops: flux\n{extra}{PROJECT}")
        project.build()
        commit_all(tmp_path)
        assert ("repository-needed" in project.run("hook", folder="..", status=status).stderr) == bool(status)


def test_it_works_as_a_plain_hook_in_a_linked_worktree(tmp_path):
    project = Project(tmp_path / "main/training")
    project.write("tao.yaml", PROJECT)
    project.build()
    commit_all(tmp_path / "main")
    project.write("../.git/hooks/pre-commit", "#!/bin/sh\nexec tao-compile hook training\n").chmod(0o755)
    git(tmp_path / "main", "worktree", "add", "--quiet", "../linked")
    (tmp_path / "linked/training/dino.yaml").write_text(project.read("dino.yaml").replace("12", "13"))
    assert "output-not-staged" in git(tmp_path / "linked", "commit", "--all", "--message=change", status=1)
    git(tmp_path / "linked", "commit", "--all", "--message=change")


def test_an_unchanged_project_loads_no_compiler(clean):
    script = "import sys; from tao_compile.cli import cli; cli(['hook'], standalone_mode=False); print(*sys.modules)"
    loaded = run_in(clean.root, sys.executable, "-c", script).split()
    assert "tao_compile.project.hook" in loaded and not {"yaml", "tao_compile.pipeline"} & set(loaded)


def test_without_a_repository_it_says_so(project):
    project.write("tao.yaml", PROJECT)
    assert "needs Git" in project.run("hook", status=2).stderr
