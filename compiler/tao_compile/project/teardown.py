"""Long-lived clusters, daemons and Deployments outlive the run that named them, until someone deletes them."""

import shlex
from collections.abc import Iterable, Iterator

from tao_compile.project.record import deployed
from tao_compile.values import Json

_Place = tuple[str, str, str]  # environment, namespace, and the object as kubectl names it


def _long_lived(records: Iterable[Json]) -> Iterator[_Place]:
    for record in records:
        for environment, name in deployed(record).items():
            variant = record["variants"][name]
            # In reverse start order, so that nothing is deleted from under a pod.
            yield from ((environment, variant["namespace"], made) for made in reversed(variant.get("longLived", ())))


def teardown_commands(before: Iterable[Json], after: Iterable[Json]) -> list[str]:
    """For what the records `before` had, and none `after` has."""
    kept: dict[tuple[str, str], set[str]] = {}
    for environment, namespace, made in _long_lived(after):
        kept.setdefault((namespace, made), set()).add(environment)
    gone: dict[tuple[str, str], dict[str, None]] = {}
    for environment, namespace, made in _long_lived(before):
        users = kept.get((namespace, made), set())
        if not (users & {environment, ""} or (users and not environment)):
            gone.setdefault((environment, namespace), {})[made] = None
    return [
        shlex.join(["kubectl", "delete", "--ignore-not-found", "--namespace", namespace, *objects])
        + (f"  # in {environment}" if environment else "")
        for (environment, namespace), objects in gone.items()
    ]
