"""The neutral form between inputs and objects. Workloads make it, placement completes it, rules read it."""

from collections.abc import Iterator, Mapping
from types import MappingProxyType
from typing import Any, Literal, NamedTuple

from tao_compile.diagnostics import Diagnostic, Span
from tao_compile.model.action import Action
from tao_compile.model.inputs import Inputs
from tao_compile.model.profile import Profile
from tao_compile.pods import merged
from tao_compile.source.config import Config
from tao_compile.source.overrides import Override
from tao_compile.source.shell import Command, Script
from tao_compile.values import Json, KeyPath

# Names and folders hold this until the run's content is complete, and can be hashed. It is as long as the digest.
PENDING_DIGEST = "q0z7x9kj"
NOTHING: Mapping[str, Any] = MappingProxyType({})

UnitKind = Literal["RayJob", "RayCluster", "Submission", "Job", "JobSet", "Deployment", "Pod"]
Files = Mapping[str, str | bytes]


class PodGroup(NamedTuple):
    """Identical pods."""

    name: str
    role: Literal["head", "worker", "service"]  # a head is any pod of the run that needs no GPU node
    replicas: int
    gpus: int  # in each pod
    template: Json
    origin: KeyPath | None = None  # the infra key of an inline template; None for a generated one
    settings: Mapping[str, Any] = NOTHING  # a Ray group's other fields
    bound: int = 0  # how many of these pods must share an NVLink domain; 0 if that is not required

    @property
    def pods(self) -> int:
        return self.replicas * int(self.settings.get("numOfHosts", 1))

    @property
    def main(self) -> Json:
        containers = self.template["spec"]["containers"]
        return containers[0] if containers else {}

    def fills_node(self, profile: Profile) -> bool:
        return self.gpus > 0 and self.gpus == profile.gpus


class Claim(NamedTuple):
    """A DRA object of the run's own. Without a device class, it is a ComputeDomain."""

    key: str  # the name that pods know it by
    name: str
    device_class: str | None = None
    devices: int = 0  # for a ComputeDomain, its node count
    request: str = ""


class Unit(NamedTuple):
    """One workload object, and what it owns. A Submission is a RayJob on a cluster that is already there."""

    kind: UnitKind
    role: str  # training, generation, gym, <role>-daemon, stage, probe, dev, or a Deployment's key
    name: str
    groups: tuple[PodGroup, ...] = ()
    settings: Mapping[str, Any] = NOTHING  # fields of the object's spec
    cluster_settings: Mapping[str, Any] = NOTHING  # fields of a Ray cluster's spec
    labels: Mapping[str, str] = NOTHING
    annotations: Mapping[str, str] = NOTHING
    origin: KeyPath = ()  # its section of the infra file
    wave: int = 0  # lower waves start first; the run itself is 0
    long_lived: bool = False
    segment: int = 0  # nodes that the recipe wants in one NVLink domain
    claims: tuple[Claim, ...] = ()
    files: Files = NOTHING  # these travel in a ConfigMap of the unit's name
    files_at: str = ""  # where a Submission unpacks them
    job_annotations: Mapping[str, str] = NOTHING  # for the Job within a JobSet
    pod_group: Mapping[str, Any] = NOTHING  # the spec of a Volcano PodGroup
    upload: tuple[str, ...] | None = None  # code that tao-apply must upload; empty for its default paths

    @property
    def is_ray(self) -> bool:
        return self.kind in ("RayJob", "RayCluster")

    @property
    def autoscales(self) -> bool:
        return bool(self.cluster_settings.get("enableInTreeAutoscaling"))

    @property
    def workers(self) -> tuple[PodGroup, ...]:
        return tuple(group for group in self.groups if group.role == "worker")

    @property
    def gpus(self) -> int:
        return sum(group.pods * group.gpus for group in self.groups)

    @property
    def template(self) -> Json:
        """Of a unit whose pods are all alike."""
        (group,) = self.groups
        return group.template

    def fills_nodes(self, profile: Profile) -> bool:
        """Whether it has generated pods that take whole nodes, and so get the profile's network."""
        return any(not group.origin and group.fills_node(profile) for group in self.groups)

    def with_template(self, template: Json) -> "Unit":
        (group,) = self.groups
        return self._replace(groups=(group._replace(template=template),))

    def patched(self, over: Json, *, keep: bool = False) -> "Unit":
        """With `over` merged into every pod template."""
        groups = (group._replace(template=merged(group.template, over, keep=keep)) for group in self.groups)
        return self._replace(groups=tuple(groups))


class Output(NamedTuple):
    """A folder or file that the run writes, and that must outlive it."""

    path: str
    at: Span
    what: str
    uploaded: bool = False


class Entrypoint(NamedTuple):
    """A NeMo-RL run's script, as the user wrote it but for `{config_path}`."""

    script: Script | None  # None for the default one
    command: Command | None = None  # the one that is given the recipe
    overrides: tuple[Override, ...] = ()
    opaque: bool = False  # the command has arguments that only the shell knows


class Plan(NamedTuple):
    inputs: Inputs
    name: str
    id: str
    recipe: Config  # as the pod will see it; for TAO, the spec
    units: tuple[Unit, ...]  # in start order
    record: Json  # what a job-record needs
    shape: tuple[Span, ...] = ()  # where the nodes, and the GPUs in each, were asked for
    outputs: tuple[Output, ...] = ()
    notes: tuple[Diagnostic, ...] = ()
    entrypoint: Entrypoint | None = None
    action: Action | None = None  # of a TAO run
    attachments: tuple[str, ...] = ()  # digests of inputs other than recipe, infra and profile

    @property
    def infra(self) -> Config:
        return self.inputs.infra

    @property
    def profile(self) -> Profile:
        return self.inputs.profile

    @property
    def scheduler(self) -> str:
        return str(self.infra.get("scheduler.kind", "default"))

    @property
    def namespace(self) -> str:
        return str(self.infra.get("namespace", "default"))

    @property
    def main(self) -> Unit:
        """The unit whose end is the run's."""
        return self.units[-1]

    @property
    def trainer(self) -> Unit:
        """The unit whose pods do the work."""
        return next((unit for unit in self.units if unit.role == "training" and unit.groups), self.main)

    def groups(self) -> Iterator[tuple[Unit, PodGroup]]:
        return ((unit, group) for unit in self.units for group in unit.groups)
