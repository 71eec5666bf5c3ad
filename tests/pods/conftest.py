import pytest

from support.pods import Site


@pytest.fixture(scope="module")
def site(node, tmp_path_factory):
    made = Site(node, tmp_path_factory.mktemp("site"))
    yield made
    made.close()
