"""The Ray jobs on one cluster, whoever submitted them."""

import json
import time
from collections.abc import Sequence
from typing import Any

import click

from tao_apply import logs
from tao_apply.clusters import declared, is_recipe, named
from tao_apply.console import Wait, confirm, duration, say, table
from tao_apply.errors import Failure
from tao_apply.identity import require_own
from tao_apply.kube import Kube
from tao_apply.log_choice import print_driver
from tao_apply.ray.client import ENDED, Ray
from tao_apply.redaction import redacted
from tao_apply.removal import (
    close_record,
)
from tao_apply.resources import ROLE


class Host:
    """The cluster that a `job` command means: by recipe and role, by name, by the job, or the only one."""

    def __init__(
        self,
        kube: Kube,
        job_id: str | None,
        words: Sequence[str],
        role: str | None,
        submitter: str | None,
        **recipe: Any,
    ) -> None:
        if is_recipe(words, recipe):
            source = declared(kube, words, [f"kuberay.{role or 'training'}"], recipe)
            kube = kube.within(source.namespace)
            names = [made.name for made in source.objects if made.kind == "RayCluster"]
        elif words:
            made = named(kube, words[0], True)
            kube, names = kube.within(made.namespace), [made.ray_cluster or made.name]
        else:
            jobs = kube.find("RayJob", ROLE) if job_id else []
            names = [job.ray_cluster for job in jobs if job.ray_job_id == job_id and job.ray_cluster]
            names = names or [made.name for made in kube.find("RayCluster", ROLE) if role in (None, made.role)]
        if len(names) != 1:
            fix = f"Name one: {', '.join(names)}." if names else "See `tao-apply cluster list -A`, and pass `-n`."
            raise Failure(f"namespace {kube.namespace} has {len(names) or 'no'} such Ray clusters", fix)
        self._kube, self._cluster, self._submitter = kube, names[0], submitter

    def _ray(self) -> Ray:
        return Ray(self._kube, self._cluster, self._submitter, tries=3)

    def _status(self, ray: Ray, job_id: str) -> str:
        if not (job := ray.job(job_id)):
            raise Failure(f"{self._cluster} has no job `{job_id}`", f"See `tao-apply job list {self._cluster}`.")
        return str(job["status"])

    def list_jobs(self, as_json: bool) -> None:
        with self._ray() as ray:
            jobs = sorted(ray.jobs(), key=lambda job: job.get("start_time") or 0)
        # Not the entrypoint or the environment: other people's jobs may have credentials there.
        rows: list[dict[str, Any]] = [
            {"id": job["submission_id"], "status": job["status"], "start_time": job.get("start_time")}
            | {"message": redacted((job.get("message") or "").partition("\n")[0])}
            for job in jobs
        ]
        if as_json:
            click.echo(json.dumps(rows, indent=2))
        else:
            cells = [
                [
                    row["id"],
                    row["status"],
                    duration(time.time() - (row["start_time"] or 0) / 1000),
                    row["message"][:100],
                ]
                for row in rows
            ]
            table(["ID", "STATUS", "AGE", "MESSAGE"], cells)

    def logs(self, job_id: str, tail: int, follow: bool) -> None:
        with self._ray() as ray:
            if self._status(ray, job_id) in ENDED or not follow:
                print_driver(ray, job_id, tail)
                return
        with logs.Follower(self._kube, logs.print_line, tail, self._submitter) as follower:
            follower.driver(self._cluster, job_id)
            for _ in Wait():
                if not follower.following or not self._kube.get("RayCluster", self._cluster):
                    return

    def stop(self, job_id: str, user: str | None, yes: bool, force: bool) -> None:
        kube = self._kube
        with self._ray() as ray:
            if (status := self._status(ray, job_id)) in ENDED:
                say(f"{job_id} has ended already: {status}")
                return
            jobs = [
                job for job in kube.find("RayJob", ROLE) if (job.ray_cluster, job.ray_job_id) == (self._cluster, job_id)
            ]
            require_own(jobs or filter(None, [kube.get("RayCluster", self._cluster)]), user, force)
            confirm("stop", [f"Ray job {job_id} on {self._cluster}"], yes)
            ray.stop(job_id)
            status = self._status(ray, job_id)
        for job in jobs if status == "STOPPED" else ():
            close_record(kube, job.name, "the Ray job was stopped")
        say(f"{job_id} is {status}")
