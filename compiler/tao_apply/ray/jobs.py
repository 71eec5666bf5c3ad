"""Hands a compiled RayJob's code and entrypoint to Ray, where KubeRay cannot do it alone."""

import json

from tao_apply.choices import Choices
from tao_apply.console import Wait, say, warn
from tao_apply.errors import Failure, Forbidden, Unreachable
from tao_apply.kube import Kube
from tao_apply.observe import Target, watch
from tao_apply.ray.client import ENDED, Ray
from tao_apply.resources import UPLOAD, Json, Resource, dig
from tao_apply.state import judge


def _connect(kube: Kube, cluster: str, choices: Choices) -> Ray:
    return Ray(kube, cluster, choices.submitter, choices.port)


def _runtime_env(ray: Ray, made: Resource, choices: Choices) -> Json:
    if not (package := choices.package(made)):
        return {}
    say(f"uploading {len(package.archive) / 2**20:.1f} MiB of code to {ray.cluster}")
    ray.upload(package.name, package.archive)
    return {"working_dir": f"gcs://{package.name}"}


def start_hosted(kube: Kube, made: Resource, live: Resource | None, choices: Choices) -> None:
    """The RayJob exists before its driver does, so no driver runs unseen.

    KubeRay submits the same job under the same id, and whichever comes second finds it there.
    """
    if live and (live.at("status.jobStatus") or judge(live).ended):
        return
    job_id, applied = made.ray_job_id, False
    try:
        with _connect(kube, made.host or "", choices) as ray:
            earlier = ray.job(job_id)
            if earlier and live:
                return
            if dig(earlier, "status") in ENDED:
                ray.forget(job_id)  # or KubeRay would report that job's end as this one's
            runtime_env = _runtime_env(ray, made, choices)
            added = {"runtimeEnvYAML": json.dumps(runtime_env)} if runtime_env else {}
            kube.apply([Resource(made, spec=made["spec"] | added)])
            applied = True
            ray.submit(job_id, made.at("spec.entrypoint"), runtime_env)
    except (Forbidden, Unreachable) as error:
        if not applied:
            if UPLOAD in made.annotations:
                raise
            kube.apply([made])
        warn(f"left it to KubeRay to submit {job_id}: {error.message}")


def start_interactive(kube: Kube, made: Resource, choices: Choices, wait: Wait) -> None:
    """A RayJob that waits for its code, on the cluster that KubeRay makes for it."""
    for live, _, status in watch(Target(kube, made.name, made), wait):
        if live and live.at("spec.jobId"):
            return
        if live and live.ray_cluster and status.reason == "Upload":
            with _connect(kube, live.ray_cluster, choices) as ray:
                if not ray.job(made.name):
                    ray.submit(made.name, made.at("spec.entrypoint"), _runtime_env(ray, made, choices))
            kube.patch(made, {"spec": {"jobId": made.name}})
            return
        wait.show(f"{made}: {status}")
    raise Failure(f"{made} ended before its code was uploaded: {status}")
