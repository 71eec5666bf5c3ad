import contextlib

import pytest

from applier.helpers import Applier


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


@pytest.fixture(
    params=[pytest.param(name, marks=pytest.mark.xdist_group(name)) for name in ("cluster", "oldest_cluster")]
)
def either(request, project):
    """On the current Kubernetes, and on 1.29."""
    yield from _on(request.getfixturevalue(request.param), project)
