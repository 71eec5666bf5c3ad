"""Every rule has a page, a failing case at a known line, and a passing case."""

import runpy
from pathlib import Path

import pytest

from support.case import MARK
from tao_compile.rules import RULES, rule_names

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
    assert all(rule.__doc__ for rule in RULES)
