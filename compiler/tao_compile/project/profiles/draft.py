"""Drafts a site profile: the nearest shipped one, under what a cluster's nodes show."""

import json
import re
from collections import Counter
from collections.abc import Iterator

from tao_compile.bundled import SHIPPED
from tao_compile.diagnostics import Refusal, Span
from tao_compile.model.profile import NO_PROFILE, Profile, load_profile
from tao_compile.model.quantity import amount
from tao_compile.model.schema import KUBERNETES_MINORS, schema
from tao_compile.model.texts import texts
from tao_compile.project.profiles.node_pools import POOL_LABELS, Node, pools_in
from tao_compile.source.dump import to_yaml
from tao_compile.source.files import Sources
from tao_compile.values import Json, present, without_nulls
from tao_compile.well_known import GPU_CLIQUE

Section = tuple[str, Json]  # a comment, and the keys that it explains
_NICS = ("vpc.amazonaws.com/efa", "rdma/")
# These say what state a node is in, not whose it is.
_PASSING_TAINTS = ("node.kubernetes.io/", "node.cloudprovider.", "karpenter.sh/", "ToBeDeleted", "DeletionCandidate")
_WORKER_SHARE = 0.85


def _parent(pool: list[Node]) -> Profile:
    """A provider's profile before a machine's. One that only adds a site's settings to its parent never wins."""
    sources, node = Sources("."), pool[0]
    names = [file.removesuffix(".yaml") for file in sources.listing(f"{SHIPPED}profiles") if file.endswith(".yaml")]
    shipped = (load_profile(sources, None, name, Span(name)) for name in names)
    matching = [
        one for one in shipped if bool(one.gpus) == bool(node.gpus) and node.has(texts(one.config, "nodeSelector"))
    ]
    return min(
        matching,
        key=lambda one: (POOL_LABELS[0] in one.config.get("nodeSelector", {}), len(one.config.layers)),
        default=NO_PROFILE,
    )


def _allocatable(pool: list[Node]) -> dict[str, str]:
    """The least that a node has. A node that lacks a device for the moment does not count."""
    names = sorted({name for node in pool for name in node.allocatable})
    offered = {
        name: [node.allocatable[name] for node in pool if amount(node.allocatable.get(name, 0))] for name in names
    }
    return {
        name: min(amounts, key=amount) if name in ("cpu", "memory") else Counter(amounts).most_common(1)[0][0]
        for name, amounts in offered.items()
        if amounts and (name in ("cpu", "memory") or name.startswith(("hugepages-", *_NICS)))
    }


def _taints(pool: list[Node], parent: Profile) -> Iterator[Section]:
    """Taints on a few nodes mark those nodes, and are not tolerated."""
    counts = Counter(
        (taint["key"], taint.get("value"), taint["effect"])
        for node in pool
        for taint in node.taints
        if not taint["key"].startswith(_PASSING_TAINTS)
    )
    taints = [
        present(key=key, value=value, effect=effect)
        for (key, value, effect), count in counts.items()
        if count * 2 > len(pool)
    ]
    if taints:
        tolerations = [taint | {"operator": "Equal" if "value" in taint else "Exists"} for taint in taints]
        tolerations += [
            one for one in parent.config.get("tolerations", ()) if one["key"] not in {t["key"] for t in taints}
        ]
        yield "The taints that most of these nodes have.", {"taints": taints, "tolerations": tolerations}


def _size(allocatable: dict[str, str]) -> Iterator[Section]:
    yield "What one node can hand out.", present(allocatable=allocatable)
    cpus = int(amount(allocatable.get("cpu", 0)) * _WORKER_SHARE)
    gibibytes = int(amount(allocatable.get("memory", 0)) * _WORKER_SHARE) >> 30
    if cpus and gibibytes:
        requests = {"cpu": cpus, "memory": f"{gibibytes}Gi"}
        yield (
            f"A guess: {_WORKER_SHARE:.0%} of a node, which leaves room for DaemonSets.",
            {"worker": {"requests": requests}},
        )


def _nvlink(pool: list[Node], parent: Profile) -> Iterator[Section]:
    cliques = Counter(node.labels[GPU_CLIQUE] for node in pool if GPU_CLIQUE in node.labels)
    largest = max(cliques.values(), default=0)
    if largest > 1 or (largest and parent.domain_nodes):
        comment = f"NVLink domains: {len(cliques)}. Under KAI, add `topology`: the Topology that has this label."
        yield comment, {"nvlink": {"nodes": largest, "label": GPU_CLIQUE}}
    elif parent.domain_nodes:
        yield f"No node has the label {GPU_CLIQUE}. Runs on several nodes stay Pending until it is there.", {}


def _network(allocatable: dict[str, str], parent: Profile) -> Iterator[Section]:
    # A shared plug-in offers many slots, and one of them reaches every NIC.
    nics = [name for name in allocatable if name.startswith(_NICS)]
    resources: Json = {
        name: 1 if "shared" in name or amount(allocatable[name]) > 32 else allocatable[name] for name in nics
    }
    for name, wanted in parent.config.get("network.resources", {}).items():
        if name not in resources and amount(allocatable.get(name, 0)) < amount(wanted):
            resources[name] = None
    capabilities = ["IPC_LOCK"] if any(name.startswith("rdma/") for name in nics) else None
    comment = "The network devices that the nodes offer. DRA devices do not show there: add them as `claims`."
    yield comment, present(network=present(resources=resources, capabilities=capabilities))


def _version(pool: list[Node]) -> Iterator[Section]:
    minors = [int(found[1]) for node in pool if (found := re.match(r"v?1\.(\d{1,3})\b", node.kubelet))]
    if minors:
        minor = min(max(min(minors), KUBERNETES_MINORS[0]), KUBERNETES_MINORS[-1])
        comment = (
            f"The oldest kubelet is 1.{min(minors)}. Add your operators' versions, if they are not the current ones."
        )
        yield comment, {"versions": {"kubernetes": f"1.{minor}"}}


def _sections(pool: list[Node], selector: dict[str, str]) -> Iterator[Section]:
    parent, node = _parent(pool), pool[0]
    product = next(iter(node.kind.values()), "GPU") if node.gpus else "CPU"
    architecture = node.labels.get("kubernetes.io/arch")
    labels = {label: value for label, value in node.kind.items() if node.gpus} | selector
    yield (
        f"Drafted from {len(pool)} nodes. Read it through, then keep it as profiles/<site>.yaml.",
        present(
            defaults=parent.name,
            description=f"This site's {product} nodes",
            gpus=node.gpus,
            architecture=architecture if architecture in ("amd64", "arm64") else None,
            nodeSelector=labels,
        ),
    )
    yield from _taints(pool, parent)
    if node.gpus:
        allocatable = _allocatable(pool)
        yield "Remove this if the pool scales up.", {"nodes": len(pool)}
        yield from _size(allocatable)
        yield from _nvlink(pool, parent)
        yield from _network(allocatable, parent)
    yield from _version(pool)


def draft(content: bytes, file: str, selector: dict[str, str]) -> str:
    pool, *others = pools_in(content, file, selector)
    sections = list(_sections(pool, selector))
    whole = without_nulls({key: value for _, keys in sections for key, value in keys.items()})
    if faults := schema("profile").faults(whole, lambda _path, _of_key: Span(file)):
        raise Refusal(*faults)
    for other in others:
        if gpus := other[0].gpus:
            sections.append((f"Left out (see --selector): {len(other)} x {gpus} GPUs, {json.dumps(other[0].kind)}", {}))
    return "".join(f"# {comment}\n{to_yaml(keys) if keys else ''}" for comment, keys in sections)
