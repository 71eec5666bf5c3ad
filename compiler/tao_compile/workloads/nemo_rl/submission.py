"""A Ray job on a cluster that is already there. It carries its own files, and unpacks them on the head."""

from shlex import quote

from tao_compile.plan import Files, Unit
from tao_compile.source.config import Config
from tao_compile.workloads.nemo_rl.code import Upload


def on_head(infra: Config, name: str) -> str:
    """A path of our own in a long-lived head pod."""
    return f"{infra.get('submit.execTmpDir', '/tmp').rstrip('/')}/tao-run/{name}"


def exports(values: dict[str, str]) -> list[str]:
    return [f"export {name}={quote(value)}" for name, value in values.items()]


def submission(infra: Config, cluster: Unit, role: str, name: str, job_id: str, files: Files, upload: Upload) -> Unit:
    settings = {"clusterSelector": {"ray.io/cluster": cluster.name}, "jobId": job_id, "submissionMode": "HTTPMode"}
    return Unit("Submission", role, name, settings=settings, files=files, files_at=on_head(infra, name), upload=upload)
