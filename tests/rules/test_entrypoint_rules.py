"""Entrypoints, with Bash itself as the judge of what they do."""

import random
import subprocess

import pytest
import yaml

from support.project import INFRA, PROJECT

TRAIN = "python run.py --config {config_path}"
IGNORE = "NRL_IGNORE_TP_ACCURACY_CHECK"
INACCURATE = ("policy.dtensor_cfg.tensor_parallel_size=4", "policy.logprob_batch_size=4")


def check(project, script, *overrides, **launch):
    settings = launch | ({"entrypoint": script.replace("${", "\\${")} if script else {})
    project.write("infra.yaml", (INFRA + yaml.safe_dump({"launch": settings})).encode())
    return project.check("grpo.yaml", *overrides, "--infra", "infra.yaml")


def rules(*arguments, **launch):
    return [one["rule"] for one in check(*arguments, **launch)]


def bash(script, python, folder):
    """Runs the script as the pod does, with a function in place of Python."""
    program = f"python() {{ {python}; }}\n{script}"
    return subprocess.run(["bash", "-o", "pipefail", "-c", program], cwd=folder, capture_output=True, text=True)


@pytest.mark.parametrize(
    "script",
    [
        TRAIN,
        f"{TRAIN}\n# done",
        f"{TRAIN} 2>&1 | tee log",
        f"{TRAIN}\necho done",
        f"{TRAIN}; echo done",
        f"{TRAIN} > log\necho done",
        f"{TRAIN} | tee log\necho done",
        f"set -eu\n{TRAIN} | tee log\necho done",
        f"set -o errexit\n{TRAIN}\necho done",
        f"set -euo pipefail\n{TRAIN}\necho done",
        f"set -e\nset +e\n{TRAIN}\necho done",
        f"set -x\n{TRAIN}\necho done",
        f"set -e\ncd . && {TRAIN}\necho done",
        f"set -e\n{TRAIN} && echo fine\necho done",
        f"set -e\n{TRAIN} && echo fine || exit\necho done",
        f"{TRAIN} && echo done",
        f"{TRAIN} || true",
        f"set -e\n{TRAIN} || echo failed",
        f"{TRAIN} || exit 1\necho done",
        f"{TRAIN} || {{ echo failed; exit 1; }}\necho done",
        f"{TRAIN} || echo failed && false",
        f"{TRAIN}\nstatus=$?\necho done\nexit $status",
        f"{TRAIN}\nexit",
        f"{TRAIN}\nexit 0",
        f"{TRAIN}\ntest -f model",
        f"{TRAIN}\n[ -f model ]",
        f"{TRAIN} &",
        f"{TRAIN} &\nwait",
        f"{TRAIN} &\nwait $!",
        f"set +o pipefail\n{TRAIN} | tee log",
        f"trap 'exit 1' ERR\n{TRAIN}\necho done",
        f"if ! {TRAIN}; then exit 1; fi\necho done",
    ],
)
def test_a_hidden_crash_is_reported_exactly_when_bash_hides_it(project, script):
    is_hidden = bash(script, "return 3", project.root).returncode == 0
    assert rules(project, script) == ["crash-hidden"] * is_hidden


@pytest.mark.parametrize(
    "script",
    [
        TRAIN,
        f"export {IGNORE}=1\n{TRAIN}",
        f"export {IGNORE}=0\n{TRAIN}",
        f"export {IGNORE}=\n{TRAIN}",
        f"export A=b {IGNORE}=$(echo 1)\n{TRAIN}",
        f"{IGNORE}=1 {TRAIN}",
        f"{IGNORE}=1\n{TRAIN}",
        f"{IGNORE}=1\nexport {IGNORE}\n{TRAIN}",
        f"set -ea\n{IGNORE}=1\n{TRAIN}",
        f"{IGNORE}=1 true\n{TRAIN}",
        f"# export {IGNORE}=1\n{TRAIN}",
        f"export {IGNORE}=1\nunset {IGNORE}\n{TRAIN}",
        f"set -e\n{TRAIN}\nexport {IGNORE}=1",
    ],
)
def test_the_accuracy_check_is_lifted_exactly_when_bash_passes_its_variable(project, script):
    is_set = bool(bash(script, f"printenv {IGNORE} || true", project.root).stdout.strip())
    assert rules(project, script, *INACCURATE) == ["tensor-parallel-accuracy"] * (not is_set)


def test_the_accuracy_check_sees_the_heads_environment(project):
    assert rules(project, None, *INACCURATE, env={IGNORE: 0}) == []
    assert rules(project, None, *INACCURATE, env={IGNORE: ""}) == ["tensor-parallel-accuracy"]
    assert rules(project, None, *INACCURATE, "--raycluster", env={IGNORE: "1"}) == []
    assert rules(project, None, *INACCURATE, secretEnv={IGNORE: {"name": "flags", "key": "accuracy"}}) == []
    for container, expected in (("ray-head", []), ("ray-worker", ["tensor-parallel-accuracy"])):
        patch = f"infra.podTemplate.spec.containers=[{{name:{container},env:[{{name:{IGNORE},value:'1'}}]}}]"
        assert rules(project, None, *INACCURATE, patch) == expected


LINES = [
    "if [ -d /opt ]; then",
    '  echo "it\'s $(date +"%H") # here" \'a "b\' # don\'t',
    "fi",
    "for name in if do done; do echo \"${name:-'x'}\" ${#name}; done",
    'case "$1" in a) echo fi ;; *) ;; esac',
    "while false; do",
    "  echo $'\\'' \\\" \\",
    "    done",
    "done",
    "[[ $HOME =~ ^(/a|/b)$ ]] || echo $((2#11)) ${HOME//\\//-}",
]


def test_a_syntax_error_is_never_reported_for_what_bash_accepts(project):
    chance, reported = random.Random(5), 0
    assert rules(project, "\n".join([*LINES, TRAIN])) == []
    for _ in range(150):
        text = "\n".join(line for line in LINES if chance.random() > 0.15)
        cut = chance.randrange(len(text))
        script = f"{text[:cut]}{text[cut + chance.randrange(3) :]}\n{TRAIN}"
        if "shell-syntax" in rules(project, script):
            reported += 1
            assert subprocess.run(["bash", "-n", "-c", script], capture_output=True).returncode, script
    assert reported > 40


@pytest.mark.parametrize("end", ["", " \\ ", " \\\n", " \\\n  # steps"])
def test_an_override_cut_off_from_its_command_is_one_error(project, end):
    assert rules(project, f"{TRAIN}{end}\n  +grpo.seed=5") == ["override-not-passed"]


def test_an_edit_that_the_entrypoint_undoes_shows_both_places_once_for_a_whole_matrix(project):
    project.append("infra.yaml", f"launch:\n  entrypoint: {TRAIN} grpo.max_num_steps=5\n")
    matrix = "infra: infra.yaml, matrix: {policy.optimizer.kwargs.lr: [1, 2, 3]}, set: [grpo.max_num_steps=9]}"
    project.write("tao.yaml", PROJECT.splitlines()[0] + f"\n  grpo: {{recipe: grpo.yaml, {matrix}\n")
    (found,) = project.check()
    assert (found["rule"], found["file"], found["line"]) == ("entrypoint-overrides-edit", "infra.yaml", 7)
    assert [(one["file"], one["line"]) for one in found["related"]] == [("tao.yaml", 2)]
    assert len(found["runs"]) == 3


def test_overlays_and_fit_are_edits_but_a_recipe_or_an_equal_value_is_not(project):
    script, undone = f"{TRAIN} cluster.num_nodes=4 grpo='{{val_period:10}}'", ["entrypoint-overrides-edit"]
    project.write("overlays/often.yaml", "recipe: {grpo: {val_period: 5}}")
    assert rules(project, script) == rules(project, script, "cluster.num_nodes=4", "grpo.max_num_steps=7") == []
    assert rules(project, script, "--overlay", "often") == undone
    assert undone[0] in rules(project, script, "--overlay", "on-h100")
