"""One all-reduce over every process, each adding 1. Runs under torchrun, in the run's own image."""

import json
import os
import sys
import threading


def give_up(seconds: int) -> None:
    advice = "try NCCL_P2P_DISABLE=1, NCCL_SOCKET_IFNAME or NCCL_IB_DISABLE=1"
    print(f"NCCL_PROBE_BAD no result within {seconds} s; {advice}", flush=True)
    os._exit(1)  # the main thread is stuck in native code


def main() -> int:
    # torchrun overwrites WORLD_SIZE, so the shape comes from TAO's names.
    nodes, per_node = int(os.environ["TAO_NODE_COUNT"]), int(os.environ["TAO_GPUS_PER_NODE"])
    local_rank = int(os.environ.get("LOCAL_RANK", "0"))
    world, rank = nodes * per_node, int(os.environ["TAO_NODE_RANK"]) * per_node + local_rank
    backend = os.environ["TAO_PROBE_BACKEND"]
    if "--dry-run" in sys.argv:
        print(json.dumps({"world_size": world, "rank": rank, "local_rank": local_rank, "backend": backend}))
        return 0

    import torch
    import torch.distributed as distributed

    # torchrun starts this once both nodes are up, so a slow image pull does not read as a broken fabric.
    seconds = int(os.environ["TAO_PROBE_TIMEOUT"])
    watchdog = threading.Timer(seconds, give_up, [seconds])
    watchdog.daemon = True
    watchdog.start()
    if backend == "nccl":
        torch.cuda.set_device(local_rank)
    distributed.init_process_group(backend, rank=rank, world_size=world)
    total = torch.ones(1, device="cuda" if backend == "nccl" else "cpu")
    distributed.all_reduce(total)
    result = int(total.item())
    distributed.destroy_process_group()
    if result != world:
        print(f"NCCL_PROBE_BAD sum={result} expected={world} rank={rank}", flush=True)
    elif rank == 0:
        print(f"NCCL_PROBE_OK sum={result} backend={backend}", flush=True)
    return int(result != world)


if __name__ == "__main__":
    sys.exit(main())
