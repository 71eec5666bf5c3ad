"""A hardware profile: one kind of node, its network, and the versions that the cluster runs."""

import os
from typing import NamedTuple

from tao_compile.diagnostics import Refusal, Span, refuse
from tao_compile.diagnostics.hints import choose
from tao_compile.model.schema import KUBERNETES_MINORS, kubernetes_faults, locator, schema
from tao_compile.source.config import Config
from tao_compile.source.files import Sources
from tao_compile.values import Json, put

Version = tuple[int, ...]
CURRENT: dict[str, Version] = {
    "kubernetes": (1, 34, 0),
    "kuberay": (1, 7, 0),
    "kai": (0, 17, 0),
    "kueue": (0, 19, 0),
    "volcano": (1, 15, 0),
    "jobset": (0, 12, 0),
    "draDriver": (0, 4, 1),
}
GPU_RESOURCE = "nvidia.com/gpu"


class Profile(NamedTuple):
    name: str  # empty when the run has none
    config: Config
    checks_only: bool = False  # guessed from the infra file's name, so it must not shape the output

    @property
    def gpus(self) -> int:
        """GPUs in one node; 0 where there are none, or nothing is known."""
        return int(self.config.data.get("gpus", 0))

    @property
    def gpu_resource(self) -> str:
        return str(self.config.data.get("gpuResource", GPU_RESOURCE))

    @property
    def domain_nodes(self) -> int:
        """The most nodes in one NVLink domain; 0 where NVLink ends at the node."""
        return int(self.config.get("nvlink.nodes", 0))

    def version(self, component: str) -> Version:
        if self.config.get(("versions", component)) is None:
            return CURRENT[component]
        text = self.config.as_written(("versions", component)).removeprefix("v")
        return (*(int(part) for part in text.split(".") if part.isdecimal()), 0, 0, 0)[:3]

    @property
    def kubernetes_minor(self) -> int:
        return self.version("kubernetes")[1]


NO_PROFILE = Profile("", Config({}, (), Span("")))


def load_profile(sources: Sources, project: str | None, name: str, at: Span) -> Profile:
    path = None if os.sep in name else sources.named("profiles", name, project)
    if path is None:
        raise refuse(
            "unknown-name", at, f"there is no profile `{name}`", choose(name, sources.names("profiles", project or ""))
        )
    config = sources.load(path, at, "profiles")
    config = config.with_data(schema("profile").without_nulls(config.data))
    schema("profile").require(config)
    profile = Profile(name, config)
    if profile.version("kubernetes")[0] != 1 or profile.kubernetes_minor not in KUBERNETES_MINORS:
        fix = f"Choose a version from 1.{KUBERNETES_MINORS[0]} to 1.{KUBERNETES_MINORS[-1]}."
        raise refuse(
            "invalid-value", config.span("versions.kubernetes"), "there are no schemas for this Kubernetes", fix
        )
    if patch := config.get("network.podTemplate"):
        where = ("network", "podTemplate")
        whole = as_whole_template(patch)
        if faults := kubernetes_faults(profile.kubernetes_minor, "PodTemplateSpec", whole, locator(config), where):
            raise Refusal(*faults)
    return profile


def as_whole_template(patch: Json) -> Json:
    """A patch needs no containers, and its main container no name; the schema wants both."""
    spec = patch.get("spec", {})
    containers = spec.get("containers", []) if type(spec) is dict else None
    if type(containers) is not list:
        return patch
    named = [{"name": "main"} | container if type(container) is dict else container for container in containers]
    whole: Json = put(patch, "spec.containers", named)
    return whole
