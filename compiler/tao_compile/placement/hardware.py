"""Sizes generated pods from the profile, and points them at its nodes and network."""

from tao_compile.model.profile import Profile
from tao_compile.model.quantity import share
from tao_compile.model.texts import texts, tolerations
from tao_compile.plan import Plan, PodGroup, Unit
from tao_compile.pods import LIBRARIES, merged, mount, patch, variables
from tao_compile.values import Json, present

_RAY_HEAD = {"requests": {"cpu": "4", "memory": "16Gi"}}
_SHM = {"head": "10Gi", "worker": "16Gi"}  # with less than 10 GB, Ray keeps its object store on disk


def _network_variables(profile: Profile) -> list[Json]:
    return variables({name: text for name, text in texts(profile.config, "network.env").items() if name != LIBRARIES})


def shm_source(size: str) -> Json:
    return {"emptyDir": {"medium": "Memory", "sizeLimit": size}}


def with_shm(template: Json, size: str) -> Json:
    return mount(template, "dshm", shm_source(size), "/dev/shm")


def _cpu_pod(profile: Profile, unit: Unit, group: PodGroup) -> Json:
    config = profile.config
    template = merged(
        group.template,
        patch(nodeSelector=texts(config, "head.nodeSelector"), tolerations=tolerations(config, "head.tolerations")),
    )
    if group.role == "head" and not unit.is_ray:
        return template  # staging and dev pods bring their own size
    size = present(requests=texts(config, "head.requests"), limits=texts(config, "head.limits"))
    template = merged(template, patch({"resources": size or (_RAY_HEAD if group.role == "head" else {})}))
    if unit.fills_nodes(profile):
        # Actors get the driver's variables, so an image's default on the head would replace a worker's setting.
        env = [one for one in _network_variables(profile) if one["name"] not in config.get("head.withoutEnv", ())]
        template = merged(template, patch({"env": env}), keep=True)
    return with_shm(template, str(config.get("head.shm", _SHM[group.role])))


def _gpu_pod(profile: Profile, group: PodGroup) -> Json:
    config, whole = profile.config, group.fills_node(profile)
    devices = texts(config, "network.resources") if whole else {}
    if profile.gpus or not profile.name:
        devices[profile.gpu_resource] = str(group.gpus)
    resources = {
        bound: {
            name: share(value, name, group.gpus, profile.gpus)
            for name, value in texts(config, ("worker", bound)).items()
        }
        | devices
        for bound in ("requests", "limits")
    }
    names = resources["requests"].keys() | resources["limits"].keys()
    if any(name.startswith("hugepages-") for name in names) and not names & {"cpu", "memory"}:
        # Kubernetes wants one of the two beside huge pages. Not CPUs: Ray would take the request for all it may use.
        resources["requests"]["memory"] = "1Gi"
    main: Json = {"resources": present(**resources)}
    if whole:
        capabilities = config.get("network.capabilities")
        main |= {
            "env": _network_variables(profile),
            "securityContext": capabilities and {"capabilities": {"add": capabilities}},
        }
    placed = patch(main, nodeSelector=texts(config, "nodeSelector"), tolerations=tolerations(config, "tolerations"))
    template = merged(group.template, placed, keep=True)
    if whole:
        template = merged(template, config.get("network.podTemplate", {}), keep=True)
    shm = config.get("worker.shm")
    return with_shm(template, share(shm, "memory", group.gpus, profile.gpus) if shm else _SHM["worker"])


def on_hardware(plan: Plan, unit: Unit) -> Unit:
    profile = plan.inputs.hardware

    def sized(group: PodGroup) -> PodGroup:
        if group.origin:
            return group  # inline, and so kept as written
        return group._replace(template=_gpu_pod(profile, group) if group.gpus else _cpu_pod(profile, unit, group))

    return unit._replace(groups=tuple(map(sized, unit.groups)))
