"""What a check is given, and what it gives back."""

from typing import NamedTuple

from tao_apply.choices import Choices
from tao_apply.kube import Kube
from tao_apply.pod_sets import PodSet
from tao_apply.resources import Json, Resource


class Finding(NamedTuple):
    severity: str
    check: str
    message: str
    fix: str

    def __str__(self) -> str:
        return f"{self.severity}[{self.check}]: {self.message}\n  fix: {self.fix}"


def error(check: str, message: str, fix: str) -> Finding:
    return Finding("error", check, message, fix)


def warning(check: str, message: str, fix: str) -> Finding:
    return Finding("warning", check, message, fix)


class Scene(NamedTuple):
    kube: Kube
    choices: Choices
    run: Resource | None
    objects: list[Resource]  # those that would be applied
    sets: list[PodSet]  # the pods that they would start
    leaving: list[Resource]  # those that would be deleted first
    served: dict[tuple[str, str], Json]  # discovery's entry, by API version and kind

    @property
    def together(self) -> list[PodSet]:
        """The pods that run at one time: a staging Job ends before the others start."""
        return [pods for pods in self.sets if pods.workload.role != "stage"]

    def brings(self, kind: str, name: str) -> bool:
        return any((made.kind, made.name) == (kind, name) for made in self.objects)
