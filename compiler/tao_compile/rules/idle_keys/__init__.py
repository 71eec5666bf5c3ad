"""Which infra keys would change nothing for a run, and why. Whether they are set is for the caller to see."""

from collections.abc import Callable

from tao_compile.plan import Plan
from tao_compile.rules.idle_keys import ray, site, tao
from tao_compile.rules.idle_keys.reasons import Idle, each

_RAY_ONLY = (
    *("rayVersion", "submit", "workspace.repoSubdir", "kuberay.generation", "kuberay.gym"),
    *("resources.generation", "resources.gym", "resources.training.head"),
    *(f"launch.{key}" for key in ("entrypoint", "mode", "runMode", "rayUploadPaths", "codeSource", "codePath")),
)
_TAO_ONLY = ("staging", *(f"storage.{key}" for key in ("tier", "bucket", "secret", "endpoint")))


def _of_other_kinds(plan: Plan) -> Idle:
    kind = plan.inputs.request.kind
    if kind != "dev":
        yield "dev", "it is for the dev pod"
    if plan.entrypoint:
        yield from each(("storage", "staging", "networking.masterPort"), "it is for TAO runs")
        return
    if kind == "dev":
        keys = ("scheduler", "priority", "deadlines", "restarts", "fit", "resources", "deployments", "kuberay")
        others = (*keys, "networking.hostNetwork", "networking.masterPort", *_TAO_ONLY, *_RAY_ONLY)
        yield from each(others, "the dev pod is only a shell on a CPU node")
        return
    if kind == "probe":
        yield from each(
            ("restarts", "fit", "deployments", "storage", "staging"), "the probe is one all-reduce on two nodes"
        )
    # A cluster's name is the default name of any run.
    cluster = (key for key in plan.infra.get("kuberay.training", ()) if key != "name" or plan.inputs.request.name)
    yield from each((*_RAY_ONLY, *(("kuberay", "training", key) for key in cluster)), "it is for NeMo-RL runs")


_BY_SECTION: dict[str, Callable[..., Idle]] = {
    "scheduler": site.scheduler,
    "placement": site.placement,
    "networking": site.networking,
    "launch": ray.launch,
    "workspace": site.workspace,
    "hf_cache": site.volume("hf_cache"),
    "checkpoints": site.volume("checkpoints"),
    "storage": tao.storage,
    "staging": tao.staging,
    "submit": ray.submit,
    "resources": ray.resources,
    "kuberay": ray.kuberay,
    "deployments": ray.deployments,
    "deadlines": site.deadlines,
    "restarts": ray.restarts,
    "fit": site.fit,
    "image": ray.image,
    "rayVersion": ray.ray_version,
    "podTemplate": site.pod_template,
}


def idle_keys(plan: Plan) -> Idle:
    yield from _of_other_kinds(plan)
    for name, idle in _BY_SECTION.items():
        if name in plan.infra.data:
            yield from idle(plan, plan.infra.data[name])
