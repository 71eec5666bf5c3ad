from typing import Any

import click

from tao_apply.cli import common

_host_options = common.options(
    common.recipe_options,
    click.option("--role", metavar="ROLE", help="training, generation or gym."),
    common.submitter_option,
    common.on_cluster,
)


@click.group("job", short_help="The Ray jobs on a cluster.")
def command() -> None:
    """The Ray jobs on a cluster.

    Name the cluster by its RECIPE and --role, or by its name in place of the RECIPE. Give neither if the job is a
    run, or the namespace has one cluster.
    """


@command.command("list")
@common.json_option
@_host_options
def list_(kube: Any, as_json: bool, **host: Any) -> None:
    """List a cluster's Ray jobs."""
    from tao_apply.hosted_jobs import Host

    Host(kube, None, **host).list_jobs(as_json)


@command.command()
@click.argument("job_id", metavar="ID")
@common.follow_option
@common.tail_option
@_host_options
def logs(kube: Any, job_id: str, tail: int, follow: bool, **host: Any) -> None:
    """Print a Ray job's log."""
    from tao_apply.hosted_jobs import Host

    Host(kube, job_id, **host).logs(job_id, tail, follow)


@command.command()
@click.argument("job_id", metavar="ID")
@common.consent_options
@_host_options
def stop(kube: Any, job_id: str, yes: bool, force: bool, **host: Any) -> None:
    """Stop a Ray job, and wait until it has ended. The cluster stays."""
    from tao_apply.hosted_jobs import Host

    Host(kube, job_id, **host).stop(job_id, host["user"], yes, force)
