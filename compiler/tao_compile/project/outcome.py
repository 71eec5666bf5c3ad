"""What a build is asked to do, and what became of each run."""

from collections.abc import Callable, Collection, Iterable
from typing import Literal, NamedTuple

from tao_compile.diagnostics import Diagnostic, Span

State = Literal["unchanged", "held", "new", "changed", "removed", "failed"]


class Holding(NamedTuple):
    """Something that only one run in an environment may have: an object, or a folder to write to."""

    kind: Literal["object", "folder"]
    identity: str
    environment: str  # empty for all
    at: Span
    resumed: bool = False


class Outcome(NamedTuple):
    name: str
    state: State
    diagnostics: tuple[Diagnostic, ...] = ()
    holdings: tuple[Holding, ...] = ()
    inputs: dict[str, str | None] | None = None  # each file read, with its hash
    outputs: dict[str, str | None] | None = None  # each file in out/, with the hash that it has or will have
    differing: tuple[str, ...] = ()  # the files that a build would change
    pending: dict[str, bytes] | None = None  # with `preview`, what a build would write, by path from its folder


class Result(NamedTuple):
    diagnostics: list[Diagnostic]
    states: dict[str, State]  # by run; the chart counts as one
    inputs: list[str]  # the files that were read, relative to the project
    pending: dict[str, dict[str, bytes]] | None = None  # with `preview`, the files of each stale run


Progress = Callable[[Iterable[Outcome], int], Iterable[Outcome]]


class Options(NamedTuple):
    write: bool
    only: Collection[str] = ()  # runs, or matrices; all if empty
    relaunch: Collection[str] = ()
    jobs: int | None = None
    progress: Progress = lambda outcomes, _count: outcomes
    strict: bool = False  # a warning stops the build too
    ignore: Collection[str] = ()  # rules, besides those that tao.yaml switches off
    preview: bool = False  # return the files that a build would write
