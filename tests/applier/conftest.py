import contextlib
from unittest import mock

import pytest

from applier.helpers import Applier
from support.cluster import Cluster, eventually
from support.needs import shared
from support.project import load_all


def _on(cluster, project):
    with contextlib.closing(Applier(cluster, project)) as applier:
        yield applier


@pytest.fixture
def apply(cluster, project):
    """On a control plane, where no pod runs."""
    yield from _on(cluster, project)


@pytest.fixture
def real(node, project):
    """On a node that runs pods."""
    yield from _on(node, project)


def _install_crds_for_1_29(cluster):
    """It refuses a CEL rule of today's JobSet, for a field that we never set, and one of KAI's Topology."""
    names = ("ray.io_rayjobs", "ray.io_rayclusters", "jobset.x-k8s.io_jobsets")
    crds = [load_all(shared(f"crds/{name}.yaml").read_text())[0] for name in names]
    schema = crds[-1]["spec"]["versions"][0]["schema"]["openAPIV3Schema"]
    del schema["properties"]["spec"]["properties"]["volumeClaimPolicies"]
    cluster.apply(crds)
    eventually(
        lambda: not cluster.kubectl("wait", "--for=condition=Established", "crd", "--all", check=False).returncode
    )


@pytest.fixture(
    params=[pytest.param(name, marks=pytest.mark.xdist_group(name)) for name in ("cluster", "oldest_cluster")]
)
def either(request, project):
    """On the current Kubernetes, and on 1.29."""
    older = mock.patch.object(Cluster, "install_crds", _install_crds_for_1_29)
    with older if request.param == "oldest_cluster" else contextlib.nullcontext():
        cluster = request.getfixturevalue(request.param)
    yield from _on(cluster, project)
