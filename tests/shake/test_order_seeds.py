import pytest
from support.ordered import Ordered


@pytest.mark.parametrize("seed", range(20))
def test_a_flaky_pair_among_300_is_named(heisen, seed):
    suite = Ordered(heisen.home, seed)
    assert heisen.json("repro", *suite.arguments())["polluters"] == suite.polluters
