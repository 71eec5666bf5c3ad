"""Long-lived clusters and Deployments: up, down, and the dashboard."""

import os
import webbrowser
from collections.abc import Sequence
from typing import Any

import click

from tao_apply.choices import Choices
from tao_apply.console import Wait, confirm, say
from tao_apply.errors import Failure, Unreachable
from tao_apply.identity import require_own
from tao_apply.kube import Kube
from tao_apply.observe import locate
from tao_apply.ray.transport import PortForward, head_of
from tao_apply.removal import (
    close_record,
    live_runs,
    objects_of,
    remove,
    users_of,
    warn_of_gitops,
    with_belongings,
)
from tao_apply.render import Recipe, compiled, setting
from tao_apply.resources import LONG_LIVED, LONG_LIVED_KINDS, Resource
from tao_apply.source import Source
from tao_apply.submit import submit


def _target_of(made: Resource) -> str:
    return f"{'deployments' if made.kind == 'Deployment' else 'kuberay'}.{made.role}"


def declared(kube: Kube, words: Sequence[str], targets: Sequence[str], recipe: dict[str, Any]) -> Source:
    whole = compiled(kube, Recipe.of(words, raycluster=True, **recipe).with_(setting("launch.mode", "bringup")))
    roles = {_target_of(made): made.role for made in whole.objects if made.kind in LONG_LIVED_KINDS}
    if not roles:
        raise Failure("these files declare no RayCluster or Deployment", "Give a NeMo-RL recipe and its infra file.")
    for target in targets:
        if target not in roles:
            raise click.UsageError(f"There is no target `{target}`. Choose from: {', '.join(sorted(roles))}.")
    chosen = {roles[target] + suffix for target in targets or roles for suffix in ("", "-daemon")}
    return Source([made for made in whole.objects if made.long_lived and made.role in chosen])


def is_recipe(words: Sequence[str], recipe: dict[str, Any]) -> bool:
    given = any(value for name, value in recipe.items() if name != "user")
    return given or bool(words and (os.path.isfile(words[0]) or words[0].endswith((".yaml", ".yml"))))


def up(kube: Kube, words: Sequence[str], targets: Sequence[str], choices: Choices, recipe: dict[str, Any]) -> None:
    source = declared(kube, words, targets, recipe)
    choices.refuse_idle_flags(source)
    submit(kube, source, choices)


def named(kube: Kube, name: str, anywhere: bool) -> Resource:
    made = locate(kube, name, anywhere).workload
    if not made:
        raise Failure(f"there is no {name} in namespace {kube.namespace}", "Give a name from `tao-apply cluster list`.")
    return made


def down(kube: Kube, words: Sequence[str], targets: Sequence[str], choices: Choices, recipe: dict[str, Any]) -> None:
    if is_recipe(words, recipe):
        # Every declared object, to find what an interrupted `down` has left.
        found = list(kube.live(declared(kube, words, targets, recipe).objects).values())
    elif targets or not words:
        raise click.UsageError("Give a RECIPE, with any --target, or the names of clusters.")
    else:
        found = [named(kube, name, False) for name in words]
    for made in found:
        if not made.long_lived:
            raise Failure(f"{made} is not a long-lived object from tao-compile", "For a run, use `tao-apply cancel`.")
    if not found:
        say("nothing is up")
        return
    kube = kube.within(found[0].namespace)
    objects = with_belongings(kube, found)
    runs = users_of(objects, live_runs(kube))
    require_own([*objects, *runs], choices.user, choices.force)
    warn_of_gitops(objects)
    confirm(
        f"delete, in namespace {kube.namespace}",
        [*objects, *(f"{run}, a live run that needs it" for run in runs)],
        choices.yes,
    )
    for run in runs:
        close_record(kube, run.name, "its cluster was taken down")
    objects += objects_of(kube, [run.name for run in runs])
    if choices.wait:
        remove(kube, objects, choices.timeout or 0, [run.name for run in runs])
    else:
        kube.delete(objects)
    say(f"deleted {len(objects)} objects")


def long_lived(kube: Kube) -> list[Resource]:
    return kube.visible(LONG_LIVED_KINDS, LONG_LIVED)


def dashboard(kube: Kube, name: str, port: int, browse: bool) -> None:
    made = named(kube, name, True)
    if not made.ray_cluster:
        raise Failure(f"{made} has no Ray cluster", "Give a RayCluster, or a RayJob that has started.")
    kube, is_first = kube.within(made.namespace), True
    for _ in (wait := Wait()):
        try:
            forward = PortForward(kube, head_of(kube, made.ray_cluster), port)
        except Unreachable as outage:
            if is_first or not kube.get("RayCluster", made.ray_cluster):
                raise
            wait.show(outage.message)
            continue
        try:
            port = forward.port
            if is_first:
                click.echo(f"http://127.0.0.1:{port}")
                if browse:
                    webbrowser.open(f"http://127.0.0.1:{port}")
            is_first = False
            forward.process.wait()
            say("the port-forward dropped; reconnecting")
        finally:
            forward.close()
