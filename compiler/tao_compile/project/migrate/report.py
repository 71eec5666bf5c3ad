"""What `import` found, for a terminal."""

import json
from collections.abc import Iterator
from typing import Any

from tao_compile.project.migrate import Imported
from tao_compile.project.migrate.view import Difference
from tao_compile.project.review.keys import changed_lines
from tao_compile.values import ABSENT


def _spelled(value: Any) -> str:
    return "(unset)" if value is ABSENT else json.dumps(value)


def _lines(difference: Difference) -> Iterator[str]:
    (made, *path), old, new = difference
    where = f"  {made}: {'.'.join(map(str, path))}".rstrip(": ")
    if type(old) is type(new) is str and "\n" in old and "\n" in new:
        yield from (f"{where}: {one.old or '(unset)'} -> {one.new or '(unset)'}" for one in changed_lines("", old, new))
    elif not path:
        yield f"{where}: a {new['kind']} is added" if old is ABSENT else f"{where}: the {old['kind']} is left out"
    else:
        yield f"{where}: {_spelled(old)} -> {_spelled(new)}"


def as_text(imported: Imported) -> str:
    in_pods = [found for found in imported.differences if {"pod", "count", "segments", "template"} & {*found.path}]
    others = [found for found in imported.differences if found not in in_pods]
    profile = f"profile {imported.infra['profile']}" if "profile" in imported.infra else "no profile"
    lines = [f"{imported.path}: {len(imported.text.splitlines())} lines, {profile}."]
    if "profile" not in imported.infra:
        lines.append("To have the run checked against your hardware, name it with `--profile`.")
    if imported.kept_because:
        lines.append(f"The pod specs stay inline, because {imported.kept_because}.")
    lines.append("Both files were compiled. " + ("The pods differ:" if in_pods else "The pods are the same."))
    lines += (line for found in in_pods for line in _lines(found))
    lines += (
        ["Besides the pods, these differ:", *(line for found in others for line in _lines(found))] if others else []
    )
    if imported.differences:
        lines.append("With `--exact`, the pod specs stay as they were written.")
    if "namespace" not in imported.infra:
        lines.append(
            "The namespace is `default`: nrl-k8s took it from your kube context. Set `namespace` to change it."
        )
    return "\n".join(lines)
