"""`diff`, in the reviewer's terms."""

import json
import random

import pytest

from support.project import PROJECT, Project
from support.repository import build_with_older_compiler, commit_all, git
from tao_compile.project.review.keys import changed_recipe, changed_values
from tao_compile.source.dump import to_yaml

ONE = "runs:\n  grpo:\n    recipe: grpo.yaml\n    infra: infra.yaml\n"


def committed(project, text=PROJECT):
    project.write("tao.yaml", text)
    project.build()
    commit_all(project.root)
    return project


def report(project, *words):
    return json.loads(project.run("diff", "--json", *words, status=0).stdout)


def statuses(found):
    return {run["name"]: run["status"] for run in found["runs"]}


def changes(found):
    return {change["key"]: (change.get("old"), change.get("new"), change["runs"]) for change in found["changes"]}


def test_before_the_first_commit_every_run_starts(project):
    project.write("tao.yaml", PROJECT)
    git(project.root, "init", "--quiet")
    found = report(project)
    assert statuses(found) == {"dino": "started", "grpo": "started"}
    assert found["gpus"] == {"before": 0, "after": 24, "leftRunning": 0}
    assert found["stale"] and not (project.root / "out").exists()


def test_a_comment_changes_nothing(project):
    committed(project).append("grpo.yaml", "# why\n")
    found = report(project)
    assert (found["runs"], found["unchanged"], found["stale"]) == ([], 2, False)


@pytest.mark.parametrize("formats", ["kustomize", "helm"])
def test_a_shared_parents_change_is_shown_once_with_its_runs(tmp_path, formats):
    project = Project(tmp_path / "a folder")
    project.write("tao.yaml", f"formats: [{formats}]\n{PROJECT}  long: {{recipe: grpo.yaml, infra: infra.yaml}}\n")
    project.build()
    commit_all(tmp_path)
    project.replace("base.yaml", "max_total_sequence_length: 4096", "max_total_sequence_length: 8192")
    project.replace("dino.yaml", "nodes: 2", "nodes: 4")
    stale = report(project)
    project.build()
    found = report(project)
    assert stale == found | {"stale": True} != found
    assert changes(found) == {
        "policy.max_total_sequence_length": (4096, 8192, ["grpo", "long"]),
        "policy.generation.vllm_cfg.max_model_len": (4096, 8192, ["grpo", "long"]),
        "shape": ("2 x 4 GPUs", "4 x 4 GPUs", ["dino"]),
        "train.num_nodes": (2, 4, ["dino"]),
    }
    assert found["gpus"] == {"before": 40, "after": 48, "leftRunning": 40}
    assert project.run("diff").stdout.count("policy.max_total_sequence_length: 4096 -> 8192") == 1


def test_image_queue_hardware_and_script(project):
    project.append("infra.yaml", "launch: {entrypoint: 'python run.py --config {config_path} grpo.val_period=5'}\n")
    committed(project, ONE)
    for old, new in (("train:1", "train:2"), ("research", "urgent"), ("gb300", "gb300-nvl72"), ("=5", "=6")):
        project.replace("infra.yaml", old, new)
    found = changes(report(project))
    assert found.keys() == {"image", "queue", "profile", "entrypoint.sh"}
    assert found["queue"][:2] == ("research", "urgent") and found["entrypoint.sh"][1].endswith("val_period=6")


def test_a_removed_run_is_left_running_unless_it_may_be_cancelled(project):
    committed(project, ONE + "    onReplace: cancel\n  dino: {recipe: dino.yaml, infra: infra.yaml}\n")
    project.write("tao.yaml", "runs: {}\n")
    found = report(project)
    assert [(run["status"], run["previous"]["fate"]) for run in found["runs"]] == [
        ("removed", "left running"),
        ("removed", "cancelled"),
    ]
    assert found["gpus"] == {"before": 24, "after": 0, "leftRunning": 8}


def test_a_new_attempt_starts_from_step_0_and_a_resumed_one_shares_a_folder(project):
    old_id = committed(project, ONE).record("grpo")["variants"]["base"]["id"]
    project.write("tao.yaml", ONE + "    attempt: 2\n")
    found = report(project)
    assert (found["runs"][0]["start"], found["sharedFolders"]) == ("step 0", [])
    assert changes(found) == {"attempt": (1, 2, ["grpo"])}
    project.write("tao.yaml", ONE + f"    resume: {old_id}\n")
    found = report(project)
    assert (found["runs"][0]["start"], found["runs"][0]["resumesFrom"]) == ("resumes", old_id)
    assert [shared["old"] for shared in found["sharedFolders"]] == [old_id]


def test_a_fixed_folder_is_shared_with_the_old_run(project):
    project.append("grpo.yaml", "checkpointing: {checkpoint_dir: /mnt/work/fixed}\n")
    committed(project, ONE).replace("tao.yaml", "  grpo:", "  renamed:")
    text = project.run("diff").stdout
    assert "resumes from any checkpoint in fixed on default/workspace" in text
    assert "both write to fixed on default/workspace" in text


def test_only_deployed_variants_count(project):
    project.write("overlays/big.yaml", "recipe: {cluster: {num_nodes: 8}}\n")
    committed(project, ONE + "    overlays: [big]\n")
    project.replace("tao.yaml", "[big]", "[big]\n    deploy: {staging: base, production: big}")
    found = report(project)
    assert statuses(found) == {"grpo@production": "started"}
    assert (found["gpus"]["before"], found["gpus"]["after"]) == (16, 48)


def test_a_held_run_is_unchanged_and_a_relaunch_says_that_no_setting_differs(project):
    project.write("tao.yaml", ONE)
    build_with_older_compiler(project)
    commit_all(project.root)
    assert report(project)["runs"] == []
    project.build("--relaunch", "grpo")
    said = project.run("diff").stdout
    assert "no setting differs" in said and "warning: Only a new compiler or shipped file restarts grpo." in said


def test_resuming_a_run_that_itself_resumed_is_pointed_at_the_first(project):
    first = committed(project, ONE).record("grpo")["variants"]["base"]["id"]
    second = committed(project, ONE + f"    resume: {first}\n").record("grpo")["variants"]["base"]["id"]
    assert report(project, "HEAD~")["emptyResumes"] == []
    project.replace("tao.yaml", first, second)
    assert f"Set `resume` to {first}." in project.run("diff").stdout


def test_the_user_and_the_projects_own_profile(project):
    project.write("profiles/site.yaml", "defaults: gb300\nnodeSelector: {pool: a}\n")
    committed(project, ONE + "    profile: site\nuser: one\n").replace("tao.yaml", "user: one", "user: two")
    project.replace("profiles/site.yaml", "pool: a", "pool: b")
    said = project.run("diff").stdout
    assert "user: one -> two" in said and "profile.nodeSelector.pool: a -> b" in said


def test_handing_a_run_to_a_gitops_tool_and_moving_it_are_shown(project):
    argo = "gitops: argocd\nrepository: {url: example}\nargocd: {destinations: {default: {name: a}, prod: {name: b}}}\n"
    committed(project, ONE).write("tao.yaml", ONE + argo)
    assert "argocd now applies it, and starts it if" in project.run("diff").stdout
    committed(project, ONE + argo).replace("tao.yaml", "name: b", "name: c")
    assert (report(project)["runs"], report(project)["stale"]) == ([], False)
    project.replace("tao.yaml", "name: a", "name: d")
    found = report(project)
    assert (statuses(found), changes(found)) == ({"grpo": "replaced"}, {"cluster": ("a", "d", ["grpo"])})
    assert found["sharedFolders"] == []
    project.write("tao.yaml", ONE + "    deploy: {prod: base}\n" + argo)
    assert statuses(report(project)) == {"grpo@default": "removed", "grpo@prod": "started"}


def test_three_dots_leave_out_what_main_has_gained_since(project):
    git(committed(project, ONE).root, "branch", "mine")
    git(committed(project, PROJECT).root, "switch", "--quiet", "mine")
    assert (statuses(report(project, "main")), statuses(report(project, "main..."))) == ({"dino": "removed"}, {})


def test_a_cluster_that_no_run_has_any_more_gets_a_teardown_command(project):
    committed(project, ONE + "    raycluster: true\n").replace("grpo.yaml", "example/model", "example/other")
    found = report(project)
    assert (found["teardown"], found["gpus"]["leftRunning"]) == ([], 0)
    project.write("tao.yaml", ONE)
    (command,) = report(project)["teardown"]
    assert command.startswith("kubectl delete --ignore-not-found --namespace default raycluster.ray.io/")


def test_markdown_keeps_user_text_as_text_and_draws_the_layout(project):
    committed(project, ONE).append("grpo.yaml", '  segment_size: 2\nnote: "a|b `c` <img> @all\\n# x\\e[2J"\n')
    markdown = project.run("diff", "--markdown").stdout
    assert "| `note` | (unset) | `` a\\|b `c` <img> @all\\n# x\\x1b[2J `` |" in markdown
    drawing = markdown.partition("```mermaid\n")[2]
    assert all(word in drawing for word in ("head", "segment-1<br/>2 pods x 4 GPUs", "compute-domain-channel"))
    assert "\\x1b[2J" in project.run("diff").stdout


def test_markdown_fits_a_comment(project):
    committed(project, ONE).append("grpo.yaml", "".join(f"key{n}: {'é' * 300}\n" for n in range(500)))
    markdown = project.run("diff", "--markdown").stdout
    assert len(markdown.encode()) < 65_536 and "more changes" in markdown and "```mermaid" in markdown


def test_errors_and_wrong_revisions(project):
    project.write("tao.yaml", ONE)
    assert "not a git repository" in project.run("diff", status=2).stderr
    committed(project, ONE)
    assert "no revision `nowhere`" in project.run("diff", "nowhere", status=2).stderr
    project.replace("grpo.yaml", "gpus_per_node: 4", "gpus_per_node: 8")
    assert project.run("diff", status=1).stdout == ""


def test_the_shortcut_through_canonical_text_finds_what_parsing_does():
    chance = random.Random(7)
    scalars = [1, 1.0, True, None, "", "a", "two\n  lines:\n\n- x\n", " lead", "1", "k:", [], {}]

    def value(depth):
        kind = chance.random()
        if depth == 0 or kind < 0.3:
            return chance.choice(scalars)
        return [value(depth - 1) for _ in range(2)] if kind < 0.45 else mapping(depth)

    def mapping(depth):
        return {key: value(depth - 1) for key in chance.sample(["a", "b", "on", "-c", "d e", "x" * 130, 3], 3)}

    def mutated(node):
        if chance.random() < 0.15:
            return value(2)
        return {key: mutated(item) for key, item in node.items()} if type(node) is dict else node

    for _ in range(300):
        old = mapping(4)
        new = {key: mutated(item) for key, item in old.items()}
        assert set(changed_recipe("recipe.yaml", to_yaml(old), to_yaml(new))) == set(changed_values("recipe", old, new))
