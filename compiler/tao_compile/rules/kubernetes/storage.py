"""Volumes: whether what a run writes outlives it, and whether all its pods see the same files."""

import re

from tao_compile.model.storage import Volume, storage_of
from tao_compile.plan import Plan, PodGroup
from tao_compile.rules.finding import Finding, Findings
from tao_compile.rules.kubernetes.faults import MAIN, pod_kinds, variable
from tao_compile.rules.places import mount_of, place_for, pod_span
from tao_compile.values import Json, dig

_POD_LOCAL = {"emptyDir", "ephemeral", "configMap", "secret", "projected", "downwardAPI", "image", "gitRepo"}
_KEYS = ("workspace", "checkpoints", "hf_cache")
_RESERVED = {"/etc/tao-run": "the run's own files", "/dev/shm": "shared memory"}
_CONVERTED = "NRL_MEGATRON_CHECKPOINT_DIR"
_ADD_WORKSPACE = "Add `workspace: {kind: pvc, pvcName: NAME}` to the infra"


def _is_persistent(volume: Json) -> bool:
    return len(volume) > 1 and not volume.keys() & _POD_LOCAL  # a volume without a source is an emptyDir


def _is_read_only(mount: Json, volume: Json) -> bool:
    return bool(mount.get("readOnly") or any(dig(source, "readOnly") for source in volume.values()))


def _trainers(plan: Plan) -> list[PodGroup]:
    trainer = plan.trainer
    return [group for unit, group in pod_kinds(plan) if unit is trainer and group.pods and group.main]


def _why_not_shared(groups: list[PodGroup], path: str) -> str | None:
    """What keeps these pods from writing to one lasting folder at `path`."""
    places: list[object] = []
    for group in groups:
        mount, volume = mount_of(group, path) or ({}, {})
        if mount and not volume:
            return None  # `mount-without-volume` has this
        if not _is_persistent(volume):
            whose = "the pod's" if not places else "some pods'"
            return f"on {whose} own disk, which goes with the pod"
        if _is_read_only(mount, volume):
            return "on a read-only mount"
        below = f"{mount.get('subPath', '')}/{path.removeprefix(mount['mountPath'].rstrip('/'))}".split("/")
        claim = dig(volume, "persistentVolumeClaim.claimName")
        places.append((claim, [part for part in below if part] if claim else None))
    return "which is a different folder in different pods" if any(place != places[0] for place in places) else None


def results_not_kept(plan: Plan) -> Findings:
    """Checkpoints or results on a pod's own disk vanish with the pod, although the run succeeds.

    The folder must be on one writable volume in every pod of the run: NeMo-RL's driver, on the head, writes there too.
    """
    for output in plan.outputs:
        if not output.uploaded and (reason := _why_not_shared(_trainers(plan), output.path)):
            fix = f"{_ADD_WORKSPACE}, and leave this path relative."
            if folder := storage_of(plan.infra).results_folder(""):
                fix = f"Leave this path relative, or put it under `{folder.volume.mount_path}`, writable in every pod."
            if re.match(r".*/\w+:/", output.path) and plan.entrypoint:
                reason += "; NeMo-RL reads a URI as a local path"
            yield Finding(f"{output.what} go to `{output.path}`, {reason}", fix, (output.at,))
    is_unknown = plan.entrypoint and not plan.outputs and plan.recipe.get("checkpointing.enabled") is True
    if not is_unknown or plan.main.kind == "RayCluster":
        return
    volumes = (volume for group in _trainers(plan) for volume in group.template["spec"].get("volumes", ()))
    if not any(map(_is_persistent, volumes)):
        at = plan.recipe.span("checkpointing.checkpoint_dir")
        yield Finding("the pods have no lasting volume for the checkpoints", f"{_ADD_WORKSPACE}.", (at,))


def results_on_host_path(plan: Plan) -> Findings:
    """A `hostPath` is each node's own folder, so a checkpoint's shards end up on as many disks as there are nodes.

    If every node mounts one shared file system there, ignore this rule.
    """
    is_one_node = plan.profile.name and not plan.profile.gpus  # kind or minikube
    if is_one_node or sum(group.pods for group in plan.trainer.groups) < 2:
        return
    for output, group in ((output, group) for output in plan.outputs for group in _trainers(plan)):
        _, volume = mount_of(group, output.path) or ({}, {})
        if "hostPath" in volume and not output.uploaded:
            at = ("spec", "volumes", group.template["spec"]["volumes"].index(volume), "hostPath", "path")
            message = f"{output.what} go to a `hostPath`, where pods on different nodes may not see each other's files"
            fix = "Use a `ReadWriteMany` claim; or ignore this rule, if all nodes share that folder."
            yield Finding(message, fix, (pod_span(plan, group, at),), "warning")
            return


def _volumes(plan: Plan) -> dict[str, Volume]:
    storage = storage_of(plan.infra)
    return {key: volume for key in _KEYS if (volume := getattr(storage, key))}


def mount_collision(plan: Plan) -> Findings:
    """Only one volume can be mounted at a path, so the other's files would go somewhere else without a word."""
    infra, volumes = plan.infra, _volumes(plan)
    first: dict[str, str] = {}
    for key, volume in volumes.items():
        path, other = volume.mount_path, first.setdefault(volume.mount_path, key)
        fix = f"Give `{key}.mountPath` a folder of its own."
        if path in _RESERVED:
            yield Finding(f"`{path}` is where {_RESERVED[path]} must be", fix, (infra.span((key, "mountPath")),))
        elif volumes[other].source != volume.source:
            places = (infra.span((key, "mountPath")), infra.span((other, "mountPath")))
            yield Finding(f"`{other}` and `{key}` are different volumes, both at `{path}`", fix, places)
    for unit, group in pod_kinds(plan) if "podTemplate" in infra.data or "kuberay" in infra.data else ():
        for index, mount in enumerate(group.main.get("volumeMounts", ()) if group.role != "service" else ()):
            path = mount["mountPath"].rstrip("/")
            _, mounted = mount_of(group, path) or ({}, {})
            claim = dig(volumes[first[path]].source, "persistentVolumeClaim.claimName") if path in first else None
            if claim and mounted and dig(mounted, "persistentVolumeClaim.claimName") != claim:
                message = f"this mount takes the place of `{first[path]}`, the claim `{claim}`"
            elif path == "/etc/tao-run" and unit.files and mounted and dig(mounted, "configMap.name") != unit.name:
                message = f"this mount takes the place of {_RESERVED[path]}"
            else:
                continue
            if path not in _RESERVED or path not in first:
                at = pod_span(plan, group, (*MAIN, "volumeMounts", index, "mountPath"))
                yield Finding(message, "Mount one of the two somewhere else.", (at,))


def access_mode(plan: Plan) -> Findings:
    """A `ReadWriteOnce` claim attaches to one node, and pods on the others stay in ContainerCreating.

    A Ray head counts, as it may be on any node. A run cannot write its results or its cache to a `ReadOnlyMany` one.
    """
    for key in _KEYS:
        mode = plan.infra.get((key, "accessMode"))
        if mode in (None, "ReadWriteMany") or not plan.infra.get((key, "pvcName")):
            continue
        at = plan.infra.span((key, "accessMode"))
        pods = sum(group.pods for unit, group in plan.groups() if group.role != "service" and unit.role != "stage")
        one_node = plan.profile.name and not plan.profile.gpus  # kind or minikube
        if mode == "ReadOnlyMany" and plan.inputs.request.kind == "train":
            storage = storage_of(plan.infra)
            folders = (storage.results_folder(""), storage.logs_folder("") if plan.entrypoint else None)
            if any(folder and folder.volume == getattr(storage, key) for folder in folders):
                message = f"the run writes its own folder to `{key}`, which is `ReadOnlyMany`"
                yield Finding(message, "Use a `ReadWriteMany` claim.", (at,))
        elif pods > 1 and (mode == "ReadWriteOncePod" or (mode == "ReadWriteOnce" and not one_node)):
            message = f"{pods} pods mount `{key}`, but a `{mode}` claim serves one {'pod' if 'Pod' in mode else 'node'}"
            yield Finding(message, "Use a `ReadWriteMany` claim.", (at,))


def _script_mentions(plan: Plan, *words: str) -> bool:
    script = plan.entrypoint and plan.entrypoint.script
    return bool(script and any(word in script.text for word in words))


def megatron_cache_not_shared(plan: Plan) -> Findings:
    """Megatron converts the model once, and every worker then reads the result, so they must share its folder.

    That is `NRL_MEGATRON_CHECKPOINT_DIR`, or else `nemo_rl` in `HF_HOME`. A `workspace` holds it by default. Where
    neither variable is visible here, an image or a Secret may set it, so that is a warning.
    """
    if not plan.entrypoint or plan.recipe.get("policy.megatron_cfg.enabled") is not True:
        return
    workers = [group for group in _trainers(plan) if group.gpus]
    if sum(group.pods for group in plan.trainer.groups if group.gpus) < 2 or not workers:
        return
    launched = plan.infra.get("launch.env", {})
    if _script_mentions(plan, _CONVERTED, "HF_HOME=") or plan.recipe.get(f"policy.megatron_cfg.env_vars.{_CONVERTED}"):
        return
    path, at, is_sure = "/root/.cache/huggingface", plan.recipe.span("policy.megatron_cfg.enabled"), False
    # The driver's variables win over a worker's own.
    for name, group in (
        (name, group) for name in (_CONVERTED, "HF_HOME") for group in (_trainers(plan)[0], workers[0])
    ):
        if name in launched:
            path, at, is_sure = str(launched[name]), plan.infra.span(("launch", "env", name)), True
        elif found := variable(group, name):
            path, at = found[1].get("value", "$"), pod_span(plan, group, (*found[0], "value"))
            at = plan.infra.span("hf_cache.kind") if name == "HF_HOME" and plan.infra.get("hf_cache.kind") else at
            is_sure = "envFrom" not in group.main
        else:
            continue
        break
    if "$" not in path and (reason := _why_not_shared(workers, path)):
        message = f"Megatron's converted model goes to `{path}`, {reason}; workers on other nodes will not find it"
        fix = f"Put `HF_HOME` or `{_CONVERTED}` on a shared volume. A `workspace` does that by default."
        yield Finding(message, fix, (at,), "error" if is_sure else "warning")


def code_not_mounted(plan: Plan) -> Findings:
    """With `launch.codeSource: lustre` the code is on a volume, so one must be mounted at `launch.codePath`.

    Without it the run fails in `cd`, or quietly runs the image's own copy.
    """
    path = plan.infra.get("launch.codePath", "") if plan.infra.get("launch.codeSource") == "lustre" else ""
    lacking = (not (mount_of(group, path) or ({}, {}))[1] for group in _trainers(plan))
    if plan.entrypoint and path and any(lacking):
        workspace = storage_of(plan.infra).workspace
        fix = f"Name a folder under `{workspace.mount_path}`" if workspace else "Mount a volume there in every pod"
        places = plan.infra.places("launch.codePath", "launch.codeSource")
        yield Finding(f"no volume holds the code at `{path}`", f"{fix}, or use `codeSource: image`.", places)


def code_shadowed(plan: Plan) -> Findings:
    """The code comes from the image by default. With a volume over it, what runs is not what was reviewed."""
    path = plan.infra.get("launch.codePath", "/opt/nemo-rl")
    from_image = plan.infra.get("launch.codeSource", "image" if plan.main.upload is None else "upload") == "image"
    for group in _trainers(plan) if plan.entrypoint and from_image else ():
        if _is_persistent((mount_of(group, path) or ({}, {}))[1]):
            message = f"the code should come from the image, but a volume covers `{path}`"
            fix = "Remove that mount; or say that you mean it, with `codeSource: lustre`."
            yield Finding(message, fix, (place_for(plan.infra, "launch.codeSource"),), "warning")
            return


def driver_log_lost(plan: Plan) -> Findings:
    """A RayJob's driver log is on its head, which goes when the job ends, so a failure leaves nothing to read.

    With a `workspace` the log is kept in the run's folder. If a collector ships Ray's logs, ignore this rule.
    """
    unit = plan.main
    if unit.kind != "RayJob" or storage_of(plan.infra).logs_folder("") or (plan.profile.name and not plan.profile.gpus):
        return
    spec = unit.groups[0].template["spec"]
    has_collector = len(spec["containers"]) > 1 or "historyServerOptions" in unit.cluster_settings
    keeps_own = any(map(_is_persistent, spec.get("volumes", ()))) and _script_mentions(
        plan, "tee ", "> ", ">>", "/tmp/ray"
    )
    if not (has_collector or keeps_own or any(results_not_kept(plan))):
        message = "the driver's log is deleted with the cluster, as soon as the job ends"
        yield Finding(message, f"{_ADD_WORKSPACE}.", (place_for(plan.infra, "workspace"),), "warning")


RULES = (
    results_not_kept,
    results_on_host_path,
    mount_collision,
    access_mode,
    megatron_cache_not_shared,
    code_not_mounted,
    code_shadowed,
    driver_log_lost,
)
