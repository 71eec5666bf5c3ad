"""Runs that would share an object or a folder. Only variants that are deployed side by side are compared."""

from collections.abc import Iterable, Iterator

from tao_compile.diagnostics import Diagnostic
from tao_compile.emit.gitops.argocd import cluster_of
from tao_compile.pipeline import Compiled
from tao_compile.project.outcome import Holding, Outcome
from tao_compile.project.record import deployed
from tao_compile.values import Json


def _holdings(compiled: Compiled, folder: str | None, environment: str) -> Iterator[Holding]:
    plan = compiled.plan
    assert plan
    for unit in plan.units:
        if unit.long_lived and unit.kind != "Submission":
            key = (*unit.origin, "name")
            at = plan.infra.span(key) if plan.infra.get(key) else plan.inputs.request.at
            yield Holding("object", f"{unit.kind} {plan.namespace}/{unit.name}", environment, at)
    resume = plan.inputs.request.resume
    if folder:
        at = resume.at if resume else plan.outputs[0].at if plan.outputs else plan.inputs.request.at
        yield Holding("folder", folder, environment, at, bool(resume))


def holdings_of(variants: dict[str, Compiled], record: Json) -> tuple[Holding, ...]:
    """The folder is the record's: a held run still writes where it did. Environments on one cluster count as one."""
    return tuple(
        held
        for environment, name in deployed(record).items()
        for held in _holdings(
            variants[name], record["variants"][name].get("folder"), cluster_of(record, environment) or environment
        )
    )


def _collision(held: Holding, first: Holding, runs: tuple[str, str]) -> Diagnostic:
    related = () if first.at == held.at else (first.at.saying(f"for {runs[0]}"),)
    if runs[0] == runs[1]:
        message = f"two of the run's environments are on the cluster `{held.environment}`, and share {held.identity}"
        fix = "Give each an overlay with a `namespace` of its own, or a cluster of its own under `argocd.destinations`."
        return Diagnostic(f"shared-{held.kind}", "error", message, fix, held.at, related, runs[:1])
    if held.kind == "object":
        fix = "Give each run a `name` of its own for it, such as `kuberay.training.name`, or keep it in one run only."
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
    if held.resumed:
        fix = "Only one run can resume an earlier one. Take `resume` off the others, and off a `matrix`."
    return Diagnostic("shared-folder", "error", f"several runs write to {held.identity}", fix, held.at, related, runs)


def collisions(outcomes: Iterable[Outcome]) -> Iterator[Diagnostic]:
    owners: dict[tuple[str, str], dict[str, tuple[str, Holding]]] = {}
    for outcome in outcomes:
        for held in outcome.holdings:
            by_environment = owners.setdefault((held.kind, held.identity), {})
            for environment, (name, first) in by_environment.items():
                if environment == held.environment or "" in (environment, held.environment):
                    yield _collision(held, first, (name, outcome.name))
                    break
            by_environment.setdefault(held.environment, (outcome.name, held))
