"""The NCCL probe. A pass is remembered for each cluster, image and profile; a failure is always tried again."""

import contextlib
import json
import re
from hashlib import sha256

import click

from tao_apply import logs
from tao_apply.choices import Choices
from tao_apply.errors import Failure
from tao_apply.kube import Kube
from tao_apply.records import Record, now, state_folder, write_atomically
from tao_apply.removal import live_runs, objects_of, remove
from tao_apply.render import Recipe
from tao_apply.run import unused_attempt
from tao_apply.submit import submit

_HINT = "Try NCCL_P2P_DISABLE=1, NCCL_SOCKET_IFNAME or NCCL_IB_DISABLE=1, as `infra.launch.env.NAME=VALUE`."


def probe(kube: Kube, recipe: Recipe, refresh: bool, choices: Choices) -> None:
    recipe, rendering = recipe.placed(kube)
    click.echo(rendering.warnings, err=True, nl=False)
    first, there = rendering.source.run, kube.within(rendering.source.namespace)
    assert first
    cache = state_folder() / "probes" / f"{first.name}.{sha256(kube.server.encode()).hexdigest()[:8]}.json"
    with contextlib.suppress(FileNotFoundError, ValueError, LookupError, TypeError):
        if not refresh:
            passed = json.loads(cache.read_bytes())
            click.echo(f"{passed['result']} (cached from {passed['time']}; --refresh runs it again)")
            return
    cache.unlink(missing_ok=True)
    is_under_way = any(run.name == first.name for run in live_runs(there))
    source = (rendering if is_under_way else unused_attempt(kube, recipe, rendering)).source
    assert source.run
    status, name = submit(kube, source, choices), source.run.name
    folder = Record(kube.server, name).logs
    results = re.findall(r"NCCL_PROBE_(?:OK|BAD).*", "\n".join(text for _, text in logs.saved(folder)))
    remove(there, objects_of(there, [name]), ids=[name])
    bad = [line for line in results if "_BAD" in line]
    if status or bad or not results:
        raise Failure(f"the probe failed: {bad[0] if bad else f'see the logs in {folder}'}", _HINT)
    write_atomically(cache, {"result": results[0], "time": now(), "cluster": kube.server})
    click.echo(results[0])
