"""One variant of a run, on its way to one environment."""

import posixpath
from typing import NamedTuple

from tao_compile import marks
from tao_compile.names import dns_name, run_label, short_hash
from tao_compile.values import Json, dig

DEFAULT_ENVIRONMENT = "default"
_NAME = 53  # Helm's limit for a release


class Delivery(NamedTuple):
    settings: Json  # tao.yaml's `gitops`, `repository`, and the section of that tool
    run: str
    environment: str
    variant: Json  # its summary in run.json
    folder: str | None  # for Kustomize, relative to the project; None where Helm is the only format
    chart: str
    values: str

    @property
    def cancels(self) -> bool:
        return bool(self.variant["infra"].get("onReplace") == "cancel")

    def in_repository(self, path: str) -> str:
        return posixpath.normpath(posixpath.join(dig(self.settings, "repository.path", ""), path))

    def name(self, stage: str = "", key: str = "") -> str:
        """The hash keeps apart what would read alike, such as the run `a-prod`, and `a` in `prod`."""
        environment = "" if self.environment == DEFAULT_ENVIRONMENT else self.environment
        digest = short_hash(f"{self.run} {self.environment} {stage} {key}", 6)
        return f"{dns_name(f'{self.run} {environment} {stage}', _NAME - 7)}-{digest}"

    def metadata(self, name: str, namespace: str) -> Json:
        labels = {
            marks.MANAGED_BY: "tao-compile",
            "tao-compile/deploys": run_label(self.run),
            "tao-compile/environment": self.environment,
        }
        annotations = {"kustomize.toolkit.fluxcd.io/substitute": "disabled"}
        return {"name": name, "namespace": namespace, "labels": labels, "annotations": annotations}
