"""The flags that say how a run is launched."""

from pathlib import Path
from typing import NamedTuple

import click

from tao_apply.ray.package import Package, pack
from tao_apply.resources import SUBMIT, UPLOAD, Resource
from tao_apply.source import Source


class Choices(NamedTuple):
    wait: bool = False
    timeout: int | None = None
    dry_run: bool = False
    skip: tuple[str, ...] = ()
    submitter: str | None = None
    repo_root: str | None = None
    replace: bool = False
    recreate: bool = False
    skip_daemons: bool = False
    yes: bool = False
    force: bool = False
    user: str | None = None
    port: int = 0
    until_ready: bool = True  # False waits only for a cluster that a daemon needs

    def package(self, made: Resource) -> Package | None:
        if UPLOAD not in made.annotations:
            return None
        return pack(Path(self.repo_root or ".").resolve(), tuple(made.note(UPLOAD)))

    def completed(self, source: Source) -> "Choices":
        """With the run's own settings where no flag was given."""
        settings = source.run.note(SUBMIT) if source.run else {}
        usual = settings.get("submitter") or ("exec" if settings.get("runMode") == "batch" else None)
        return self._replace(submitter=self.submitter or usual, port=settings.get("localDashboardPort", 0))

    def refuse_idle_flags(self, source: Source) -> None:
        objects = source.objects
        uploads, hosted = any(UPLOAD in made.annotations for made in objects), any(made.host for made in objects)
        for flag, given, applies, subject in (
            ("--submitter", self.submitter, hosted or uploads, "an upload, or a job on a long-lived cluster"),
            ("--repo-root", self.repo_root, uploads, "an upload"),
            ("--replace", self.replace, hosted, "a job on a long-lived cluster"),
            ("--recreate", self.recreate, any(made.kind == "RayCluster" for made in objects), "a long-lived cluster"),
            ("--skip-daemons", self.skip_daemons, any(made.is_daemon for made in objects), "a daemon"),
            ("--wait", self.wait, source.run, "a job"),
        ):
            if given and not applies:
                raise click.UsageError(f"{flag} needs {subject}, and this run has none.")
        if self.wait and self.dry_run:
            raise click.UsageError("--dry-run starts nothing to --wait for.")

    def wanted(self, source: Source) -> Source:
        unwanted = {made.role for made in source.objects if made.is_daemon and self.skip_daemons}
        return source._replace(objects=[made for made in source.objects if made.role not in unwanted])
