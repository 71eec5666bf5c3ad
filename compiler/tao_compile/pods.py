"""Builds and merges pod templates."""

from collections.abc import Iterable, Mapping
from typing import Any

from tao_compile.model.quantity import amount
from tao_compile.values import Json, dig, present

HEAD, WORKER, TAO = "ray-head", "ray-worker", "tao"
LIBRARIES = "LD_LIBRARY_PATH"  # as a container's variable it would replace the image's, so scripts extend it instead
_MAIN_NAMES = {HEAD, WORKER, TAO}
_LIST_KEYS = {"volumeMounts": "mountPath", "volumeDevices": "devicePath", "ports": "containerPort", "hostAliases": "ip"}
_REPLACED_LISTS = {"command", "args", "nodeSelectorTerms"}
_REPLACED_ITEMS = {"env", "volumes", "volumeMounts", "resourceClaims"}  # their fields exclude each other


def literal(text: str) -> str:
    """Text that the kubelet will not expand, for a command, an argument or a variable's value."""
    return text.replace("$", "$$")


def variables(values: Mapping[str, str]) -> list[Json]:
    return [{"name": name, "value": literal(value)} for name, value in values.items()]


def patch(main: Json | None = None, metadata: Json | None = None, **spec: Any) -> Json:
    """A pod template patch, less whatever is empty. `main` is for the first container."""
    container = present(**(main or {}))
    containers = [container, *spec.pop("containers", ())] if container else spec.pop("containers", ())
    return present(metadata=present(**(metadata or {})), spec=present(**spec, containers=list(containers)))


def merged(template: Json, over: Json, *, keep: bool = False) -> Json:
    """`over` merged into `template`: maps by key, lists by name. With `keep`, what the template has stays."""
    return _merge(template, over, "", keep) if over else template


def _merge(old: Any, new: Any, field: str, keep: bool) -> Any:
    if type(old) is dict and type(new) is dict:
        result = dict(old)
        for key, value in new.items():
            result[key] = _merge(old[key], value, key, keep) if key in old else value
        return result
    if type(old) is not list or type(new) is not list or field in _REPLACED_LISTS:
        return old if keep else new
    key = _LIST_KEYS.get(field, "name")
    items = list(old)
    positions = {item[key]: index for index, item in enumerate(old) if type(item) is dict and key in item}
    for item in _addressed(new, old) if field == "containers" else new:
        index = positions.get(item.get(key)) if type(item) is dict else None
        if index is None:
            if item not in old:
                items.append(item)
        elif field not in _REPLACED_ITEMS:
            items[index] = _merge(items[index], item, "", keep)
        elif not keep:
            items[index] = item
    return items


def _addressed(patches: list[Json], containers: list[Json]) -> Iterable[Json]:
    """`main`, or no name, is the first container. `ray-head`, `ray-worker` and `tao` only reach pods that have one."""
    names = [container["name"] for container in containers]
    for container in patches:
        name = container.get("name", "main")
        if name in names or (name not in _MAIN_NAMES and name != "main"):
            yield container
        elif name == "main" and names:
            yield container | {"name": names[0]}


def mount(template: Json, name: str, source: Json, path: str, **options: Any) -> Json:
    """Mounts a volume in the first container, unless something is there already.

    A claim that the pod has under another name is reused: the kubelet hangs on one that is listed twice.
    """
    spec = template["spec"]
    if any(taken["mountPath"] == path for main in spec["containers"][:1] for taken in main.get("volumeMounts", ())):
        return template
    volumes = spec.get("volumes", ())
    claim = source.get("persistentVolumeClaim", {}).get("claimName")
    for volume in volumes:
        if volume == {"name": name, **source} or (
            claim and volume.get("persistentVolumeClaim", {}).get("claimName") == claim
        ):
            name = volume["name"]
            break
    else:
        while any(volume["name"] == name for volume in volumes):
            name += "-run"
    addition = patch(
        {"volumeMounts": [{"name": name, "mountPath": path, **options}]}, volumes=[{"name": name, **source}]
    )
    return merged(template, addition, keep=True)


def gpus_in(template: Json, resource: str) -> int:
    """The GPUs that a pod's containers are limited to."""
    limits = (dig(container, ("resources", "limits", resource), 0) for container in template["spec"]["containers"])
    return int(sum(map(amount, limits)))


def within(path: str, folder: str) -> bool:
    return f"{path}/".startswith(folder.rstrip("/") + "/")
