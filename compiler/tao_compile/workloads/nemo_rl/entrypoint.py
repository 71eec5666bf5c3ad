"""Finds the recipe in a user's entrypoint, points it at the mounted one, and reads the overrides beside it."""

import posixpath
from collections.abc import Iterator

from tao_compile.diagnostics import Diagnostic, Refusal, Span, error, warning
from tao_compile.model.inputs import Inputs
from tao_compile.plan import Entrypoint
from tao_compile.source.overrides import KEY_PREFIX, Override, parse_override
from tao_compile.source.shell import UNKNOWN, Command, Word, read_script
from tao_compile.values import Deferred
from tao_compile.workloads.common import as_script

KEY = "launch.entrypoint"
PLACEHOLDER = "{config_path}"
_STAND_IN = "_config_path_"  # as long as the placeholder, and one plain word to the shell grammar
_OURS = (_STAND_IN, "$TAO_CONFIG_PATH", "${TAO_CONFIG_PATH}")
_STAGED_NAME = "nrl_k8s_run.yaml"


def _config_words(command: Command) -> Iterator[tuple[Word, str]]:
    """Each word that holds a `--config` value, with the value."""
    for before, word in zip(command.words, command.words[1:], strict=False):
        if before.value == "--config":
            yield word, word.value
        elif word.value.startswith("--config="):
            yield word, word.value.removeprefix("--config=")


def _program(command: Command) -> str:
    script = next((word for word in command.words if word.value.endswith(".py")), command.words[0])
    return posixpath.basename(script.value)


def _names_recipe(value: str, recipe: str) -> bool:
    if UNKNOWN in value:  # `$REPO/configs/grpo.yaml`: only the whole parts after the variable are known
        value = value.rpartition(UNKNOWN)[2].partition("/")[2]
    first, second = (
        [part for part in posixpath.normpath(path).split("/") if part not in ("", "..")] for path in (value, recipe)
    )
    shared = min(len(first), len(second))
    return first[-1:] == [_STAGED_NAME] or (shared > 0 and first[-shared:] == second[-shared:])


def _place(inputs: Inputs, word: Word) -> Span:
    # Interpolation may have changed the rest of the word.
    whole = inputs.infra.span_within(KEY, word.row, word.source)
    start = word.source.partition("=")[0].partition("$")[0]
    return whole if whole != inputs.infra.span(KEY) or not start else inputs.infra.span_within(KEY, word.row, start)


def _overrides(inputs: Inputs, command: Command, problems: list[Diagnostic]) -> tuple[list[Override], bool]:
    words = command.words
    start = next((index for index, word in enumerate(words) if word.value.endswith(".py")), None)
    if start is None:
        start = next(
            index for index, word in enumerate(words) if word.value.startswith("--config") or _STAND_IN in word.value
        )
    overrides, opaque = [], False
    for before, word in zip(words[start:], words[start + 1 :], strict=False):
        if word.value.startswith("-") or before.value == "--config":
            continue
        at, key = _place(inputs, word), KEY_PREFIX.match(word.value)
        try:
            if word.known and ("=" in word.value or word.value.startswith("~")):
                overrides.append(parse_override(word.value, at))
            elif key and not word.known:
                overrides.append(parse_override(f"{key[0]}x", at)._replace(value=Deferred(word.source), text=None))
            else:
                opaque = opaque or not word.known
        except Refusal as refusal:
            problems += refusal.diagnostics
    return overrides, opaque


def read_entrypoint(inputs: Inputs) -> tuple[Entrypoint, str | None, list[Diagnostic]]:
    """Also gives the script with `{config_path}` wherever it named the recipe, and what is wrong with it."""
    written = inputs.infra.get(KEY)
    if written is None:
        return Entrypoint(None), None, []
    text = as_script(written)
    script = read_script(text.replace(f"${PLACEHOLDER}", "${CONFIG_PATH}").replace(PLACEHOLDER, _STAND_IN))
    recipe = inputs.request.recipe
    assert recipe
    source = text.encode()
    ours: list[Command] = []
    others: list[tuple[Command, Diagnostic]] = []
    for command in reversed(script.commands):  # from the end, so that offsets stay valid
        for word, value in reversed(list(_config_words(command))):
            if any(name in word.source for name in _OURS):
                ours.append(command)
            elif _names_recipe(value, recipe.value):
                pointed = ("--config=" if word.value != value else "") + PLACEHOLDER
                source = source[: word.start] + pointed.encode() + source[word.end :]
                ours.append(command)
            elif value.endswith((".yaml", ".yml")) and UNKNOWN not in posixpath.basename(value):
                message = f"the entrypoint runs `{posixpath.basename(value)}`, which is not this run's recipe"
                fix = f"Write `--config {PLACEHOLDER}`, or make that file the run's recipe."
                shown = inputs.recipe.origin.saying("the run's recipe")
                others.append((command, error("entrypoint-other-config", _place(inputs, word), message, fix, shown)))
    # Another program, such as a judge's server or a checkpoint converter, may have a config of its own.
    problems = [found for command, found in others if not ours or _program(command) in map(_program, ours)]
    if not ours and not problems and not any(name in script.text for name in _OURS):
        message = "the entrypoint is not given the recipe, so what was reviewed may not be what runs"
        problems.append(
            warning("entrypoint-ignores-recipe", inputs.infra.span(KEY), message, f"Pass `--config {PLACEHOLDER}`.")
        )
    if not ours:
        return Entrypoint(script, opaque=not problems), source.decode(), problems
    overrides, opaque = _overrides(inputs, ours[0], problems)
    # Another command may override other keys of the same file.
    return Entrypoint(script, ours[0], tuple(overrides), opaque or len(ours) > 1), source.decode(), problems
