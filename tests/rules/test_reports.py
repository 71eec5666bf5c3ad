"""How diagnostics are shown, to people and to programs."""

import json
import os
import pty
import subprocess
import sys
from contextlib import suppress
from urllib.parse import unquote

import pytest

from support.project import GRPO

RUN = ("grpo.yaml", "--infra", "infra.yaml")
BAD_LAYOUT = GRPO.replace("policy:\n", "policy:\n  dtensor_cfg: {tensor_parallel_size: 3}\n")
MADE_UP = "Zq7-made-up-value"


def report(project, name, *arguments):
    return project.run("check", *arguments, "--report", name).stdout


def test_the_text_shows_the_line_the_arithmetic_the_other_places_and_a_fix(project):
    project.write("child.yaml", "defaults: grpo.yaml\npolicy:\n  dtensor_cfg: {tensor_parallel_size: 3}\n")
    assert project.run("check", "child.yaml", *RUN[1:], status=1).stderr.splitlines() == [
        "error[model-parallel-size]: 16 training GPUs (4 x 4) are not a multiple of the policy's layout, "
        "TP 3 x CP 1 = 3",
        " --> child.yaml:3:39",
        "  |",
        "3 |   dtensor_cfg: {tensor_parallel_size: 3}",
        "  |                                       ^ policy.dtensor_cfg.tensor_parallel_size is 3",
        " ::: grpo.yaml:6:18",
        "6 |   gpus_per_node: 4",
        "  |                  - cluster.gpus_per_node is 4",
        "5 |   num_nodes: 4",
        "  |              - cluster.num_nodes is 4",
        "  |",
        "  = run: child",
        "  = fix: Set `policy.dtensor_cfg.tensor_parallel_size` to 2 or 4, or `cluster.num_nodes` to 3 or 6.",
        "",
        "For more, run `tao-compile explain model-parallel-size`.",
        "1 error, 0 warnings",
    ]


@pytest.mark.parametrize(("before", "columns"), [("'模型'", 6), ("'e\u0301'", 3), ("'a\tb'", 8)])
def test_the_caret_stays_under_its_value(project, before, columns):
    project.append("grpo.yaml", f"grpo: {{note: {before}, batch_multiplier: 2}}\n")
    lines = project.run("check", *RUN, status=1).stderr.splitlines()
    assert lines[4].index("^") == len("7 | grpo: {note: , batch_multiplier: ") + columns


def test_a_long_line_is_cut_around_the_value(project):
    project.append("grpo.yaml", f"grpo: {{a: {'x' * 500}, batch_multiplier: 2, b: {'y' * 500}}}\n")
    source, carets = project.run("check", *RUN, status=1).stderr.splitlines()[3:5]
    assert len(source) < 160 and source.count("...") == 2
    assert source[carets.index("^")] == "2"


def test_a_huge_line_is_left_out(project):
    project.append("infra.yaml", f"wrong: '{'value: ' * 200_000}'\n")
    text = project.run("check", *RUN, status=1).stderr
    assert "infra.yaml:6:1" in text and "value:" not in text


def test_colour_is_for_terminals_only(project):
    project.write("grpo.yaml", BAD_LAYOUT)

    def on_terminal(**variables):
        ours, theirs = pty.openpty()
        environment = {key: value for key, value in os.environ.items() if key != "NO_COLOR"} | variables
        command = [sys.executable, "-c", "from tao_compile.cli import main; main()", "check", *RUN]
        with subprocess.Popen(command, cwd=project.root, stderr=theirs, env=environment):
            os.close(theirs)
            shown = b""
            with suppress(OSError):  # the other end has closed
                while chunk := os.read(ours, 65536):
                    shown += chunk
        os.close(ours)
        assert b"model-parallel-size" in shown
        return shown

    assert b"\x1b[31m" in on_terminal()
    assert b"\x1b" not in on_terminal(NO_COLOR="1")
    assert "\x1b" not in project.run("check", *RUN).stderr


def test_users_text_cannot_start_a_line_or_a_command(project):
    project.write("a, b: 100%.yaml", project.read("infra.yaml") + '"x\\n::notice::100%\\e[2J[a](1)": 1\n')
    arguments = ("grpo.yaml", "--infra", "a, b: 100%.yaml")
    (line,) = report(project, "github", *arguments).splitlines()
    assert line.startswith("::error file=a%2C b%3A 100%25.yaml,line=6,col=1,")
    assert "x%0A::notice::100%25" in line
    text = project.run("check", *arguments).stderr
    assert "\x1b" not in text and "\n::notice" not in text
    (result,) = json.loads(report(project, "sarif", *arguments))["runs"][0]["results"]
    uri = result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"]
    assert unquote(uri) == "a, b: 100%.yaml" and not {" ", ":"} & set(uri)
    assert "\\[a\\](1)" in result["message"]["text"]


def test_sarif_has_rules_places_and_related_places(project):
    project.write("grpo.yaml", BAD_LAYOUT + "grpo: {max_num_step: 1}\n")
    document = json.loads(report(project, "sarif", *RUN))
    (run,) = document["runs"]
    error, warning = run["results"]
    assert document["version"] == "2.1.0"
    assert (error["level"], warning["level"]) == ("error", "warning")
    assert all(run["tool"]["driver"]["rules"][one["ruleIndex"]]["id"] == one["ruleId"] for one in run["results"])
    assert error["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "grpo.yaml"},
        "region": {"startLine": 7, "startColumn": 18, "endColumn": 19},
    }
    assert [one["physicalLocation"]["region"]["startLine"] for one in error["relatedLocations"]] == [6, 3]
    assert "Fix: Set " in error["message"]["text"]


def test_a_fault_in_an_argument_is_pinned_to_a_file_where_one_is_involved(project):
    involved = report(project, "github", "grpo.yaml", "policy.dtensor_cfg.tensor_parallel_size=3", *RUN[1:])
    assert involved.startswith("::error file=grpo.yaml,line=6,") and "command-line argument" in involved
    assert report(project, "github", "grpo.yaml", "absent=1", *RUN[1:]).startswith("::error title=override-key::")


def test_a_clean_run_gives_empty_reports(project):
    assert report(project, "github", *RUN).strip() == ""
    assert json.loads(report(project, "sarif", *RUN))["runs"][0]["results"] == []


@pytest.mark.parametrize(
    "line",
    [
        "wrong: {HF_TOKEN: %s}",
        'wrong: {"WANDB_API_KEY": "%s", "B": "c"}',
        "wrong: {password: 'two words %s'}",
        "wrong: [{name: NGC_KEY, value: %s}]",
        "wrong: [{value: %s, name: AWS_SECRET_ACCESS_KEY}]",
        "wrong: export HF_TOKEN=%s; python run.py",
        "wrong: python run.py --hf-token %s",
        "wrong: https://user:%s@example.com/repository",
        "wrong: 'curl -H \"Authorization: Bearer %s\"'",
        "wrong: hf_%s0123456789",
        "launch: {env: {HF_TOKEN: %s, HF_TOKEN: b}}",
        "launch: {env: {HF_TOKEN: %s]}",
        "_anchors:\n  - name: HF_TOKEN\n    value: %s\n    value: b",
    ],
)
def test_no_report_shows_a_credential_that_shares_a_line_with_a_fault(project, line):
    project.append("infra.yaml", line % MADE_UP + "\n")
    text = project.run("check", *RUN, status=1).stderr
    assert "****" in text
    assert MADE_UP not in text + "".join(report(project, name, *RUN) for name in ("json", "github", "sarif"))


def test_no_report_shows_a_credential_in_an_argument(project):
    arguments = ("grpo.yaml", f"logger.wandb.api_key={MADE_UP}", *RUN[1:])
    shown = [
        project.run("check", *arguments).stderr,
        *(report(project, one, *arguments) for one in ("github", "sarif")),
    ]
    assert all("api_key=****" in text and MADE_UP not in text for text in shown)


def test_ordinary_values_are_not_hidden(project):
    line = "wrong: {max_new_tokens: 512, tokenizer: example/model, HF_TOKEN: {name: hf, key: token}, A_KEY: $OTHER}"
    project.append("infra.yaml", line + "\n")
    assert line in project.run("check", *RUN, status=1).stderr


def test_500_runs_that_share_a_fault_get_one_diagnostic(project):
    """One of the messages names each run's own folder."""
    project.append("grpo.yaml", "checkpointing: {checkpoint_dir: /scratch}\n")
    project.write("child.yaml", "defaults: grpo.yaml\ngrpo: {batch_multiplier: 2}\n")
    project.append("child.yaml", "policy: {generation: {vllm_cfg: {max_model_len: 64}}}\n")
    steps = list(range(100, 600))
    entry = {"recipe": "child.yaml", "infra": "infra.yaml", "matrix": {"grpo.max_num_steps": steps}}
    project.write("tao.yaml", {"runs": {"sweep": entry}})
    found = project.check()
    assert {"batch-multiplier", "context-length", "results-not-kept"} <= {one["rule"] for one in found}
    assert len({(one["rule"], one["file"], one["line"]) for one in found}) == len(found)
    assert all(len(one["runs"]) == 500 for one in found)


def test_runs_whose_figures_differ_share_a_cause_but_two_faults_of_one_run_do_not(project):
    runs = {}
    for nodes in (1, 2, 4):
        project.write(f"n{nodes}.yaml", GRPO.replace("num_nodes: 4", f"num_nodes: {nodes}"))
        project.write(f"run{nodes}.yaml", f"defaults: [n{nodes}.yaml, layout.yaml]")
        runs[f"run{nodes}"] = {"recipe": f"run{nodes}.yaml", "infra": "infra.yaml"}
    project.write("layout.yaml", "policy: {dtensor_cfg: {tensor_parallel_size: 3}}")
    project.write("tao.yaml", {"runs": runs})
    (found,) = project.check()
    assert (found["file"], found["runs"]) == ("layout.yaml", ["run1", "run2", "run4"])

    project.write("grpo.yaml", "grpo: {}\ncluster: {}")
    assert [one["rule"] for one in project.check(*RUN)] == ["missing-key"] * 2
