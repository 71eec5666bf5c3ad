"""What the manual shows is what the product does."""

import contextlib
import re
import shlex

from click.testing import CliRunner

from support.needs import REPOSITORY
from tao_compile.cli import VERBS, cli

README = REPOSITORY / "README.md"


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_the_readmes_diagnostic_is_real():
    command, shown = re.search(r"```console\n\$ \S+ (.*?)\n(.*?)```", README.read_text(), re.DOTALL).groups()
    with contextlib.chdir(REPOSITORY):
        assert CliRunner().invoke(cli, shlex.split(command)).stderr.startswith(shown)


def test_every_link_leads_somewhere():
    for page in (README, *(REPOSITORY / "docs").rglob("*.md")):
        for path, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", page.read_text()):
            target = page.parent / path if path else page
            assert target.exists() and (not anchor or anchor in anchors(target)), f"{page.name}: {path}#{anchor}"


def test_the_readme_lists_every_page_and_the_manual_every_verb():
    assert [page.name for page in (REPOSITORY / "docs").glob("*.md") if page.name not in README.read_text()] == []
    assert [verb for verb in VERBS if f"`{verb}" not in (REPOSITORY / "docs/commands.md").read_text()] == []
