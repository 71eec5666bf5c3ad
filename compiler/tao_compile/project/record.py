"""run.json: one run's names, shape, digests and files. It is all that `build` knows of what it wrote."""

import json
import os
import posixpath
from typing import Any

from tao_compile.diagnostics import Span, refuse
from tao_compile.project.layout import OUT, RECORD
from tao_compile.values import Json

FORMAT = 1


def record_bytes(record: Json) -> bytes:
    return (json.dumps(record, indent=2) + "\n").encode()


def _stays_inside(path: Any) -> bool:
    return (
        type(path) is str and "\0" not in path and path == posixpath.normpath(path) and not path.startswith(("/", ".."))
    )


def parse_record(name: str, content: bytes) -> Json | None:
    """None for anything but a whole record of the run `name`."""
    try:
        record = json.loads(content)
    except (ValueError, RecursionError):
        return None
    if type(record) is not dict or record.get("run") != name or type(record.get("format")) is not int:
        return None
    if record["format"] > FORMAT:
        at = Span(f"{OUT}/{name}/{RECORD}")
        raise refuse("output-not-ours", at, "a newer tao-compile wrote this run", "Upgrade tao-compile.")
    files, variants = record.get("files"), record.get("variants")
    whole = (
        type(files) is dict
        and all(map(_stays_inside, files))
        and type(variants) is dict
        and all(type(variant) is dict and {"id", "inputs"} <= variant.keys() for variant in variants.values())
    )
    return record if whole else None


def read_record(root: str, name: str) -> Json | None:
    try:
        with open(os.path.join(root, OUT, name, RECORD), "rb") as file:
            return parse_record(name, file.read())
    except OSError:
        return None
