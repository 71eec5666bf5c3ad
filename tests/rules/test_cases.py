"""Every rule has a page, a failing case at a known line, and a passing case."""

import runpy
from pathlib import Path

import pytest

from support.case import MARK
from support.needs import REPOSITORY
from tao_compile.rules import RULES, name_of, rule_names
from tao_compile.rules.pages import chapters, pages

CASES = [
    case for path in sorted(Path(__file__).with_name("cases").glob("*.py")) for case in runpy.run_path(path)["CASES"]
]


def diagnose(project, case):
    if case.command:
        return case.command(project)
    return project.check(case.recipe, *case.arguments) if case.recipe else project.check()


def marked_line(project, names):
    (place,) = (
        (name, number)
        for name in names
        for number, line in enumerate((project.root / name).read_bytes().splitlines(), 1)
        if MARK.encode() in line
    )
    return place


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.rule)
def test_a_rule_fails_at_its_line_and_passes_once_fixed(project, case):
    for name, content in case.files.items():
        (project.append if name.startswith("+") else project.write)(name.lstrip("+"), content)
    names = [name.lstrip("+") for name in case.files]
    if case.prepare:
        case.prepare(project)

    diagnostics = diagnose(project, case)
    found = [one for one in diagnostics if one["rule"] == case.rule]
    assert [(one["file"], one["line"]) for one in found] == [case.at or marked_line(project, names)], diagnostics
    assert found[0]["severity"] == case.severity
    assert found[0]["fix"] and case.says in f"{found[0]['message']} {found[0]['fix']}"

    if callable(case.fix):
        case.fix(project)
    else:
        (name,) = (name for name in names if case.fix[0] in project.read(name))
        project.replace(name, *case.fix)
    assert [one for one in diagnose(project, case) if one["rule"] == case.rule or one["severity"] == "error"] == []


def test_every_rule_has_a_case_and_a_page():
    assert {case.rule for case in CASES} == rule_names()
    assert pages().keys() == rule_names()
    assert [name for name, page in pages().items() if not page.strip()] == []


def test_no_two_rules_share_a_name():
    assert len(set(map(name_of, RULES))) == len(RULES)
    assert sum(map(len, chapters().values())) == len(rule_names())


def test_the_rules_page_is_current():
    tool = runpy.run_path(REPOSITORY / "tools/write_rules_page.py")
    assert tool["PAGE"].read_text(encoding="utf-8") == tool["text"](), "run tools/write_rules_page.py"
