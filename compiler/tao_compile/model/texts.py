"""Labels, selectors and variables are text, even where YAML reads a number or a boolean."""

from tao_compile.source.config import Config
from tao_compile.values import Json, Key, key_path


def texts(config: Config, key: Key) -> dict[str, str]:
    path = key_path(key)
    return {
        str(name): value if type(value) is str else config.as_written((*path, name))
        for name, value in config.get(path, {}).items()
    }


def tolerations(config: Config, key: Key) -> list[Json]:
    return [
        toleration | {"value": config.as_written((*key_path(key), index, "value"))}
        if "value" in toleration
        else toleration
        for index, toleration in enumerate(config.get(key, ()))
    ]
