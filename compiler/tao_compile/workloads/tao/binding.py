"""Puts the paths of a run's inputs and outputs into its spec or, in args mode, its arguments."""

import posixpath
import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from tao_compile.diagnostics import Span, refuse
from tao_compile.model.action import Action
from tao_compile.plan import Output
from tao_compile.source.config import Config
from tao_compile.values import ABSENT, put
from tao_compile.workloads.common import filled
from tao_compile.workloads.tao.arguments import flag_values
from tao_compile.workloads.tao.layout import S3, Layout
from tao_compile.workloads.tao.spec import as_tao_reads, with_counts, with_placeholders, with_value

_UNSET = re.compile(r"|\?\?\?|<\w+>")
_FILE_NAMES = {"onnx": "model.onnx", "engine": "model.engine"}


class Bound(NamedTuple):
    spec: Config
    args: list[str]
    outputs: list[Output]  # all are listed, so that a rule can see whether they last
    folders: list[str]  # those that the compiler chose, and so must make


def _is_unset(value: Any) -> bool:
    return value is None or (type(value) is str and bool(_UNSET.fullmatch(value)))


def _own_place(layout: Layout, key: str, is_folder: bool, value: Any, at: Span) -> str | None:
    """Below the results, for an output that is unset or relative. None for one that stays as written."""
    text = "" if _is_unset(value) else value
    if type(text) is not str or text.startswith("$"):
        return None
    if "://" in text and not (key == "results_dir" and text.startswith(S3) and layout.upload_to):
        fix = "Leave it unset, and set `storage.bucket`, or the spec's own `results_dir` to `s3://bucket/prefix`."
        raise refuse("storage-tier", at, f"`{key}` is an output, and cannot be written to this address", fix)
    if key == "results_dir":
        return layout.results if not text.startswith("/") or posixpath.normpath(text) == layout.asked else None
    if text.startswith("/"):
        return None
    if is_folder:
        return f"{layout.results}/{key}"
    last = key.rpartition(".")[2]
    default = next((name for word, name in _FILE_NAMES.items() if word in last), last)
    return f"{layout.results}/{key}/{posixpath.basename(text) or default}"


def _placed(bound: Bound, layout: Layout, key: str, is_folder: bool, value: Any, at: Span) -> str | None:
    """The output's new path, if it gets one. Adds it to the lists in `bound`."""
    path = _own_place(layout, key, is_folder, value, at)
    if path:
        bound.folders.append(path if is_folder else posixpath.dirname(path))
    if type(final := path or value) is str and not final.startswith("$"):
        bound.outputs.append(Output(posixpath.normpath(final), at, "results"))
    return path


def _in_spec(action: Action, layout: Layout, values: Mapping[str, str]) -> Bound:
    spec = with_counts(with_placeholders(action.spec, values), action)
    for entry, path in layout.paths:
        if path:
            spec = with_value(spec, entry.key, path)
        elif spec.get(entry.key) == entry.uri:
            spec = spec.with_data(put(spec.data, entry.key, ABSENT))
    keys = ({"results_dir": True} if "results_dir" in spec.data and not action.request else {}) | action.outputs
    if not _is_unset(spec.get((action.subtask, "results_dir"))):
        keys.setdefault(f"{action.subtask}.results_dir", True)
    bound = Bound(spec, [], [], [])
    for key, is_folder in keys.items():
        value = as_tao_reads(spec, key) if key.endswith("results_dir") else spec.get(key)
        if (path := _placed(bound, layout, key, is_folder, value, spec.span(key))) and path != value:
            spec = with_value(spec, key, path)
    return bound._replace(spec=spec)


def _in_args(action: Action, layout: Layout, values: Mapping[str, str]) -> Bound:
    """A path replaces its URI, and the value of the flag that is named after its key."""
    args = [filled(word, values) for word in action.args or ()]
    left_out = set()
    for entry, path in layout.paths:
        places = flag_values(args, ".".join(map(str, entry.key))) + [
            (index, word.removesuffix(entry.uri))
            for index, word in enumerate(args)
            if entry.uri in (word, word.partition("=")[2])
        ]
        for index, prefix in places:
            if path:
                args[index] = prefix + path
            elif args[index] == prefix + entry.uri:
                follows_flag = not prefix and index and args[index - 1].startswith("-") and "=" not in args[index - 1]
                left_out |= {index, index - 1} if follows_flag else {index}
    bound = Bound(action.spec, [], [], [])
    for key, is_folder in action.outputs.items():
        for index, prefix in flag_values(args, key):
            at = action.settings.span(("args", index))
            if path := _placed(bound, layout, key, is_folder, args[index].removeprefix(prefix), at):
                args[index] = prefix + path
    outputs = bound.outputs or [Output(layout.results, action.settings.span("declared_outputs"), "results")]
    return bound._replace(args=[word for index, word in enumerate(args) if index not in left_out], outputs=outputs)


def bind(action: Action, layout: Layout, values: Mapping[str, str]) -> Bound:
    """`values` are those of the three placeholders."""
    return (_in_spec if action.args is None else _in_args)(action, layout, values)
