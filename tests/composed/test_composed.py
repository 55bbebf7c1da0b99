"""A quick share of what benchmarks/composed_deleters.py runs."""

import pytest

import lab
from composed import compose, try_out

SEEDS = [pytest.param(seed, marks=pytest.mark.junction if seed < 15 else ()) for seed in range(60)]
pytestmark = pytest.mark.skipif(not lab.TRAPS, reason="this machine can make no link or mount")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("composed")


@pytest.mark.parametrize("seed", SEEDS)
def test_findings_and_fixes_agree_with_the_lab(seed, folder):
    deleter = compose(seed)
    assert try_out(deleter, folder).faults == [], deleter.text


def test_a_wrong_label_is_noticed(folder):
    """The trial must be able to fail, on what it sees in the lab and on what rmfence says."""
    leaky = next(
        deleter
        for deleter in map(compose, range(1000))
        if deleter.guard == "none" and "over listdir" in deleter.traversal
    )
    faults = try_out(leaky._replace(sound=True), folder).faults
    assert faults == ["is labelled sound, but loses files", "is sound, but gets ['RMF102']"]
