"""tao.yaml, as the runs that it asks for."""

import os
import re
from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

from tao_compile.diagnostics import Diagnostic, Refusal, Span, argument, error, refuse
from tao_compile.diagnostics.hints import choose
from tao_compile.model.inputs import user_name
from tao_compile.model.request import Named, Request
from tao_compile.model.schema import schema
from tao_compile.project.layout import BASE
from tao_compile.project.matrix import Choice, points
from tao_compile.rules import rule_names
from tao_compile.source.config import Config
from tao_compile.source.files import Sources
from tao_compile.source.overrides import Override, parse_override
from tao_compile.values import Json, KeyPath, key_path

_INFRA_SETTINGS = ("profile", "fit", "restarts", "onReplace")


class Run(NamedTuple):
    name: str
    key: str  # under `runs:`; the points of a matrix share it
    entry: Json
    point: tuple[Choice, ...] = ()


class Project(NamedTuple):
    path: str
    config: Config
    runs: tuple[Run, ...]

    @property
    def folder(self) -> str:
        return os.path.dirname(self.path)

    @property
    def user(self) -> str | None:
        return user_name(self.config.as_written("user")) if "user" in self.config.data else None

    @property
    def formats(self) -> list[str]:
        return sorted(self.config.get("formats", ["kustomize"]))

    @property
    def gitops(self) -> str:
        """The tool to write objects for; empty for none."""
        return str(self.config.get("gitops", "")).replace("none", "")

    @property
    def ignore(self) -> frozenset[str]:
        return frozenset(self.config.get("ignore", ()))

    @property
    def crds(self) -> tuple[Named, ...]:
        return tuple(self.file(("crds", index)) for index in range(len(self.config.get("crds", ()))))

    def file(self, key: KeyPath) -> Named:
        path = os.path.join(self.folder, self.config.get(key))
        return Named(path if ".." in path else os.path.normpath(path), self.config.span(key))

    def named(self, *names: str) -> list[Run]:
        """A matrix's name stands for all its points."""
        return [run for run in self.runs if run.name in names or run.key in names]

    def span(self, run: Run, *key: Any) -> Span:
        return self.config.span(("runs", run.key, *key))

    def requests(self, run: Run) -> dict[str, Request]:
        """Each variant of a run, the base first."""
        entry, where = run.entry, ("runs", run.key)
        settings = [
            Override("++", ("infra", key), entry[key], self.span(run, key)) for key in _INFRA_SETTINGS if key in entry
        ]
        settings += [
            parse_override(text, self.span(run, "set", index)) for index, text in enumerate(entry.get("set", ()))
        ]
        base = Request(
            at=self.span(run),
            recipe=self.file((*where, "recipe")) if "recipe" in entry else None,
            infra=self.file((*where, "infra")) if "infra" in entry else None,
            name=run.name,
            kind=entry.get("kind", "train"),
            user=self.user,
            project=self.folder,
            settings=tuple(settings),
            overrides=tuple(map(self._override, run.point)),
            raycluster=entry.get("raycluster", False),
            attempt=int(entry.get("attempt", 1)),
            resume=Named(entry["resume"], self.span(run, "resume")) if "resume" in entry else None,
            swept=any(not choice.key.endswith("checkpoint_dir") for choice in run.point),
            committed=True,
            ignore=self.ignore | frozenset(entry.get("ignore", ())),
            crds=self.crds,
        )
        overlays = (
            Named(name, self.span(run, "overlays", index)) for index, name in enumerate(entry.get("overlays", ()))
        )
        return {BASE: base} | {overlay.value: base._replace(overlays=(overlay,)) for overlay in overlays}

    def _override(self, choice: Choice) -> Override:
        key = choice.key.lstrip("+")
        action: Any = choice.key.removesuffix(key)
        return Override(action, key_path(key), choice.value, self.config.span(choice.path), choice.text)


def _faults(config: Config) -> Iterator[Diagnostic]:
    known = rule_names()
    for where in ((), *(("runs", key) for key in config.get("runs", ()))):
        entry = config.get(where) if where else config.data
        for index, rule in enumerate(entry.get("ignore", ())):
            if rule not in known:
                yield error(
                    "unknown-name",
                    config.span((*where, "ignore", index)),
                    f"there is no rule `{rule}`",
                    choose(rule, known),
                )
        overlays = entry.get("overlays", [])
        if BASE in overlays:
            at = config.span((*where, "overlays", overlays.index(BASE)))
            yield error("invalid-value", at, "`base` is the run without an overlay", "Rename the overlay.")
        for environment, variant in entry.get("deploy", {}).items():
            if variant not in (BASE, *overlays):
                at = config.span((*where, "deploy", environment))
                yield error(
                    "unknown-name", at, f"the run has no overlay `{variant}`", choose(variant, [BASE, *overlays])
                )
        if overlays and "deploy" not in entry and config.get("gitops") in ("argocd", "flux"):
            message = "every variant would train, unless `deploy` picks one for each environment"
            fix = f"Add `deploy: {{production: {overlays[-1]}}}`, or `deploy: {{}}` to run none."
            yield error("deploy-needed", config.span((*where, "overlays")), message, fix)


def has_credentials(url: str) -> bool:
    return bool(re.match(r"https?://[^/]*@", url))


def _gitops_faults(config: Config) -> Iterator[Diagnostic]:
    if config.get("gitops") == "argocd" and not config.get("repository.url"):
        fix = "Add `repository: {url: <this repository's Git URL>}`."
        yield error("repository-needed", config.span("gitops"), "Argo CD needs the repository's URL", fix)
    if has_credentials(config.get("repository.url", "")):
        at, fix = config.span("repository.url"), "Remove it. Argo CD keeps a repository's credentials in a Secret."
        yield error("invalid-value", Span(*at[:2]), "the URL holds a user name or a token", fix)
    for tool in ("argocd", "flux"):
        if tool in config.data and config.get("gitops") != tool:
            fix = f"Set `gitops: {tool}`, or remove the section."
            yield error("invalid-value", config.span(tool), f"`{tool}` has no effect unless `gitops` names it", fix)
    # A misspelt name would send a run to Argo CD's own cluster.
    for key, entry in config.get("runs", {}).items() if (named := config.get("argocd.destinations")) else ():
        for name in entry.get("deploy", ("default",)):
            if name not in named:
                message = f"`argocd.destinations` has no cluster for the environment `{name}`"
                fix = f"Add one, or change `deploy`. {choose(name, named)}"
                yield error("unknown-name", config.span(("runs", key, "deploy", name)), message, fix)


def _name_clashes(config: Config, runs: list[Run]) -> Iterator[Diagnostic]:
    seen: dict[str, Run] = {}
    for run in runs:
        if (other := seen.setdefault(run.name.lower(), run)) is not run:
            at, first = (config.span(one.point[-1].path if one.point else ("runs", one.key)) for one in (run, other))
            yield error(
                "run-name", at, f"two runs are named `{run.name}`", "Rename one, or remove the repeated value.", first
            )


def load_project(sources: Sources, path: str) -> Project:
    config = sources.load(path, Span(path))
    data = {key: value for key, value in config.data.items() if value is not None}
    if type(data.get("runs")) is dict:
        data["runs"] = {
            str(name): {key: value for key, value in entry.items() if value is not None}
            if type(entry) is dict
            else entry
            for name, entry in data["runs"].items()
        }
    config = config.with_data(data)
    schema("project").require(config)
    runs = [
        Run(name, key, entry, point)
        for key, entry in config.get("runs", {}).items()
        for name, point in points(config, key)
    ]
    if faults := [*_faults(config), *_gitops_faults(config), *_name_clashes(config, runs)]:
        raise Refusal(*faults)
    return Project(path, config, tuple(runs))


def runs_called(project: Project, names: Collection[str]) -> list[Run]:
    """As `Project.named`, but a name that no run has is an error."""
    known = {name for run in project.runs for name in (run.name, run.key)} if names else set()
    for name in names:
        if name not in known:
            raise refuse("unknown-name", argument(name), f"there is no run `{name}`", choose(name, known))
    return project.named(*names)
