"""The volumes that an infra file names, and the folders that a run gets on them."""

from typing import NamedTuple

from tao_compile.source.config import Config
from tao_compile.values import Json

_DEFAULT_MOUNTS = {
    "workspace": "/mnt/nemo-rl",
    "checkpoints": "/mnt/nemo-rl/checkpoints",
    "hf_cache": "/root/.cache/huggingface",
}
RUNS = "runs"


class Volume(NamedTuple):
    name: str
    source: Json  # as in a pod's `volumes`
    mount_path: str


class Folder(NamedTuple):
    volume: Volume
    sub_path: str

    @property
    def path(self) -> str:
        return f"{self.volume.mount_path}/{self.sub_path}"


class Storage(NamedTuple):
    workspace: Volume | None
    checkpoints: Volume | None
    hf_cache: Volume | None
    hf_home: str | None

    @property
    def volumes(self) -> list[Volume]:
        return [volume for volume in (self.workspace, self.checkpoints, self.hf_cache) if volume]

    def logs_folder(self, run_id: str) -> Folder | None:
        if self.workspace:
            return Folder(self.workspace, f"{RUNS}/{run_id}")
        return self.results_folder(run_id)

    def results_folder(self, run_id: str) -> Folder | None:
        if self.checkpoints:
            return Folder(self.checkpoints, run_id)
        return self.workspace and Folder(self.workspace, f"{RUNS}/{run_id}")


def _volume(infra: Config, key: str) -> Volume | None:
    section = infra.get(key, {})
    kind = section.get("kind", "auto")
    source: Json
    if kind in ("pvc", "lustre", "auto") and "pvcName" in section:
        source = {"persistentVolumeClaim": {"claimName": section["pvcName"]}}
    elif kind in ("hostPath", "auto") and "hostPath" in section:
        source = {"hostPath": {"path": section["hostPath"], "type": "DirectoryOrCreate"}}
    elif kind == "emptyDir":
        source = {"emptyDir": {}}
    else:
        return None
    return Volume(key.replace("_", "-"), source, section.get("mountPath", _DEFAULT_MOUNTS[key]).rstrip("/"))


def storage_of(infra: Config) -> Storage:
    workspace, checkpoints, hf_cache = (_volume(infra, key) for key in _DEFAULT_MOUNTS)
    hf_home = hf_cache and hf_cache.mount_path
    if workspace and not hf_cache and infra.get("hf_cache.kind") != "none":
        hf_home = f"{workspace.mount_path}/hf-cache"
    return Storage(workspace, checkpoints, hf_cache, hf_home)
