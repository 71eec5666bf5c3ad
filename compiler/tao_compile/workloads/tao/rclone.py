"""The containers that move a TAO run's files to and from S3."""

from collections.abc import Iterable
from shlex import quote

from tao_compile.model.storage import Folder
from tao_compile.model.texts import texts
from tao_compile.pods import mount, variables
from tao_compile.source.config import Config
from tao_compile.values import Json, present
from tao_compile.workloads.common import RCLONE_IMAGE
from tao_compile.workloads.scripts import FILES_AT, script
from tao_compile.workloads.tao.layout import Fetch, users_mounts

_OLD_NAMES = ("ACCESS_KEY", "SECRET_KEY", "S3_ENDPOINT_URL", "CLOUD_REGION")


def _concerns_s3(name: str) -> bool:
    return name.startswith(("AWS_", "RCLONE_")) or name in _OLD_NAMES or name.upper().endswith("_PROXY")


def rclone_container(infra: Config, name: str, beside: Json | None = None) -> Json:
    """A container that runs `<name>.sh`, and sees the same files as the first one of the pod `beside`."""
    mounts = [*beside["spec"]["containers"][0]["volumeMounts"], *users_mounts(infra)] if beside else []
    return present(
        name=name,
        image=infra.get("storage.image", RCLONE_IMAGE),
        command=["/bin/sh", f"{FILES_AT}/{name}.sh"],
        resources={"requests": {"cpu": "100m", "memory": "128Mi"}},
        volumeMounts=list({one["mountPath"]: one for one in mounts}.values()),
    )


def credentials(infra: Config) -> Json:
    """A container's fields for `storage.secret`, and for the run's own variables that concern S3."""
    plain = present(TAO_S3_ENDPOINT=infra.get("storage.endpoint")) | {
        name: value for name, value in texts(infra, "launch.env").items() if _concerns_s3(name)
    }
    env = {entry["name"]: entry for entry in variables(plain)} | {
        name: {"name": name, "valueFrom": {"secretKeyRef": {"key": name} | reference}}
        for name, reference in infra.get("launch.secretEnv", {}).items()
        if _concerns_s3(name)
    }
    secret = infra.get("storage.secret")
    return present(env=list(env.values()), envFrom=secret and [{"secretRef": {"name": secret}}])


def s3_script(lines: list[str]) -> str:
    return script(lines, first=["s3.sh"])


def fetch_lines(fetches: Iterable[Fetch]) -> list[str]:
    return [
        f"fetch {'optional' if fetch.optional else 'required'} {quote(fetch.source)} {fetch.path}" for fetch in fetches
    ]


def with_run_folder(template: Json, folder: Folder, path: str) -> Json:
    """The kubelet makes the folder, with the permissions of its volume."""
    volume = folder.volume
    return mount(template, volume.name, volume.source, path, subPath=folder.sub_path)
