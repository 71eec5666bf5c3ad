"""`run`: nrl-k8s's flags, as arguments to the compiler and choices for `submit`."""

import json
from itertools import count
from typing import NamedTuple

import click

from tao_apply.choices import Choices
from tao_apply.errors import Failure
from tao_apply.kube import Kube
from tao_apply.records import Record
from tao_apply.render import Recipe, Rendering, setting
from tao_apply.resources import KUEUE_QUEUE, SUBMIT, UPLOAD, Resource
from tao_apply.submit import submit


class Flags(NamedTuple):
    raycluster: bool
    mode: str | None
    code_source: str | None
    code_path: str | None
    run_id: str | None
    rayjob_name: str | None
    shutdown: bool | None
    ttl: int | None
    attempt: int | None
    wait: bool | None

    def refuse_conflicts(self) -> None:
        for is_wrong, message in (
            (self.mode and not self.raycluster, "--mode needs --raycluster."),
            (self.raycluster and self.rayjob_name, "--rayjob-name does not go with --raycluster; use --name."),
            (
                self.ttl is not None and self.shutdown is False,
                "--ttl delays the shutdown that --no-shutdown leaves out.",
            ),
        ):
            if is_wrong:
                raise click.UsageError(message)

    def overrides(self) -> list[str]:
        source = self.code_source or ("upload" if self.mode == "interactive" and not self.code_path else None)
        values = {
            "runMode": self.mode,
            "codeSource": source,
            "codePath": self.code_path,
            "env.NRL_K8S_RUN_ID": self.run_id,
        }
        return [setting(f"launch.{key}", value) for key, value in values.items() if value]


def _refuse_idle(flags: Flags, run: Resource | None) -> None:
    is_ray, has_cluster = bool(run and run.kind == "RayJob"), bool(run and run.at("spec.rayClusterSpec"))
    for flag, given, applies in (
        ("--raycluster", flags.raycluster, is_ray or not run),
        ("--code-source", flags.code_source, is_ray),
        ("--code-path", flags.code_path, is_ray and run is not None and UPLOAD not in run.annotations),
        ("--rayjob-name", flags.rayjob_name, has_cluster),
        ("--shutdown/--no-shutdown", flags.shutdown is not None, has_cluster),
        ("--ttl", flags.ttl is not None, has_cluster),
    ):
        if given and not applies:
            kind = (
                "an upload"
                if is_ray and flag == "--code-path"
                else "a long-lived cluster"
                if is_ray
                else "a run that is not a RayJob"
            )
            raise click.UsageError(f"{flag} does not apply to {kind}.")
    if run and flags.shutdown is False and KUEUE_QUEUE in run.labels:
        raise click.UsageError("Kueue refuses a RayJob with --no-shutdown; use --ttl.")


def is_taken(kube: Kube, run: Resource) -> bool:
    return bool(Record(kube.server, run.name).spent or kube.within(run.namespace).get(run.kind, run.name))


def unused_attempt(kube: Kube, recipe: Recipe, rendering: Rendering) -> Rendering:
    attempts = count(2)
    while rendering.source.run and is_taken(kube, rendering.source.run):
        rendering = recipe.with_(flag=f"--attempt={next(attempts)}").render()
    return rendering


def _rendered(kube: Kube | None, recipe: Recipe, flags: Flags, choices: Choices) -> Rendering:
    recipe = recipe.with_(*flags.overrides(), flag=f"--attempt={flags.attempt}" if flags.attempt else None)
    recipe, rendering = recipe.placed(kube) if kube else (recipe, recipe.render())
    run = rendering.source.run
    if run and UPLOAD in run.annotations and flags.mode == "batch" and not flags.code_source:
        recipe = recipe.with_(setting("launch.codeSource", "image"))
        run = (rendering := recipe.render()).source.run
    _refuse_idle(flags, run)
    choices.refuse_idle_flags(rendering.source)
    if run and (package := choices.package(run)):  # changed code is a new run
        recipe = recipe.with_(setting("launch.env.TAO_CODE_DIGEST", package.digest))
        rendering = recipe.render()
    return (
        unused_attempt(kube, recipe, rendering)
        if kube and choices.replace and not flags.attempt and not choices.dry_run
        else rendering
    )


def run_recipe(context: str | None, namespace: str | None, recipe: Recipe, flags: Flags, choices: Choices) -> int:
    flags.refuse_conflicts()
    try:
        kube = Kube(context, namespace)
    except Failure:
        if not choices.dry_run:
            raise
        kube, recipe = None, recipe.with_(*([setting("namespace", namespace)] if namespace else []))
    source, text, warnings = _rendered(kube, recipe, flags, choices._replace(wait=bool(flags.wait)))
    click.echo(warnings, err=True, nl=False)
    run = source.run
    if run and (flags.ttl or flags.shutdown is False):
        run["spec"] |= {
            "shutdownAfterJobFinishes": flags.shutdown is not False,
            "ttlSecondsAfterFinished": flags.ttl or 0,
        }
        text = "".join(f"---\n{json.dumps(made, indent=2)}\n" for made in source.objects).encode()
    if choices.dry_run or not kube:
        click.echo(text, nl=False)
        return 0
    is_batch = run and run.host and run.note(SUBMIT).get("runMode") == "batch"
    submitter = choices.submitter or {"batch": "exec", "interactive": "portForward"}.get(flags.mode or "")
    wait = bool(run and not is_batch) if flags.wait is None else flags.wait
    return submit(kube, source, choices._replace(wait=wait, submitter=submitter))
