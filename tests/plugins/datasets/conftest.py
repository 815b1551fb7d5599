import pytest

from fsbench.data.download import downloads_allowed


@pytest.fixture(autouse=True)
def offline():
    """These datasets know their publishers' addresses, which no test may reach."""
    token = downloads_allowed.set(False)
    yield
    downloads_allowed.reset(token)
