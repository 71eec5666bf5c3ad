import pytest

from support.cluster import started
from support.needs import oldest_programs
from support.project import Project

_CLUSTERS = ("node", "cluster", "oldest_cluster")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Tests that share a cluster run in one process, so that it starts once."""
    for item in items:
        name = next((name for name in _CLUSTERS if name in item.fixturenames), None)
        if name and not item.get_closest_marker("xdist_group"):
            item.add_marker(pytest.mark.xdist_group(name))


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path / "project")


@pytest.fixture(scope="session")
def cluster():
    """etcd, the API server, the controller manager and the scheduler, with the operators' CRDs. No pod runs."""
    with started() as running:
        yield running


@pytest.fixture(scope="session")
def oldest_cluster():
    """The same on Kubernetes 1.29."""
    with started(programs=oldest_programs()) as running:
        yield running


@pytest.fixture(scope="session")
def node():
    """The same with one node, `real`, that runs `localhost/busybox:test`, in a network with no way out."""
    with started(real=True) as running:
        yield running
