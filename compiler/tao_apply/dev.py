"""The user's dev pod and its Secret."""

import contextlib
import os
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path

from tao_apply.choices import Choices
from tao_apply.console import confirm, say, warn
from tao_apply.credentials import store
from tao_apply.errors import Forbidden
from tao_apply.identity import require_own, user_name
from tao_apply.kube import Kube
from tao_apply.removal import remove
from tao_apply.render import Recipe, compiled
from tao_apply.resources import OWNER, ROLE, Resource
from tao_apply.submit import submit

_SHELL = "if command -v bash >/dev/null; then exec bash; fi; exec sh"


def _may_use_kubectl(kube: Kube, account: str) -> bool:
    subject = f"--as=system:serviceaccount:{kube.namespace}:{account}"
    answer = kube.attempt("auth", "can-i", "create", "jobs.batch", "-n", kube.namespace, subject).stdout
    if answer.startswith((b"yes", b"no")):
        return answer.startswith(b"yes")
    with contextlib.suppress(Forbidden):  # this user may not impersonate
        subjects = (one for binding in kube.find("RoleBinding") for one in binding.at("subjects", ()))
        return any((one["kind"], one["name"]) == ("ServiceAccount", account) for one in subjects)
    return True


def _mention_role_binding(kube: Kube, account: str) -> None:
    if not _may_use_kubectl(kube, account):
        namespace, subject = kube.namespace, f"--serviceaccount={kube.namespace}:{account}"
        kinds = "rayjobs.ray.io,rayclusters.ray.io"
        warn(
            f"service account `{account}` lacks a RoleBinding, so kubectl in the dev pod cannot start runs. Run:\n"
            f"  kubectl -n {namespace} create rolebinding {account}-edit --clusterrole=edit {subject}\n"
            f"  kubectl -n {namespace} create role ray-edit --verb='*' --resource={kinds}\n"
            f"  kubectl -n {namespace} create rolebinding {account}-ray-edit --role=ray-edit {subject}"
        )


def connect(kube: Kube, recipe: Recipe, script: str | None, choices: Choices) -> int:
    source = compiled(kube, recipe)
    submit(kube, source, choices)
    pod = next(made for made in source.objects if made.kind == "Pod")
    _mention_role_binding(kube.within(pod.namespace), pod.at("spec.serviceAccountName", "default"))
    words = (
        "exec",
        "-it" if sys.stdin.isatty() else "-i",
        "-n",
        pod.namespace,
        pod.name,
        "-c",
        pod.at("spec.containers")[0]["name"],
    )
    status = subprocess.run(kube.command(*words, "--", "sh", "-c", script or _SHELL), check=False).returncode
    say(f"{pod.name} is still running. Stop it with `tao-apply dev stop -n {pod.namespace}`.")
    return status


def stop(kube: Kube, name: str | None, user: str | None, yes: bool, force: bool, timeout: int) -> None:
    mine = f"{OWNER}={user_name(user)}"
    pods: list[Resource] = kube.find("Pod", f"{ROLE}=dev" if name else f"{ROLE}=dev,{mine}")
    if not (pods := [pod for pod in pods if name in (None, pod.name)]):
        say(f"there is no such dev pod in namespace {kube.namespace}")
        return
    require_own(pods, user, force)
    confirm("delete", pods, yes)
    remove(kube, pods, timeout)


def setup_secrets(
    kube: Kube, values: Mapping[str, str], ssh_key: str | None, add_rclone: bool, user: str | None
) -> None:
    values, name = dict(values), user_name(user)
    if ssh_key:
        values |= {"SSH_KEY_NAME": Path(ssh_key).name, "SSH_KEY_CONTENT": os.fsdecode(Path(ssh_key).read_bytes())}
    if add_rclone:
        config = Path(os.environ.get("RCLONE_CONFIG") or Path.home() / ".config/rclone/rclone.conf")
        values["RCLONE_CONF"] = os.fsdecode(config.read_bytes())
    store(kube, f"{name}-secrets", values, {OWNER: name})
    _mention_role_binding(kube, "default")
