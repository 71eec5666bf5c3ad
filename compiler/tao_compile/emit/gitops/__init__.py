"""The objects by which Argo CD or Flux applies a run. They follow from its record, so a held run gets them too."""

from tao_compile.emit.gitops.argocd import application
from tao_compile.emit.gitops.delivery import Delivery
from tao_compile.emit.gitops.flux import flux_objects
from tao_compile.emit.kustomize import yaml_file

_WRITERS = {"argocd": application, "flux": flux_objects}


def gitops_file(delivery: Delivery) -> bytes:
    return b"---\n".join(map(yaml_file, _WRITERS[delivery.settings["gitops"]](delivery)))
