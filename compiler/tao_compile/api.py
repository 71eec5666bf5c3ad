"""The Python API: compile one run, and get its objects and diagnostics. docs/api.md describes it."""

import os
from collections.abc import Sequence
from typing import Any, NamedTuple

from tao_compile.diagnostics import Diagnostic, Span, has_errors
from tao_compile.diagnostics.credentials import masked
from tao_compile.emit.stream import yaml_stream
from tao_compile.project.single import Arguments, compile_single

__all__ = ["Compilation", "Diagnostic", "Span", "compile_run"]
_Path = str | os.PathLike[str]


class Compilation(NamedTuple):
    objects: list[dict[str, Any]]  # in start order; empty if there is an error
    diagnostics: list[Diagnostic]

    @property
    def ok(self) -> bool:
        return not has_errors(self.diagnostics)

    def yaml(self) -> str:
        """What `tao-compile render` prints."""
        return yaml_stream({str(index): made for index, made in enumerate(self.objects)})


def compile_run(
    recipe: _Path,
    infra: _Path | None = None,
    *,
    overrides: Sequence[str] = (),
    profile: str | None = None,
    overlays: Sequence[str] = (),
    user: str | None = None,
    name: str | None = None,
    raycluster: bool = False,
    ignore: Sequence[str] = (),
    folder: _Path = ".",
) -> Compilation:
    """As `tao-compile render` would, if run in `folder`. Bad input gives diagnostics, never an exception."""
    infra_path = None if infra is None else os.fspath(infra)
    arguments = Arguments(os.fspath(recipe), overrides, infra_path, profile, overlays, user, name, raycluster, ignore)
    compiled = compile_single(arguments, folder)
    return Compilation(list(compiled.objects.values()), [*map(masked, compiled.diagnostics)])
