"""A Kustomize base, and overlays that are the base plus JSON patches."""

from functools import cache

from tao_compile.emit.json_patch import json_patch
from tao_compile.objects.base import Objects
from tao_compile.objects.config_map import files_of
from tao_compile.source.dump import to_yaml
from tao_compile.values import Json, present

Tree = dict[str, bytes]
_HEADER = "# Written by tao-compile. Change the inputs and build again; edits here are lost.\n"
_KIND = {"apiVersion": "kustomize.config.k8s.io/v1beta1", "kind": "Kustomization"}
_RAY_GROUPS = ("headGroupSpec", "workerGroupSpecs[]")
_TEMPLATES = {
    "RayJob": [f"spec/rayClusterSpec/{group}/template" for group in _RAY_GROUPS],
    "RayCluster": [f"spec/{group}/template" for group in _RAY_GROUPS],
    "JobSet": ["spec/replicatedJobs[]/template/spec/template"],
}


def yaml_file(data: object) -> bytes:
    return (_HEADER + to_yaml(data)).encode()


@cache
def _transformer_config(kinds: tuple[str, ...]) -> bytes:
    """Kustomize does not know where these kinds keep their pods, so a user's `labels:` would miss them."""
    # Every pod template has labels already. `create` would invent a cluster in a RayJob that only selects one.
    specs = [{"kind": kind, "path": f"{template}/metadata/labels"} for kind in kinds for template in _TEMPLATES[kind]]
    return yaml_file({"templateLabels": specs})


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
    kinds = tuple(kind for kind in _TEMPLATES if any(made["kind"] == kind for made in objects.values()))
    if kinds:
        tree["transformers.yaml"] = _transformer_config(kinds)
    listed = present(
        resources=resources, configMapGenerator=generators, configurations=["transformers.yaml"] if kinds else None
    )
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


def overlay_files(base: Objects, variant: Objects) -> Tree:
    tree: Tree = {}
    resources, generators, patches = ["../../base"], [], []
    for key, old in base.items():
        new = variant.get(key)
        if new is None or new["apiVersion"] != old["apiVersion"]:
            patches.append(_deletion(old))
            continue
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
    for key, new in variant.items():
        if key not in base or new["apiVersion"] != base[key]["apiVersion"]:
            _add(key, new, tree, resources, generators)
    listed = present(resources=resources, configMapGenerator=generators, patches=patches)
    return tree | {"kustomization.yaml": yaml_file(_KIND | listed)}
