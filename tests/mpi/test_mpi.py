"""Real jobs under Open MPI's mpirun, all on this machine."""

import os
import re
import shutil

import numpy as np
import pytest

from tests.support.projects import BUILD, ROOT, build, run

MPIRUN = shutil.which("mpirun.openmpi") or "mpirun"
OPEN_MPI = {
    # Shared memory and the loopback interface alone, with no remote shell and no batch system.
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_oob_tcp_if_include": "lo",
    "OMPI_MCA_plm": "isolated",
    "OMPI_MCA_ess_singleton_isolated": 1,
    # What a container needs: it may not read another process's memory, and has few cores.
    "OMPI_MCA_btl_vader_single_copy_mechanism": "none",
    "OMPI_MCA_rmaps_base_oversubscribe": 1,
    "OMPI_MCA_mpi_yield_when_idle": 1,
    "OMPI_ALLOW_RUN_AS_ROOT": 1,
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": 1,
    # hwloc would look for X displays and start OpenCL drivers.
    "HWLOC_COMPONENTS": "-gl,-opencl",
}


def mpirun(ranks, bind="none"):
    return [MPIRUN, "-n", ranks, "--bind-to", bind]


@pytest.fixture
def launch(tmp_path):
    """Runs a command, with keyword arguments as further variables."""
    own = {"PATH": os.environ["PATH"], "HOME": tmp_path, "GEMS_VENDOR": "cpu"}
    return lambda *command, status=0, **env: run(*command, status=status, env=OPEN_MPI | own | env)


@pytest.fixture
def passes(launch):
    """Runs those of mpi_test.cpp's tests that match, which must pass in each process."""

    def check(tests, launcher=(), processes=1, **env):
        output = launch(*launcher, BUILD / "tests/mpi_test", f"--gtest_filter={tests}", **env)
        assert len(re.findall(r"\[  PASSED  \] [1-9]", output)) == processes, output

    return check


@pytest.fixture(scope="module")
def toy(tmp_path_factory):
    """The variables that choose the example vendor. Like the example, it uses the build folder."""
    folder = build(ROOT / "examples/vendor", tmp_path_factory.mktemp("toy"), BUILD)
    return {"GEMS_VENDOR": "toy", "GEMS_VENDOR_PATH": folder}


@pytest.fixture(scope="module")
def example(tmp_path_factory):
    folder = build(ROOT / "examples/data_parallel", tmp_path_factory.mktemp("example"), BUILD)
    return folder / "data_parallel"


def test_three_ranks(passes):
    passes("Collectives.*:Ranks.*", mpirun(3), 3, TEST_RANKS=3)


def test_each_rank_on_a_device_of_its_own(passes, toy):
    passes("Collectives.*:Ranks.*", mpirun(2), 2, TEST_RANKS=2, **toy)


def test_without_a_launcher(passes):
    passes("Collectives.*", TEST_RANKS=1)
    passes("Collectives.TheJob*:Collectives.TakeFew*", TEST_RANKS=1, GEMS_MPI=1)


def test_switched_off_under_a_launcher(passes):
    passes("Collectives.TheJob*:Collectives.TakeFew*", mpirun(2), 2, TEST_RANKS=1, GEMS_MPI=0)


@pytest.mark.large
def test_over_two_to_the_31_elements(passes):
    passes("Collectives.TakeManyRounds", mpirun(2), 2, TEST_EXHAUSTIVE=1)


@pytest.mark.parametrize("test", ["TheHostKeeps", "AnErrorOfMpi", "ARankThatHasLeft"])
def test_lifetime(passes, test):
    passes(f"Lifetime.{test}*", mpirun(2), 2)


def test_the_launcher_of_another_mpi(passes):
    passes("Lifetime.TheLauncherOfAnother*", PMI_RANK=0, PMI_SIZE=2)


def test_ranks_share_the_cores(passes):
    cores = sorted(os.sched_getaffinity(0))[:2]
    confined = ["taskset", "-c", ",".join(map(str, cores)), *mpirun(2)]
    passes("Lifetime.EachRank*", confined, 2, TEST_RANKS=2)
    passes("Lifetime.EachRank*", [*confined, "sh", "-c", '"$@"; exit', "sh"], 2, TEST_RANKS=2)
    passes("Lifetime.EachRank*", confined, 2, TEST_RANKS=1, GEMS_MPI=0)


def test_a_rank_that_fails_ends_the_job(launch, example):
    second = ["-n", 1, "env", "GEMS_DEVICE=cpu:7", example]
    assert "no usable device cpu:7" in launch(*mpirun(1), example, ":", *second, status=1)


def report(output):
    lines = map(str.split, output.splitlines())
    return {name: np.array(values, dtype=float) for name, *values in lines}


@pytest.mark.parametrize("device", ["cpu", "toy"])
def test_the_example_gives_the_result_of_one_process(launch, example, toy, tmp_path, device):
    env = toy if device == "toy" else {}
    alone = report(launch(example, GEMS_CACHE_DIR=tmp_path / "apart"))
    first, second = (report(launch(*mpirun(2), example, **env)) for _ in range(2))
    # What is left is the noise: a tenth of a uniform one, whose variance is 1/3.
    assert alone["loss"] == pytest.approx(0.01 / 3, rel=0.15)
    for name in ("loss", "weights"):
        np.testing.assert_allclose(first[name], alone[name], rtol=1e-5)
        np.testing.assert_array_equal(second[name], first[name])
    assert first["compiled"].sum() > 0
    assert second["compiled"].tolist() == [0, 0]
