"""Random tile programs leave the same bytes in memory as their evaluation with NumPy."""

import pytest

from tests.differential.generator import generate
from tests.differential.runner import Runner
from tests.support.device import older_cpu_archs

SAMPLE = range(32)
BATCH = 50


@pytest.fixture(scope="module")
def runner():
    with Runner() as runner:
        yield runner


def assert_all_pass(runner, seeds):
    for seed in seeds:
        if report := runner.check(generate(seed, runner.dtypes)):
            pytest.fail(report, pytrace=False)


@pytest.mark.parametrize("seed", SAMPLE)
def test_a_sample(runner, seed):
    assert_all_pass(runner, [seed])


@pytest.mark.slow
@pytest.mark.parametrize("first", range(1000, 2000, BATCH))
def test_many(runner, first):
    assert_all_pass(runner, range(first, first + BATCH))


@pytest.mark.slow
@pytest.mark.parametrize("arch", older_cpu_archs())
@pytest.mark.parametrize("first", range(2000, 2400, BATCH))
def test_many_with_narrower_vectors(arch, first):
    with Runner(GEMS_DEVICE="cpu", GEMS_CPU_ARCH=arch) as runner:
        assert runner.arch == arch
        assert_all_pass(runner, range(first, first + BATCH))
