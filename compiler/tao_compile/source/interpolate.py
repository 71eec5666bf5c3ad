"""Resolves `${...}` over plain dicts. The syntax is left to OmegaConf's grammar."""

from collections.abc import Callable, Collection
from typing import Any

from tao_compile import limits
from tao_compile.diagnostics import Diagnostic, Refusal, error
from tao_compile.diagnostics.hints import nearest
from tao_compile.source.config import Config, config_of
from tao_compile.source.document import Document
from tao_compile.source.expression import InPod, Unresolvable, evaluate
from tao_compile.values import ABSENT, MISSING, Deferred, Json, KeyPath, dig, dotted, key_path, leaves, overlap, slot

_SECTIONS_KEPT = 20_000
# Runs share most sections with their parents. Each is kept beside its answer, so that its id cannot be reused.
_scanned: dict[int, tuple[Any, list[Any]]] = {}


def _keys_to_resolve(section: Any) -> list[Any]:
    """The keys of a map or list at or below which there is an interpolation."""
    if known := _scanned.get(id(section)):
        return known[1]
    keys = [
        key
        for key, child in (section.items() if type(section) is dict else enumerate(section))
        if (
            "${" in child
            if (kind := type(child)) is str
            else (kind is dict or kind is list) and _keys_to_resolve(child)
        )
    ]
    if len(_scanned) > _SECTIONS_KEPT:
        _scanned.clear()
    _scanned[id(section)] = (section, keys)
    return keys


class Resolver:
    """`late` are keys that the pod will override: whatever depends on one stays an interpolation, for the pod."""

    def __init__(self, config: Config, user: str | None, *, late: Collection[KeyPath] = (), pod: bool = True) -> None:
        self.config = config
        self.user = user
        self.late = late
        self.pod = pod
        self.problems: list[Diagnostic] = []
        self._done: dict[KeyPath, Any] = {}
        self._open: list[KeyPath] = []
        self._copied = 0

    def value(self, key: str) -> Any:
        """One resolved value, or None. Faults are left for `resolve` to report."""
        return self._node(dig(self.config.data, key), key_path(key))

    def resolve(self) -> Config:
        data: Json = self._node(self.config.data, ())
        if self.problems:
            raise Refusal(*self.problems)
        return self.config.with_data(data)

    def _node(self, node: Any, path: KeyPath) -> Any:
        kind = type(node)
        if kind is str:
            return self._text(node, path) if "${" in node else node
        if kind is not dict and kind is not list:
            return node
        if not (keys := _keys_to_resolve(node)):
            return node
        copy = node.copy()
        for key in keys:
            copy[key] = self._node(node[key], (*path, key))
        return copy

    def _text(self, text: str, path: KeyPath) -> Any:
        if path in self._done:
            return self._done[path]
        if self.late and any(overlap(path, late) for late in self.late):
            return Deferred(text)
        if path in self._open:
            cycle = " -> ".join(map(dotted, [*self._open[self._open.index(path) :], path]))
            raise Unresolvable(f"interpolations form a cycle: {cycle}", "Give one of these keys a plain value.")
        if len(self._open) > limits.NESTING:
            message = f"interpolations are chained past the limit of {limits.NESTING}"
            raise Unresolvable(message, "Refer to the final value directly.", rule="input-limit")
        self._open.append(path)
        try:
            value = evaluate(text, self._lookup_from(path), self.user)
        except InPod as deferral:
            value = Deferred(text)
            if not self.pod and deferral.resolver:
                message = f"`${{{deferral.resolver}:...}}` cannot be used here: output may depend on files only"
                fix = "Write the value, or use `${user:}`. For a secret, use `launch.secretEnv`."
                self._report(Unresolvable(message, fix), text, path)
        except Unresolvable as problem:
            value = Deferred(text)  # so that what depends on it reports nothing more
            self._report(problem, text, path)
        finally:
            self._open.pop()
        self._done[path] = value
        return value

    def _report(self, problem: Unresolvable, text: str, path: KeyPath) -> None:
        at = problem.at or self.config.span(path)
        if problem.needle and problem.needle in text:
            at = self.config.span_within(path, text.partition(problem.needle)[0].count("\n"), problem.needle)
        self.problems.append(error(problem.rule, at, problem.message, problem.fix))

    def _lookup_from(self, origin: KeyPath) -> Callable[[str], Any]:
        def lookup(key: str) -> Any:
            name = key.lstrip(".")
            dots = len(key) - len(name)
            if dots > len(origin):
                raise self._absent(key, None, key)
            wanted = (*origin[: len(origin) - dots], *key_path(name)) if dots else key_path(name)
            if self.late and any(overlap(wanted, late) for late in self.late):
                raise InPod
            return self._reach(wanted, key)

        return lookup

    def _reach(self, wanted: KeyPath, key: str) -> Any:
        node: Any = self.config.data
        path: KeyPath = ()
        resolved = False
        for part in wanted:
            if type(node) is Deferred:
                break
            if node is None:
                message = f"`{dotted(path)}` is null, but other values refer to keys within it"
                fix = "Remove this key, which replaces the whole section; or check the indentation below it."
                raise Unresolvable(message, fix, at=self.config.span(path))
            if (found := slot(node, part)) is ABSENT:
                raise self._absent(key, node, part)
            node, path = node[found], (*path, found)
            if not resolved and type(node) is str and "${" in node:
                node, resolved = self._text(node, path), True
        if type(node) is dict or type(node) is list:
            node = node if resolved else self._node(node, path)
            self._admit_copy(node)
        elif type(node) is Deferred:
            raise InPod
        elif node == MISSING:
            raise Unresolvable(f"`${{{key}}}` refers to a value that is still `???`", f"Set `{dotted(path)}`.")
        return node

    def _admit_copy(self, section: Any) -> None:
        for path, leaf in leaves(section):
            self._copied += 1
            if self._copied > limits.VALUES or len(path) > limits.NESTING:
                message = f"interpolation expands past the limit of {limits.VALUES:,} values or {limits.NESTING} levels"
                raise Refusal(error("input-limit", self.config.span(self._open[-1]), message, "Copy fewer sections."))
            if type(leaf) is Deferred:
                raise InPod  # its text may hold relative references, which would not survive a move

    @staticmethod
    def _absent(key: str, container: Any, part: Any) -> Unresolvable:
        escape = f"If it is meant for the shell, escape it: `\\${{{key}}}`."
        close = None if key.isupper() else nearest(part, container if type(container) is dict else ())
        define = "Define it under a name without `_`, which is for anchors." if key[:1] == "_" else f"Define `{key}`."
        return Unresolvable(
            f"`${{{key}}}` names no key",
            f"Did you mean `{close}`? {escape}" if close else f"{define} {escape}",
            needle=f"${{{key}}}",
            rule="unescaped-variable" if key.isupper() else "interpolation",
        )


def resolve_recipe(recipe: Config, user: str | None) -> Config:
    """Resolves as NeMo-RL does, which evaluates a child file's top-level interpolations against that file alone."""
    for layer in recipe.layers:
        if isinstance(layer.source, Document) and layer.data is layer.source.data and "defaults" in layer.data:
            for key, value in layer.data.items():
                if type(value) is str and "${" in value:
                    alone = Resolver(config_of(layer.source), user)
                    alone.value(key)
                    if alone.problems and alone.problems[0].rule == "interpolation":
                        message = f"`{key}` needs a parent file, but NeMo-RL resolves top-level values before it merges"
                        fix = "Move it into a section, or define what it refers to in this file."
                        raise Refusal(error("interpolation", layer.span(layer.data, key), message, fix))
    return Resolver(recipe, user).resolve()
