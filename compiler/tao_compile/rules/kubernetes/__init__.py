"""Rules about pods, their hardware and the operators that run them."""

from tao_compile.rules.finding import Rule
from tao_compile.rules.kubernetes import (
    credentials,
    deployments,
    kuberay,
    lifecycle,
    metadata,
    nodes,
    nvlink,
    pods,
    ray_start,
    resources,
    scheduling,
    shape,
    sizes,
    storage,
    versions,
)

RULES: tuple[Rule, ...] = (
    *shape.RULES,
    *nodes.RULES,
    *nvlink.RULES,
    *storage.RULES,
    *pods.RULES,
    *resources.RULES,
    *metadata.RULES,
    *deployments.RULES,
    *kuberay.RULES,
    *ray_start.RULES,
    *scheduling.RULES,
    *versions.RULES,
    *lifecycle.RULES,
    *sizes.RULES,
    *credentials.RULES,
)
