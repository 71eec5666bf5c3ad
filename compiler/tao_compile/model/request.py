"""What to compile: one variant of one run, from tao.yaml or the command line."""

from typing import Literal, NamedTuple

from tao_compile.diagnostics import Span
from tao_compile.source.overrides import Override

Kind = Literal["train", "probe", "dev"]


class Named(NamedTuple):
    """A path or a name, and where it was asked for."""

    value: str
    at: Span


class Request(NamedTuple):
    at: Span
    recipe: Named | None = None
    infra: Named | None = None
    name: str | None = None
    kind: Kind = "train"
    user: str | None = None
    project: str = ""  # the folder that holds the project's own profiles/ and overlays/
    settings: tuple[Override, ...] = ()  # applied before the overlays
    overlays: tuple[Named, ...] = ()
    overrides: tuple[Override, ...] = ()  # applied after them
    raycluster: bool = False
    attempt: int = 1
    resume: Named | None = None
    swept: bool = False  # one point of a matrix
    committed: bool = False  # bound for out/, so it must work without tao-apply
    ignore: frozenset[str] = frozenset()
    crds: tuple[Named, ...] = ()
