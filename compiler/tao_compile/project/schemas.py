"""The input schemas, for `schema` and for editors."""

import os

from tao_compile.bundled import bundled

EDITOR_FOLDER = ".schemas"


def schema_files() -> dict[str, str]:
    files, folder = {}, bundled("schemas")
    for name in sorted(name for name in os.listdir(folder) if name.endswith(".json")):
        with open(os.path.join(folder, name), encoding="utf-8") as file:
            files[name] = file.read()
    return files
