"""Reads a compiled run from a Kustomize folder, a Helm values file, a YAML file or stdin."""

import re
import sys
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from tao_apply.errors import Failure
from tao_apply.kube import Kube
from tao_apply.redaction import hide
from tao_apply.resources import RECORD, WAVE, Resource, dig

_FIX = "Give a folder or values file under out/, or the output of `tao-compile render`."


class _Loader(yaml.CSafeLoader):
    """JSON has no dates, and `=` is text to Kubernetes."""


for _tag in ("timestamp", "value"):
    _Loader.add_constructor(f"tag:yaml.org,2002:{_tag}", lambda _, node: node.value)


class Source(NamedTuple):
    objects: list[Resource]
    origin: Path | None = None

    @property
    def namespace(self) -> str:
        return self.objects[0].namespace

    @property
    def run(self) -> Resource | None:
        """The object whose end is the run's."""
        return next((made for made in self.objects if made.is_run), None)

    def waves(self) -> list[list[Resource]]:
        """An object that the compiler did not write, such as a Secret, goes first."""
        waves: dict[float, list[Resource]] = {}
        for made in self.objects:
            waves.setdefault(float(made.annotations.get(WAVE, "-inf")), []).append(made)
        return [waves[number] for number in sorted(waves)]


def _documents(text: bytes, name: str) -> list[Any]:
    try:
        documents = [document for document in yaml.load_all(text, _Loader) if document is not None]
    except (yaml.YAMLError, ValueError) as error:
        mark = getattr(error, "problem_mark", None)  # not the error's text, which may quote a secret
        raise Failure(f"{name}{f':{mark.line + 1}:{mark.column + 1}' if mark else ''}: not valid YAML", _FIX) from None
    found: list[Any] = []
    for document in documents:
        if isinstance(dig(document, "objects"), dict):
            found += filter(None, document["objects"].values())
        elif dig(document, "kind") == "List" and isinstance(document.get("items"), list):
            found += document["items"]
        else:
            found.append(document)
    return found


def _is_object(document: Any) -> bool:
    marks = [dig(document, f"metadata.{part}", {}) for part in ("labels", "annotations")]
    return (
        all(isinstance(dig(document, path), str) for path in ("apiVersion", "kind", "metadata.name"))
        and all(isinstance(one, dict) and all(isinstance(value, str) for value in one.values()) for one in marks)
        and isinstance(dig(document, "spec", {}), dict)
        and bool(re.fullmatch(r"-?\d+", marks[1].get(WAVE, "0")))
    )


def parse(text: bytes, name: str) -> Source:
    documents = _documents(text, name)
    for number, document in enumerate(documents, 1):
        if not _is_object(document):
            raise Failure(f"{name}: document {number} is not a well-formed Kubernetes object", _FIX)
    objects = list(map(Resource, documents))
    compiled = [made for made in objects if WAVE in made.annotations]
    if not compiled:
        raise Failure(f"{name} holds no objects from tao-compile", _FIX)
    runs = [made for made in objects if made.is_run]
    namespaces = {made.namespace for made in objects} - {""}
    if len(runs) > 1 or len(namespaces) != 1:
        raise Failure(f"{name} holds {len(runs)} runs in {len(namespaces)} namespaces", "Give one compiled run.")
    for run in runs:
        facts = run.note(RECORD)
        if (
            not re.fullmatch(r"[a-z0-9][-a-z0-9.]*", run.name)
            or not dig(facts, "network_arch")
            or not facts.get("action")
        ):
            raise Failure(f"{name}: the name or the {RECORD} annotation of {run} was edited", "Compile it again.")
    for made in objects:
        made["metadata"]["namespace"] = next(iter(namespaces))
        for part in ("data", "stringData") if made.kind == "Secret" else ():
            if isinstance(values := made.get(part), dict):  # the server quotes a value that it refuses
                hide(*map(str, values.values()))
    return Source(objects)


def _variant(folder: Path) -> Path:
    """A run's folder stands for its only variant."""
    found = [path.parent for path in sorted(folder.glob("base/kustomization.yaml"))]
    found += [path.parent for path in sorted(folder.glob("overlays/*/kustomization.yaml"))]
    found = found or sorted(folder.glob("helm/values*.yaml")) or sorted(folder.glob("values*.yaml"))
    if len(found) != 1:
        fix = f"Choose one of: {', '.join(map(str, found))}." if found else _FIX
        raise Failure(f"{folder} holds {len(found) or 'no'} compiled variants", fix)
    return found[0]


def load(kube: Kube, name: str) -> Source:
    if name == "-":
        return parse(sys.stdin.buffer.read(), "stdin")
    path = Path(name)
    if path.name == "kustomization.yaml":
        path = path.parent
    if path.is_dir() and not any(path.glob("[Kk]ustomization*")):
        path = _variant(path)
    text = kube.run("kustomize", str(path.resolve())) if path.is_dir() else path.read_bytes()
    return parse(text, str(path))._replace(origin=path.resolve())
