"""A Kustomize base, and overlays that are the base plus JSON patches."""

from collections.abc import Iterable
from functools import cache

from tao_compile.emit.json_patch import json_patch
from tao_compile.objects.base import Objects
from tao_compile.objects.config_map import files_of
from tao_compile.source.dump import to_yaml
from tao_compile.values import Json, present

Tree = dict[str, bytes]
HEADER = "# Written by tao-compile. Change the inputs and build again; edits here are lost.\n"
_KIND = {"apiVersion": "kustomize.config.k8s.io/v1beta1", "kind": "Kustomization"}
_RAY_GROUPS = ("headGroupSpec", "workerGroupSpecs[]")
_TEMPLATES = {
    "RayJob": [f"spec/rayClusterSpec/{group}/template" for group in _RAY_GROUPS],
    "RayCluster": [f"spec/{group}/template" for group in _RAY_GROUPS],
    "JobSet": ["spec/replicatedJobs[]/template/spec/template"],
}


def yaml_file(data: object) -> bytes:
    return (HEADER + to_yaml(data)).encode()


@cache
def _transformer_config(kinds: tuple[str, ...]) -> bytes:
    """Kustomize does not know where these kinds keep their pods, so a user's labels and annotations would miss them."""

    def specs(field: str) -> list[Json]:
        # Every pod template has the field already. `create` would invent a cluster in a RayJob that only selects one.
        return [{"kind": kind, "path": f"{path}/metadata/{field}"} for kind in kinds for path in _TEMPLATES[kind]]

    labels = specs("labels")
    return yaml_file({"templateLabels": labels, "commonLabels": labels, "commonAnnotations": specs("annotations")})


def _add_transformers(objects: Iterable[Json], tree: Tree) -> list[str]:
    used = {made["kind"] for made in objects}
    if not (kinds := tuple(kind for kind in _TEMPLATES if kind in used)):
        return []
    tree["transformers.yaml"] = _transformer_config(kinds)
    return ["transformers.yaml"]


def _is_generated(made: Json) -> bool:
    return made["kind"] == "ConfigMap" and "binaryData" not in made


def _plain_files(key: str, config: Json) -> Tree:
    folder = f"files/{key.removesuffix('configmap').rstrip('-')}".rstrip("/")
    return {f"{folder}/{name}": content for name, content in files_of(config).items()}


def _generator(config: Json, files: Tree) -> Json:
    metadata = config["metadata"]
    options = {
        "disableNameSuffixHash": True,
        "immutable": True,
        "labels": metadata["labels"],
        "annotations": metadata["annotations"],
    }
    return {"name": metadata["name"], "namespace": metadata["namespace"], "files": sorted(files), "options": options}


def _add(key: str, made: Json, tree: Tree, resources: list[str], generators: list[Json]) -> None:
    files = _plain_files(key, made) if made["kind"] == "ConfigMap" else {}
    tree.update(files)
    if _is_generated(made):
        generators.append(_generator(made, files))
    else:
        tree[f"{key}.yaml"] = yaml_file(made)
        resources.append(f"{key}.yaml")


def base_files(objects: Objects) -> Tree:
    tree: Tree = {}
    resources: list[str] = []
    generators: list[Json] = []
    for key, made in objects.items():
        _add(key, made, tree, resources, generators)
    configurations = _add_transformers(objects.values(), tree)
    listed = present(resources=resources, configMapGenerator=generators, configurations=configurations)
    return tree | {"kustomization.yaml": yaml_file(_KIND | listed)}


def _target(made: Json) -> Json:
    return {"kind": made["kind"], "name": made["metadata"]["name"].replace(".", r"\.")}


def _deletion(made: Json) -> Json:
    identity = {"name": made["metadata"]["name"], "namespace": made["metadata"]["namespace"]}
    return {
        "patch": to_yaml(
            {"$patch": "delete", "apiVersion": made["apiVersion"], "kind": made["kind"], "metadata": identity}
        )
    }


def _identity(made: Json) -> tuple[str, str, str]:
    return made["apiVersion"], made["kind"], made["metadata"]["name"]


def _successors(base: Objects, variant: Objects) -> dict[str, str]:
    """The key of what each base object becomes. Names come first: Kustomize refuses two objects with one name."""
    by_name = {_identity(made): key for key, made in variant.items()}
    pairs = {key: by_name[_identity(made)] for key, made in base.items() if _identity(made) in by_name}
    taken = set(pairs.values())
    return pairs | {
        key: key
        for key, made in base.items()
        if key not in pairs and key in variant and key not in taken
        if _identity(made)[:2] == _identity(variant[key])[:2]
    }


def overlay_files(base: Objects, variant: Objects) -> Tree:
    tree: Tree = {}
    resources, generators, patches = ["../../base"], [], []
    successors = _successors(base, variant)
    for base_key, old in base.items():
        if base_key not in successors:
            patches.append(_deletion(old))
            continue
        key = successors[base_key]
        new = variant[key]
        if _is_generated(old) and _is_generated(new) and old["data"] != new["data"]:
            # Changed files stay files, so that they can be read in a review.
            files, before = _plain_files(key, new), _plain_files(key, old)
            behavior = "merge" if files.keys() >= before.keys() else "replace"
            files = {
                path: content for path, content in files.items() if behavior == "replace" or before.get(path) != content
            }
            tree.update(files)
            generators.append(_generator(old, files) | {"behavior": behavior})
            old = old | {"data": new["data"]}
        if operations := list(json_patch(old, new)):
            tree[f"{key}.patch.yaml"] = yaml_file(operations)
            patches.append({"path": f"{key}.patch.yaml", "target": _target(old)})
    added = {key: new for key, new in variant.items() if key not in successors.values()}
    for key, new in added.items():
        _add(key, new, tree, resources, generators)
    configurations = _add_transformers(added.values(), tree)
    listed = present(resources=resources, configMapGenerator=generators, patches=patches, configurations=configurations)
    return tree | {"kustomization.yaml": yaml_file(_KIND | listed)}
