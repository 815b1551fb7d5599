import pytest

from fsbench.testing import assert_contract, registered


@pytest.mark.parametrize(("kind", "name"), registered("fsbench-example"))
def test_contract(kind, name):
    assert_contract(name, kind)
