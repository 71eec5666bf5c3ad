"""Applies the infra file's keys to pods, generated and inline alike."""

from tao_compile.model.quantity import amount, share
from tao_compile.model.storage import storage_of
from tao_compile.model.texts import texts, tolerations
from tao_compile.placement.hardware import shm_source, with_shm
from tao_compile.plan import Plan, PodGroup, Unit
from tao_compile.pods import gpus_in, merged, mount, patch, variables
from tao_compile.source.config import Config
from tao_compile.values import Json, dig, present, put
from tao_compile.well_known import GPU_PRODUCT, PREFERRED, REQUIRED

_NETWORK_VARIABLES = {
    "gloo_socket_ifname": "GLOO_SOCKET_IFNAME",
    "nccl_socket_ifname": "NCCL_SOCKET_IFNAME",
    "nccl_net": "NCCL_NET",
}
_NO_EVICTION = {"cluster-autoscaler.kubernetes.io/safe-to-evict": "false", "karpenter.sh/do-not-disrupt": "true"}
_NO_GPU = {"matchExpressions": [{"key": GPU_PRODUCT, "operator": "DoesNotExist"}]}


def _with_identity(infra: Config, template: Json) -> Json:
    secrets = [{"name": name} for name in infra.get("imagePullSecrets", ())]
    spec = template["spec"] | present(imagePullSecrets=secrets, serviceAccountName=infra.get("serviceAccount"))
    return template | {"spec": spec}


def _with_images(infra: Config, template: Json) -> Json:
    if "image" not in infra.data:
        return template
    spec = template["spec"]
    completed = {
        field: [{"image": infra.data["image"]} | container for container in spec[field]]
        for field in ("containers", "initContainers")
        if field in spec
    }
    return template | {"spec": spec | completed}


def _follows_gpu_pods(infra: Config) -> bool:
    """Whether `placement`, for want of a `head`, may send pods without GPUs to the GPU nodes."""
    selects = infra.get("placement.nodeSelector") or infra.get("placement.affinity.nodeAffinity")
    return bool(selects) and infra.get("placement.head") is None


def _placement(plan: Plan, group: PodGroup) -> Json:
    infra, profile = plan.infra, plan.inputs.hardware.config
    key = ("placement", "head") if not group.gpus and infra.get("placement.head") is not None else ("placement",)
    # A Ray head that could not bear those nodes' taints would stay Pending while its workers held GPUs.
    follows = not (group.gpus or group.origin or profile.get("head.nodeSelector")) and _follows_gpu_pods(infra)
    own = tolerations(infra, (*key, "tolerations"))
    return patch(
        nodeSelector=texts(infra, (*key, "nodeSelector")),
        tolerations=[*own, *(one for one in tolerations(profile, "tolerations") if follows and one not in own)],
        affinity=infra.get((*key, "affinity")),
    )


def _off_gpu_nodes(infra: Config) -> Json:
    rule: Json = {REQUIRED: {"nodeSelectorTerms": [_NO_GPU]}}
    if _follows_gpu_pods(infra):  # there may be no other nodes to choose from
        rule = {PREFERRED: [{"weight": 100, "preference": _NO_GPU}]}
    return patch(affinity={"nodeAffinity": rule})


def _networking(infra: Config, group: PodGroup) -> Json:
    section = infra.get("networking", {})
    env = {name: section[key] for key, name in _NETWORK_VARIABLES.items() if key in section}
    if "nccl_ib_disable" in section:
        env["NCCL_IB_DISABLE"] = str(int(section["nccl_ib_disable"]))
    secrets = [
        {"name": name, "valueFrom": {"secretKeyRef": {"key": name} | reference}}
        for name, reference in infra.get("launch.secretEnv", {}).items()
    ]
    shared = patch({"env": [*variables(env | texts(infra, "networking.extra_env")), *secrets]})
    if section.get("hostNetwork") and group.role == "worker":
        # On the node's network a pod would use the node's DNS, which knows no Service.
        return merged(shared, patch(hostNetwork=True, dnsPolicy="ClusterFirstWithHostNet"))
    return shared


def _with_storage(infra: Config, template: Json) -> Json:
    storage = storage_of(infra)
    for volume in storage.volumes:
        template = mount(template, volume.name, volume.source, volume.mount_path)
    return merged(template, patch({"env": variables(present(HF_HOME=storage.hf_home))}), keep=True)


def _resized(plan: Plan, unit: Unit, group: PodGroup) -> PodGroup:
    role = unit.role if unit.is_ray else "training"
    size = texts(plan.infra, ("resources", role, group.role))
    if not size or not group.main or (group.role == "head" and not unit.is_ray):
        return group
    requests, limits = present(cpu=size.get("cpu"), memory=size.get("memory")), present(memory=size.get("memory"))
    if "cpu" in size and amount(dig(group.main, "resources.limits.cpu", "1e9")) < amount(size["cpu"]):
        limits["cpu"] = size["cpu"]
    if "gpu" in size and (group.origin or group.role == "head"):  # generated workers were made with it
        gpus = int(float(size["gpu"]))
        requests[plan.profile.gpu_resource] = limits[plan.profile.gpu_resource] = str(gpus)
        group = group._replace(gpus=gpus, settings=put(dict(group.settings), "rayStartParams.num-gpus", str(gpus)))
    template = merged(group.template, patch({"resources": present(requests=requests, limits=limits)}))
    shm = size.get("shm")
    if shm:
        template = with_shm(template, shm)
    elif "memory" in size and not group.origin:
        # /dev/shm counts as the pod's memory, so the profile's size may no longer fit.
        too_large = amount(dig(_shm_of(template), "emptyDir.sizeLimit", 0)) > amount(size["memory"])
        shm = share(size["memory"], "memory", 1, 2) if too_large else None
    if shm:
        template = merged(template, patch(volumes=[{"name": _shm_of(template)["name"], **shm_source(shm)}]))
    return group._replace(template=template)


def _shm_of(template: Json) -> Json:
    spec = template["spec"]
    name = next(one["name"] for one in spec["containers"][0]["volumeMounts"] if one["mountPath"] == "/dev/shm")
    return next((volume for volume in spec.get("volumes", ()) if volume["name"] == name), {"name": name})


def _on_site(plan: Plan, unit: Unit, group: PodGroup) -> PodGroup:
    infra = plan.infra
    template = _with_identity(infra, group.template)
    if group.role == "service":
        return group._replace(template=_with_images(infra, template))
    if unit.kind == "Pod":
        template = merged(template, _off_gpu_nodes(infra))
    template = merged(merged(_with_storage(infra, template), _placement(plan, group)), _networking(infra, group))
    labels = {"sidecar.istio.io/inject": "false"} if plan.inputs.hardware.config.get("serviceMesh") else {}
    template = merged(template, patch(metadata={"annotations": _NO_EVICTION, "labels": labels}), keep=True)
    return _resized(plan, unit, group._replace(template=template))


def on_site(plan: Plan, unit: Unit) -> Unit:
    return unit._replace(groups=tuple(_on_site(plan, unit, group) for group in unit.groups))


def with_pod_template(plan: Plan, unit: Unit) -> Unit:
    """The last word. Images come after it, for the containers that it adds."""
    over = plan.infra.get("podTemplate", {})

    def finished(group: PodGroup) -> PodGroup:
        if group.role == "service":
            return group
        template = _with_images(plan.infra, merged(group.template, over))
        gpus = gpus_in(template, plan.profile.gpu_resource) if over else 0
        return group._replace(template=template, gpus=gpus or group.gpus)

    return unit._replace(groups=tuple(map(finished, unit.groups)))
