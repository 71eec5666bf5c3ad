"""Runs that would share an object or a folder. Only variants that are deployed side by side are compared."""

import posixpath
from collections.abc import Iterable, Iterator

from tao_compile.diagnostics import Diagnostic
from tao_compile.pipeline import Compiled
from tao_compile.project.definition import BASE, Run
from tao_compile.project.outcome import Holding, Outcome
from tao_compile.rules.places import mount_of
from tao_compile.values import dig


def _holdings(compiled: Compiled, environment: str) -> Iterator[Holding]:
    plan = compiled.plan
    assert plan
    for unit in plan.units:
        if unit.long_lived and unit.kind != "Submission":
            key = (*unit.origin, "name")
            at = plan.infra.span(key) if plan.infra.get(key) else plan.inputs.request.at
            yield Holding("object", f"{unit.kind} {plan.namespace}/{unit.name}", environment, at)
    resume = plan.inputs.request.resume
    for output in plan.outputs[:1]:
        mount, volume = mount_of(plan.trainer.groups[0], output.path) or ({}, {})
        claim = dig(volume, "persistentVolumeClaim.claimName")
        if source := (claim and f"{plan.namespace}/{claim}") or dig(volume, "hostPath.path"):
            below = posixpath.relpath(output.path, mount["mountPath"])
            folder = compiled.named(posixpath.normpath(posixpath.join(mount.get("subPath", ""), below)))
            yield Holding(
                "folder", f"{folder} on {source}", environment, resume.at if resume else output.at, bool(resume)
            )


def holdings_of(run: Run, variants: dict[str, Compiled]) -> tuple[Holding, ...]:
    deployed = run.entry.get("deploy", {"": BASE})
    return tuple(held for environment, name in deployed.items() for held in _holdings(variants[name], environment))


def _collision(held: Holding, first: Holding, runs: tuple[str, str]) -> Diagnostic:
    related = () if first.at == held.at else (first.at.saying(f"for {runs[0]}"),)
    if held.kind == "object":
        fix = "Give each run a name of its own for it, or keep it in one run only."
        return Diagnostic(
            "shared-object", "error", f"several runs own the {held.identity}", fix, held.at, related, runs
        )
    if held.resumed != first.resumed:
        at = held.at if held.resumed else first.at
        message = f"this run resumes in {held.identity}, where a run that is still in the project writes"
        return Diagnostic(
            "shared-folder", "warning", message, "Make sure that one has ended, and retire it.", at, (), runs
        )
    fix = "Leave the path relative, and add a `workspace`: each run then gets a folder of its own."
    return Diagnostic("shared-folder", "error", f"several runs write to {held.identity}", fix, held.at, related, runs)


def collisions(outcomes: Iterable[Outcome]) -> Iterator[Diagnostic]:
    owners: dict[tuple[str, str], dict[str, tuple[str, Holding]]] = {}
    for outcome in outcomes:
        for held in outcome.holdings:
            by_environment = owners.setdefault((held.kind, held.identity), {})
            for environment, (name, first) in by_environment.items():
                if name != outcome.name and (environment == held.environment or "" in (environment, held.environment)):
                    yield _collision(held, first, (name, outcome.name))
                    break
            by_environment.setdefault(held.environment, (outcome.name, held))
