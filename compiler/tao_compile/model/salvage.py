"""Works around an infra file's schema faults, so that the same pass can report what else is wrong."""

from collections.abc import Callable

from tao_compile.diagnostics import Diagnostic, Refusal, Span
from tao_compile.diagnostics.hints import meant_name
from tao_compile.model.schema import Locate
from tao_compile.source.config import Config, Layer
from tao_compile.source.document import Document
from tao_compile.values import ABSENT, Json, KeyPath, dig, put

_ROUNDS = 8


class Salvage:
    def __init__(self) -> None:
        self.faults: list[Diagnostic] = []
        self.dropped: list[KeyPath] = []  # what is missing from the repaired config, and so may mislead a rule

    def repaired(self, config: Config, check: Callable[[Json, Locate], list[Diagnostic]]) -> Config:
        """Misspelt keys get the suggested name. Anything else that is refused is left out."""
        paths: dict[Span, list[KeyPath]] = {}

        def locate(path: KeyPath, of_key: bool) -> Span:
            span = config.span(path, of_key=of_key)
            paths.setdefault(span, []).append(path)
            return span

        for attempt in range(_ROUNDS):
            paths.clear()
            if not (faults := check(config.data, locate)):
                return config
            if not attempt and not self.dropped:  # later faults may be of the repair's making
                self.faults += faults
            # From the end, so that the indices of earlier list items hold.
            for fault in reversed(faults):
                for path in paths.pop(fault.at, ()):
                    config = self._without(config, path, fault)
        raise Refusal

    def _without(self, config: Config, path: KeyPath, fault: Diagnostic) -> Config:
        value = dig(config.data, path, ABSENT)
        if value is ABSENT or not path:
            return config
        data = put(config.data, path, ABSENT)
        meant = (*path[:-1], name) if fault.rule == "unknown-key" and (name := meant_name(fault.fix)) else None
        if meant is None or dig(data, meant) is not None:
            self.dropped.append(path)
            return config.with_data(data)
        return Config(put(data, meant, value), (*config.layers, *_renamed(config, path, meant)), config.origin)


def _renamed(config: Config, path: KeyPath, meant: KeyPath) -> list[Layer]:
    """Layers that give the places of what is under the misspelt key, under its right name."""
    layers = []
    for layer in config.layers:
        if (value := dig(layer.data, path, ABSENT)) is ABSENT:
            continue
        key_span = layer.span(dig(layer.data, path[:-1]), path[-1])
        layers.append(Layer(put({}, meant, value), key_span))
        if isinstance(layer.source, Document) and isinstance(value, dict | list):
            layers.append(Layer(value, layer.source, below=meant))
    return layers
