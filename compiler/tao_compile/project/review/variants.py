"""What differs between two versions of one variant."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import yaml

from tao_compile.emit.gitops.argocd import cluster_of
from tao_compile.project.layout import BASE, variant_folder, variant_values
from tao_compile.project.review.keys import Change, changed_lines, changed_recipe, changed_values, load_yaml
from tao_compile.project.review.snapshots import Snapshot
from tao_compile.values import Json, dig, present

_MOUNTED = re.compile(r"(recipe|spec[^/]*)\.(yaml|json|toml)|entrypoint\.sh|launch\.sh")
_CONFIG_MAP = re.compile(r"\n  configmap:\n((?:   .*\n|\n)*)")
_FACTS = ("image", "queue", "profile", "namespace", "user", "attempt", "resume", "checkpoint")
_SHOWN_OTHERWISE = ("image", "scheduler.queue", "profile", "namespace", "launch.entrypoint")


class Version(NamedTuple):
    record: Json
    variant: str
    environment: str = ""

    @property
    def summary(self) -> Json:
        found: Json = self.record["variants"][self.variant]
        return found

    @property
    def cluster(self) -> str:
        return cluster_of(self.record, self.environment)

    @property
    def delivery(self) -> Json:
        """What tao.yaml says of the GitOps tool. The destination is shown as the cluster."""
        if type(settings := self.record.get("gitopsInputs")) is not dict:
            return {}
        options = {key: value for key, value in settings.get("argocd", {}).items() if key != "destinations"}
        return present(**settings | {"argocd": options})

    def paths(self) -> dict[str, str]:
        """Where out/ has each mounted file; or, under an empty name, the values that hold them all."""
        run = self.record["run"]
        if "kustomize" not in self.record["formats"]:
            return {"": f"{run}/{variant_values(self.variant)}"}
        return {
            name: f"{run}/{path}"
            for folder in (f"{BASE}/files/", f"{variant_folder(self.variant)}/files/")
            for path in self.record["files"]
            if path.startswith(folder) and _MOUNTED.fullmatch(name := path[len(folder) :])
        }


def shape_of(summary: Json) -> str:
    """Such as `8 x 4 GPUs`: pods, and the GPUs in each."""
    pods: dict[int, int] = {}
    for group in summary.get("groups", ()):
        pods[group["gpus"]] = pods.get(group["gpus"], 0) + group["pods"]
    sizes = [f"{count} x {gpus}" for gpus, count in pods.items() if gpus]
    return f"{' + '.join(sizes)} GPUs" if sizes else "no GPUs"


def _in_values(values: str) -> dict[str, str]:
    from base64 import b64decode

    try:
        config = load_yaml(match[1]) if (match := _CONFIG_MAP.search(values)) else {}
        binary = {
            name: b64decode(text).decode(errors="replace") for name, text in dig(config, "binaryData", {}).items()
        }
    except (yaml.YAMLError, ValueError):
        return {}
    return {name: text for name, text in (dig(config, "data", {}) | binary).items() if _MOUNTED.fullmatch(name)}


def _mounted(snapshot: Snapshot, versions: Sequence[Version]) -> Iterator[dict[str, str]]:
    paths = [version.paths() for version in versions]
    contents = snapshot.read([path for named in paths for path in named.values()])
    for named in paths:
        texts = {name: contents[path].decode(errors="replace") for name, path in named.items() if path in contents}
        yield _in_values(texts[""]) if "" in texts else texts


def _facts(version: Version) -> Json:
    summary = version.summary
    facts = {key: summary.get(key) for key in _FACTS}
    return present(variant=version.variant, shape=shape_of(summary), cluster=version.cluster, **facts)


def _changes(old: Version, new: Version, files: tuple[dict[str, str], dict[str, str]]) -> list[Change]:
    def unnamed(text: str) -> str:
        return text.replace(old.summary["id"], "<id>").replace(new.summary["id"], "<id>")

    def both(*starts: str) -> tuple[str, str, str]:
        """A file's name, and its text before and after."""
        names = [next((name for name in side if name.startswith(starts)), "") for side in files]
        return names[1] or names[0], unnamed(files[0].get(names[0], "")), unnamed(files[1].get(names[1], ""))

    changes = [*changed_values("run", _facts(old), _facts(new)), *changed_recipe(*both("recipe", "spec"))]
    if old.summary["infra"] != new.summary["infra"]:
        infra = changed_values("infra", old.summary["infra"], new.summary["infra"])
        changes += (change for change in infra if change.key not in _SHOWN_OTHERWISE)
    if old.summary.get("profile") == new.summary.get("profile"):
        changes += changed_values("profile", old.summary.get("hardware", {}), new.summary.get("hardware", {}))
    changes += changed_lines(*both("entrypoint.sh"))
    # The launcher follows from the settings above, so it is only shown where they explain nothing.
    changes = changes or changed_lines(*both("launch.sh"))
    return [*changes, *changed_values("project", old.delivery, new.delivery)]


def changes_of(before: Snapshot, after: Snapshot, pairs: Sequence[tuple[Version, Version]]) -> Iterator[list[Change]]:
    """For each pair. All files of a side are read at once, so that Git is called once."""
    sides = _mounted(before, [old for old, _ in pairs]), _mounted(after, [new for _, new in pairs])
    return (_changes(*pair, files=(old, new)) for pair, old, new in zip(pairs, *sides, strict=True))
