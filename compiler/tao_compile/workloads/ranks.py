"""Identical pods that find each other by rank: a Job, an Indexed Job, or a JobSet that restarts them together."""

from typing import NamedTuple

from tao_compile.model.inputs import Inputs
from tao_compile.names import LABEL
from tao_compile.plan import Files, PodGroup, Unit
from tao_compile.pods import TAO, literal, variables
from tao_compile.values import Json, present
from tao_compile.workloads.common import with_files
from tao_compile.workloads.network import node_lines
from tao_compile.workloads.scripts import FILES_AT

JOBSET_JOB = "node"
_RENDEZVOUS_SECONDS = 1800
_PORT = 29500
_INDEX = {"fieldRef": {"fieldPath": "metadata.annotations['batch.kubernetes.io/job-completion-index']"}}


class Ranks(NamedTuple):
    nodes: int
    gpus: int
    restarts: int = 0

    @property
    def name_limit(self) -> int:
        """What the controllers add to a name must still fit in a host name."""
        last = f"-{self.nodes - 1}"
        if self.restarts:
            return LABEL - len(f"-{JOBSET_JOB}-0{last}-abcde")
        return LABEL - len(last) if self.nodes > 1 else LABEL


def _rendezvous(inputs: Inputs, name: str, ranks: Ranks) -> list[Json]:
    """TAO's spelling and torchrun's. TAO reads WORLD_SIZE as the node count, and must not see it on one node."""
    leader = f"{name}-{JOBSET_JOB}-0-0" if ranks.restarts else f"{name}-0"
    several = ranks.nodes > 1
    values = {
        "NNODES": str(ranks.nodes),
        "NUM_GPU_PER_NODE": str(ranks.gpus),
        "NPROC_PER_NODE": str(max(ranks.gpus, 1)),
        "MASTER_ADDR": f"{leader}.{name}" if several else "127.0.0.1",
        "MASTER_PORT": str(int(inputs.infra.get("networking.masterPort", _PORT))),
    }
    if not several:
        return variables(values | {"NODE_RANK": "0"})
    return [
        *variables({"WORLD_SIZE": str(ranks.nodes)} | values),
        {"name": "NODE_RANK", "valueFrom": _INDEX},
        {"name": "TAO_POD_IP", "valueFrom": {"fieldRef": {"fieldPath": "status.podIP"}}},
    ]


def rendezvous_seconds(inputs: Inputs) -> int:
    return int(inputs.infra.get("deadlines.start", _RENDEZVOUS_SECONDS))


def network_lines(inputs: Inputs, ranks: Ranks) -> list[str]:
    """Shell lines that make the network ready."""
    lines = node_lines(inputs.hardware) if ranks.gpus == inputs.hardware.gpus else []
    return lines if ranks.nodes == 1 else [*lines, f"await_rank0 {rendezvous_seconds(inputs)}"]


def torchrun(inputs: Inputs, processes: int, program: str) -> tuple[str, str]:
    """A shell line to run first, and the words to put before the command."""
    # torchrun overwrites WORLD_SIZE with the number of processes, so TAO's tools read the shape from these.
    exports = f'export TAO_NODE_COUNT="$NNODES" TAO_GPUS_PER_NODE={processes} TAO_NODE_RANK="$NODE_RANK"'
    # Without `--`, torchrun would take the command's `--log` for a short form of one of its own flags.
    end = "--" if program.endswith(".py") else "--no-python --"
    return exports, (
        f'torchrun --nnodes="$NNODES" --nproc-per-node={processes} --node-rank="$NODE_RANK" '
        f'--master-addr="$MASTER_ADDR" --master-port="$MASTER_PORT" '
        f"--rdzv-conf=timeout={rendezvous_seconds(inputs)} {end}"
    )


def ranks_unit(
    inputs: Inputs,
    role: str,
    name: str,
    ranks: Ranks,
    image: str | None,
    argv: list[str],
    env: dict[str, str],
    files: Files,
) -> Unit:
    """`argv` is never shell text. It goes through launch.sh if `files` has one, and else runs directly."""
    words = [literal(word) for word in argv]
    command, args = (["/bin/sh", f"{FILES_AT}/launch.sh"], words) if "launch.sh" in files else (words[:1], words[1:])
    ours = _rendezvous(inputs, name, ranks)
    container = present(
        name=TAO,
        image=inputs.infra.get("image", image),
        command=command,
        args=args,
        env=[*(entry for entry in ours if entry["name"] not in env), *variables(env)],
    )
    template = {"spec": {"restartPolicy": "Never", "containers": [container]}}
    group = PodGroup(JOBSET_JOB, "worker", ranks.nodes, ranks.gpus, with_files(template, name) if files else template)
    settings = present(activeDeadlineSeconds=inputs.infra.get("deadlines.run"), restarts=ranks.restarts or None)
    return Unit("JobSet" if ranks.restarts else "Job", role, name, (group,), settings, files=files)
