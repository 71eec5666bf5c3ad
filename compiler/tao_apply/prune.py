"""`prune`: deletes finished runs that were once in this project's out/, and are there no longer."""

import json
import re
import subprocess
from pathlib import Path

import click

from tao_apply.console import confirm, say
from tao_apply.errors import Failure, Forbidden
from tao_apply.identity import foreign, project_file
from tao_apply.kube import Kube
from tao_apply.records import Record, records_from
from tao_apply.removal import objects_of, remove
from tao_apply.resources import ID, RUN_KINDS, Resource, gitops_tool
from tao_apply.state import judge

_DEPLOYED_BRANCHES = [f"refs/remotes/*/{name}" for name in ("HEAD", "main", "master")]


def _git(folder: Path, *words: str) -> str:
    """Empty where there is no repository, or no Git."""
    try:
        result = subprocess.run(["git", "-C", folder.parent, *words], capture_output=True, check=False)
    except FileNotFoundError:
        return ""
    return result.stdout.decode(errors="replace")


def _values(key: str, text: str) -> set[str]:
    return set(re.findall(rf'"{key}": "([-a-z0-9.]+)"', text))


class _Output:
    """What out/ holds, and what it has held by Git's history or this machine's records."""

    def __init__(self, given: str | None, server: str) -> None:
        project = project_file()
        if not (chosen := Path(given) if given else project and project.with_name("out")):
            raise Failure("there is no tao.yaml here or above", "Run this in a project, or pass `--out FOLDER`.")
        folder = chosen.resolve()
        self.now: dict[str, str] = {}
        for path in folder.glob("*/run.json"):
            try:
                self.now |= {one["id"]: one["namespace"] for one in json.loads(path.read_bytes())["variants"].values()}
            except (ValueError, LookupError, TypeError, AttributeError):
                raise Failure(f"{path} is damaged", "Run `tao-compile build`.") from None
        files = ("--", f"{folder.name}/*/run.json")
        history = _git(folder, "log", "--full-history", "-m", "--text", "-U0", "--format=", *files)
        submitted = records_from(server, folder)
        committed = _values("id", history)
        self.ever = committed | {record.run_id for record in submitted}
        self.namespaces = {*self.now.values(), *_values("namespace", history)}
        self.namespaces |= set(filter(None, (record.namespace for record in submitted)))
        branches = _git(folder, "for-each-ref", "--format=%(refname)", *_DEPLOYED_BRANCHES).split()
        at_tips = _git(folder, "grep", "--text", "-h", '"id":', "HEAD", *branches, *files)
        self.retired = committed - _values("id", at_tips)


def _finished(kube: Kube, output: _Output) -> list[Resource]:
    namespaces = {kube.namespace} if kube.namespace_from == "--namespace" else output.namespaces or {kube.namespace}
    runs = []
    for namespace in sorted(namespaces):
        try:
            runs += kube.within(namespace).visible(RUN_KINDS, ID)
        except Forbidden:
            if len(namespaces) == 1 or namespace in output.now.values():
                raise
            say(f"leaving namespace {namespace}, which you may not list")
    # A Job that is only about to fail may still have pods.
    return [
        run
        for run in runs
        if run.is_run and run.name not in output.now and judge(run).ended and not run.at("status.active")
    ]


def _without(runs: list[Resource], spared: list[Resource], why: str) -> list[Resource]:
    if spared:
        say(f"leaving {len(spared)} finished run{'s' * (len(spared) > 1)}, such as {spared[0].name}: {why}")
    names = {(run.namespace, run.name) for run in spared}
    return [run for run in runs if (run.namespace, run.name) not in names]


def prune(
    kube: Kube, out: str | None, every: bool, dry_run: bool, user: str | None, yes: bool, force: bool, timeout: int
) -> None:
    output = _Output(out, kube.server)
    runs = _finished(kube, output)
    if not every:
        strangers = [run for run in runs if run.name not in output.ever]
        runs = _without(runs, strangers, "not known to be from this out/; `--all` takes those too")
    returning = [run for run in runs if gitops_tool(run) and run.name not in output.retired]
    runs = _without(runs, returning, "GitOps would train it again, until its retirement is merged and fetched")
    if not force:
        runs = _without(runs, foreign(runs, user), "another owner's; `--force` takes those too")
    lines = [f"{run.namespace}/{run.name} ({judge(run).state})" for run in runs]
    if not runs:
        say("nothing to prune")
    elif dry_run:
        click.echo("\n".join(f"would delete {line}" for line in lines))
    else:
        confirm("delete these finished runs, with their pods' logs", lines, yes)
        for namespace in sorted({run.namespace for run in runs}):
            there, own = kube.within(namespace), [run for run in runs if run.namespace == namespace]
            for run in own:
                Record(kube.server, run.name).mark(judge(run), launched=run)
            remove(there, objects_of(there, [run.name for run in own]), timeout)
        say(f"pruned {len(runs)} run{'s' * (len(runs) > 1)}")
