"""PyTorch's gloo all-reduce between two pods, through the probe and through the torchrun wrapper."""

import json
from hashlib import sha256

import pytest

from support.pods import with_python
from support.tao import AWKWARD, bundle, spec

SUM = b"""\
import json, os, sys, torch, torch.distributed as distributed
distributed.init_process_group("gloo")
rank = distributed.get_rank()
total = torch.tensor([10.0**rank])
distributed.all_reduce(total)
shape = [os.environ[name] for name in ("TAO_NODE_COUNT", "TAO_GPUS_PER_NODE", "TAO_NODE_RANK")]
with open(f"/results/{rank}.json", "w") as file:
    json.dump({"sum": total.item(), "shape": shape, "args": sys.argv[1:]}, file)
distributed.destroy_process_group()
"""


@pytest.fixture(scope="module")
def runs(site):
    site.project.write("sum.py", SUM)
    execution = {
        "distributed": {"launcher": "torchrun", "processes_per_node": 1},
        "supporting_files": [{"source": "sum.py", "destination": "sum.py", "sha256": sha256(SUM).hexdigest()}],
    }
    wrapped = bundle("python3 /tao-run/sum.py", args=AWKWARD, nodes=2, execution=execution)
    # An all-reduce that never returns, as on a broken fabric.
    hang = site.volume / "hang/torch"
    hang.mkdir(parents=True)
    (hang / "__init__.py").write_text("")
    (hang / "distributed.py").write_text("import time\ndef init_process_group(*_, **__): time.sleep(9999)\n")
    (hang.parent / "torchrun").write_text('#!/bin/sh\nwhile [ "$1" != -- ]; do shift; done; shift; exec "$@"\n')
    (hang.parent / "torchrun").chmod(0o755)
    hanging = with_python()
    env = {entry["name"]: entry for entry in hanging["spec"]["containers"][0]["env"]}
    env["PATH"]["value"] = f"/mnt/work/hang:{env['PATH']['value']}"
    broken = {"podTemplate": hanging, "launch": {"env": {"PYTHONPATH": "/mnt/work/hang"}}, "deadlines": {"run": 2}}
    return site.start(
        {
            "probe": site.compile("net", spec("true"), "--probe", podTemplate=with_python()),
            "wrapped": site.compile("wrapped", wrapped, podTemplate=with_python()),
            "hung": site.compile("hung", spec("true"), "--probe", **broken),
        }
    )


def test_a_probe_that_hangs_says_so_and_fails(runs):
    assert runs["hung"].outcome() == "Failed"
    assert "NCCL_PROBE_BAD no result within 2 s" in runs["hung"].all_logs()


def test_the_probe_adds_up_two_nodes(runs):
    runs["probe"].assert_completes()
    assert "NCCL_PROBE_OK sum=2 backend=gloo" in runs["probe"].log(0)


def test_the_torchrun_wrapper_joins_two_nodes_and_keeps_the_arguments(runs):
    run = runs["wrapped"]
    run.assert_completes()
    for rank in (0, 1):
        assert json.loads(run.read(f"{rank}.json")) == {"sum": 11, "shape": ["2", "1", str(rank)], "args": AWKWARD}
