"""A tuning.toml beside a record from outside."""

from pathlib import Path

import pytest
from numpy.testing import assert_array_equal


@pytest.fixture
def tuning(gems):
    return gems.vendor("acme", driver="cpu") / "tuning.toml"


def code(gems, target):
    gems.text("compile", "silu", "f32[10000]", "--target", target, "-o", "k.so")
    return Path("k.so").read_bytes()


def test_it_changes_only_its_vendors_code(gems, tuning):
    usual = code(gems, "acme")
    tuning.write_text("[silu]\ntile = 256\n")
    assert code(gems, "acme") != usual
    assert code(gems, "cpu") == usual


def test_the_largest_blocks_shrink_to_fit_a_tile(gems, tuning):
    tuning.write_text("[matmul]\nblock_m = 1024\nblock_n = 4096\nblock_k = 4096\n")
    for rows in (1, 100):
        factors = f"f32[{rows},64]", "f32[64,64]"
        gems.text("compile", "matmul", *factors, "--target", "acme", "-o", f"{rows}.so")
        assert Path(f"{rows}.so").read_bytes().startswith(b"\x7fELF")


def test_an_archs_table_outranks_the_vendors(gems, tuning):
    targets = ["acme:x86-64", "acme:x86-64-v3"]
    usual = [code(gems, target) for target in targets]
    tuning.write_text('[silu]\ntile = 256\n[arch."x86-64-v3".silu]\ntile = 4096\n')
    assert [code(gems, target) in usual for target in targets] == [False, True]


def test_an_operators_table_outranks_that_for_all(gems, tuning):
    usual = code(gems, "acme")
    tuning.write_text('["*"]\ntile = 256\nblock_m = 16\n')
    assert code(gems, "acme") != usual
    tuning.write_text('[arch."x86-*"."*"]\ntile = 256\n[silu]\ntile = 4096\n')
    assert code(gems, "acme") == usual


def test_a_borrowed_driver_brings_its_vendors_sizes(gems):
    tuning = gems.vendor("acme", driver="cuda") / "tuning.toml"
    assert code(gems, "acme:sm_90") == code(gems, "cuda:sm_90")
    tuning.write_text('["*"]\ntile = 4096\n')
    assert code(gems, "acme:sm_90") != code(gems, "cuda:sm_90")


def test_run_compiles_anew_and_gives_the_same(gems, tuning, sample):
    sample("x.npy", 1000)
    words = ["silu", "x.npy", "--device", "acme"]
    usual = gems.result(*words)
    assert gems.json("run", *words)["kernels_compiled"] == 0
    tuning.write_text("[silu]\ntile = 64\n")
    assert gems.json("run", *words)["kernels_compiled"] == 1
    assert_array_equal(gems.result(*words), usual)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[silu\n", "is not valid TOML at line 1"),
        ("format = 2\n[silu]\ntile = 256\n", "has format 2"),
        ("tile = 256\n", "'tile' must be in an operator's table"),
        ('[silu]\ntile = "256"\n', "at line 2: 'tile' must be a whole number"),
        ("[silu]\ntiles = 256\n", "but its keys are tile"),
        ("[silu]\ntile = 100\n", "must be a power of two from 64 to 65536"),
        ("[silu]\ntile = -64\n", "must be a power of two from 64 to 65536"),
        ('["*"]\ntiles = 256\n', "gives every operator 'tiles', which none has"),
        ('["*"]\ntile = 100\n', "must be a power of two from 64 to 65536"),
        ("[silu]\ntile = [64, 128]\n", "a list to choose from is called candidates.tile"),
        ("[silu]\ncandidates.tile = 64\n", "at line 2: the candidates for 'tile' must be a list"),
        ("[silu]\ncandidates.tile = []\n", "the candidates for 'tile' must be a list"),
        ("[silu]\ncandidates.tile = [64, 1.5]\n", "must be a list of whole numbers"),
        ("[silu]\ncandidates.tile = [64, 100]\n", "= [64, 100], but each must be a power of two"),
        ("[silu]\ncandidates.tiles = [64]\n", "but its keys are tile"),
        ("[sillu]\ntile = 256\n", "Did you mean 'silu'?"),
    ],
)
def test_a_bad_one_warns_and_changes_nothing(gems, tuning, x, text, cause):
    words = ["run", "silu", "x.npy", "--device", "acme"]
    gems.text(*words)
    tuning.write_text(text)
    report, warning = gems.warned(*words)
    assert f"'{tuning}'" in warning
    assert cause in warning
    assert (report["route"], report["kernels_compiled"]) == ("generic", 0)
