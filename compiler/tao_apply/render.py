"""Calls `tao-compile render`, as a subprocess, and fills in what only this machine knows."""

import json
import subprocess
import sys
from collections.abc import Sequence
from typing import Any, NamedTuple

import click

from tao_apply.errors import Failure
from tao_apply.identity import login, project_user
from tao_apply.kube import Kube
from tao_apply.source import Source, parse

_QUESTION = "infra.annotations.asked='tao-apply-namespace-is-${namespace}'"


def setting(key: str, value: str) -> str:
    """An override whose value stays text."""
    if "${" in value or "\\" in value:
        raise click.UsageError(f"The value for {key} may not hold `${{` or a backslash.")
    return f"infra.{key}={json.dumps(value, ensure_ascii=False)}"


class Rendering(NamedTuple):
    source: Source
    text: bytes
    warnings: bytes


class Recipe(NamedTuple):
    words: tuple[str, ...]
    flags: tuple[str, ...]

    @classmethod
    def of(cls, words: Sequence[str], **options: Any) -> "Recipe":
        options["user"] = options.get("user") or (None if project_user() else login())
        options["overlay"] = options.pop("overlays", ())
        flags = [
            f"--{name.replace('_', '-')}" + ("" if one is True else f"={one}")
            for name, value in options.items()
            for one in (value if isinstance(value, tuple) else [value])
            if one
        ]
        return cls(tuple(words), tuple(flags))

    def with_(self, *words: str, flag: str | None = None) -> "Recipe":
        return Recipe((*self.words, *words), (*self.flags, *filter(None, [flag])))

    def _call(self) -> subprocess.CompletedProcess[bytes]:
        # The compiler that was installed with this command, whatever PATH holds.
        program = [sys.executable, "-P", "-c", "from tao_compile.cli import main; main()"]
        command = [*program, "render", *self.flags, "--", *self.words]
        return subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, check=False)

    def render(self) -> Rendering:
        result = self._call()
        if result.returncode:
            click.echo(result.stderr, err=True, nl=False)
            raise Failure("the run does not compile", status=result.returncode)
        return Rendering(parse(result.stdout, "the compiled run"), result.stdout, result.stderr)

    def _names_default_namespace(self) -> bool:
        """`default` may have been written or assumed. Only one that was written can be interpolated."""
        return b"tao-apply-namespace-is-default" in self.with_(_QUESTION)._call().stdout

    def placed(self, kube: Kube) -> tuple["Recipe", Rendering]:
        """In the namespace of `--namespace`, else of the files, else of the environment."""
        if kube.namespace_from != "--namespace":
            rendering = self.render()
            if (
                rendering.source.namespace != "default"
                or kube.namespace == "default"
                or self._names_default_namespace()
            ):
                return self, rendering
        moved = self.with_(setting("namespace", kube.namespace))
        return moved, moved.render()


def compiled(kube: Kube, recipe: Recipe) -> Source:
    rendering = recipe.placed(kube)[1]
    click.echo(rendering.warnings, err=True, nl=False)
    return rendering.source
