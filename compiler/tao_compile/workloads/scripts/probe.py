"""One all-reduce over every process, each adding 1. Runs under torchrun, in the run's own image."""

import json
import os
import sys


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
