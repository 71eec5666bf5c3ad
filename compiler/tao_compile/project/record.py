"""run.json: one run's names, shape, digests and files. It is all that `build` knows of what it wrote."""

import json
import os
import posixpath
from hashlib import sha256
from typing import Any

from tao_compile.diagnostics import Span, refuse
from tao_compile.project.layout import BASE, OUT, RECORD, gitops_path
from tao_compile.values import Json

FORMAT = 1
RELAUNCHED = "relaunched"  # set by `build --relaunch`, so that the hook knows that a restart is meant
DEPLOYMENT_KEYS = ("deploy", "gitopsInputs", "gitops")
_VARIANT_FIELDS = {"id": str, "inputs": str, "namespace": str, "gpus": int, "stages": list, "infra": dict}


def digests_of(files: dict[str, bytes]) -> dict[str, str]:
    return {path: sha256(files[path]).hexdigest() for path in sorted(files)}


def sealed(record: Json) -> Json:
    """With a digest of itself, which tells an edited record from one that another compiler wrote."""
    fields = {key: value for key, value in record.items() if key != "seal"}
    return fields | {"seal": sha256(json.dumps(fields).encode()).hexdigest()[:16]}


def deployed(record: Json) -> dict[str, str]:
    """Each environment's variant. Without `deploy` it is the base, under an empty name that stands for any."""
    variants: dict[str, str] = record.get("deploy", {"": BASE})
    return variants


def restarted(old: Json, new: Json) -> str | None:
    """The id of a variant that would get another, although its inputs stand. One that runs nowhere does not count."""
    running = set(deployed(old).values()) & set(deployed(new).values()) if "deploy" in old else old["variants"]
    for name, variant in new["variants"].items():
        before = old["variants"][name] if name in running else {}
        if before.get("inputs") == variant["inputs"] and before["id"] != variant["id"]:
            return str(before["id"])
    return None


def listed_files(record: Json) -> dict[str, str | None]:
    """A run's files, relative to the project, with their hashes."""
    own = {f"{OUT}/{record['run']}/{path}": digest for path, digest in record["files"].items()}
    return own | {f"{OUT}/{path}": digest for path, digest in record.get("gitops", {}).items()}


def record_bytes(record: Json) -> bytes:
    return (json.dumps(record, indent=2) + "\n").encode()


def _stays_inside(path: Any) -> bool:
    return (
        type(path) is str and "\0" not in path and path == posixpath.normpath(path) and not path.startswith(("/", ".."))
    )


def _is_whole(record: Json) -> bool:
    files, variants, gitops = record.get("files"), record.get("variants"), record.get("gitops", {})
    return (
        type(files) is dict
        and type(gitops) is dict
        and all(map(_stays_inside, (*files, *gitops)))
        and all(path == gitops_path(posixpath.basename(posixpath.dirname(path)), record["run"]) for path in gitops)
        and type(record.get("formats")) is list
        and type(variants) is dict
        and all(
            type(variant) is dict and all(type(variant.get(key)) is kind for key, kind in _VARIANT_FIELDS.items())
            for variant in variants.values()
        )
        and type(deployed(record)) is dict
        and all(type(name) is str and name in variants for name in deployed(record).values())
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
    return record if _is_whole(record) else None


def read_record(root: str, name: str) -> Json | None:
    try:
        with open(os.path.join(root, OUT, name, RECORD), "rb") as file:
            return parse_record(name, file.read())
    except OSError:
        return None
