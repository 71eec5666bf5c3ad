"""A cluster's daemon: a Ray job that runs beside training."""

import json
from shlex import join

from tao_compile.model.inputs import Inputs
from tao_compile.model.texts import texts
from tao_compile.names import RAY_JOB, short_hash, with_digest
from tao_compile.plan import Unit
from tao_compile.workloads.common import as_script
from tao_compile.workloads.nemo_rl.code import code_lines, training_upload
from tao_compile.workloads.nemo_rl.submission import exports, on_head, submission
from tao_compile.workloads.network import driver_lines
from tao_compile.workloads.scripts import script


def daemon_unit(inputs: Inputs, cluster: Unit) -> Unit | None:
    """It is named for its own content, so a new training run does not start it again."""
    infra, origin = inputs.infra, (*cluster.origin, "daemon")
    if not (daemon := infra.get(origin)):
        return None
    upload = tuple(daemon.get("rayUploadPaths", ())) or training_upload(infra, long_lived=False)
    setup = [
        *exports(texts(infra, (*origin, "env"))),
        *driver_lines(inputs.hardware, cluster),
        *code_lines(infra, upload),
    ]
    entrypoint, record = as_script(daemon["entrypoint"]), on_head(infra, "daemon.id")
    # The pieces are in it too: the ConfigMap of a name can never change.
    content = [cluster.name, entrypoint, script([*setup, "replace_daemon"]), record, upload, daemon.get("submissionId")]
    digest = short_hash(json.dumps(content))
    name = with_digest(cluster.name, RAY_JOB, "-daemon", digest)
    job_id = f"{daemon['submissionId']}-{digest}" if "submissionId" in daemon else name
    run = f"exec bash -o pipefail {on_head(infra, name)}/entrypoint.sh"
    launcher = script([join(["replace_daemon", record, job_id]), *setup, run], shell="bash")
    files = {"entrypoint.sh": entrypoint, "launch.sh": launcher}
    unit = submission(infra, cluster, f"{cluster.role}-daemon", name, job_id, files, upload)
    return unit._replace(origin=origin, wave=cluster.wave + 1, long_lived=True)
