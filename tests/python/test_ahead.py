"""Tuning and compiling ahead."""

from pathlib import Path

import pytest
import torch

import gems


def test_tune_gives_both_times_and_writes_nothing():
    x = torch.ones(300, 300)
    result = gems.tune("add", x, "f32[300]", alpha=2, out=x, keep=False)
    assert torch.equal(x, torch.ones(300, 300))
    assert (result["device"], result["implementation"]) == ("cpu:0", "add.generic")
    assert 0 < result["tuned_seconds"] <= result["default_seconds"]
    assert result["trials"][0]["knobs"] == result["default_knobs"]
    assert len(result["trials"]) > 1
    assert result["file"] is None


def test_tune_keeps_its_result():
    result = gems.tune("softmax", "f16[3,77]", time_limit=0)
    assert result["key"] in Path(result["file"]).read_text()


def test_tune_is_refused_under_determinism():
    with gems.configured(deterministic=True), pytest.raises(gems.UsageError, match="deterministic"):
        gems.tune("silu", "f32[8]")


def test_an_interrupt_ends_the_tuning(python):
    python(
        """
        import pathlib, signal
        def stop(*_):
            raise KeyboardInterrupt
        signal.signal(signal.SIGALRM, stop)
        signal.setitimer(signal.ITIMER_REAL, 0.01)
        try:
            gems.tune("matmul", "f32[512,512]", "f32[512,512]")
        except KeyboardInterrupt:
            assert not pathlib.Path("cache/tuning").exists()
        else:
            raise AssertionError("It went on.")
        assert gems.tune("silu", "f32[8]", time_limit=0)["file"]
        """,
        GEMS_CACHE_DIR="cache",
    )


def test_autotune_gives_the_first_call_the_same_result_as_the_second(python):
    python(
        """
        import pathlib, numpy as np
        gems.configure(autotune=True)
        x = np.random.default_rng(0).standard_normal((64, 9000), dtype=np.float32)
        first, second = x.copy(), x.copy()
        gems.ops.softmax(first, out=first)
        gems.ops.softmax(second, out=second)
        assert np.array_equal(first, second)
        assert np.allclose(first, np.exp(x) / np.exp(x).sum(1, keepdims=True), rtol=1e-5, atol=0)
        assert len(list(pathlib.Path("cache/tuning").glob("softmax/*.json"))) == 1
        """,
        GEMS_CACHE_DIR="cache",
    )


def test_compile_ahead(python):
    python(
        """
        gems.compile_ahead("softmax", "f32[4,100]", dim=0)
        gems.finish_compiling()
        assert gems.stats()["kernels_compiled"] == 1
        gems.ops.softmax(gems.empty((4, 100)), dim=0)
        assert gems.stats()["kernels_compiled"] == 1
        """,
        GEMS_CACHE_DIR="cache",
    )


def test_a_program_may_end_while_it_compiles(python):
    result = python(
        """
        for power in range(2, 13):
            for kind in ("f16", "bf16", "f32", "f64"):
                gems.compile_ahead("softmax", f"{kind}[4,{2**power}]")
        """,
        GEMS_CACHE_DIR="cache",
    )
    assert result.stderr == ""
    assert not list(python.folder.glob("cache/kernels/.*")), "A draft is left."
