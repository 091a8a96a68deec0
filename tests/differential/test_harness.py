"""The evaluation knows right from undefined, and the runner notices and shrinks what is wrong."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from tests.differential import dtypes
from tests.differential.draft import indented
from tests.differential.generator import generate
from tests.differential.program import SHARE, Launch, Program
from tests.differential.runner import Runner
from tests.differential.tiles import UndefinedError
from tests.differential.worker import TORCH_NAMES
from tests.support.device import needs_host_memory

ONE_PROGRAM = next(seed for seed in range(100) if Launch(seed).grid == (1, 1, 1))


def program_of(*lines):
    body = indented(["i = tl.arange(0, 8)", *lines])
    return Program(ONE_PROGRAM, "\n".join(["def kernel():", *body]))


@pytest.mark.parametrize("name", ["float16", "bfloat16", "float8e4nv", "float8e5"])
def test_narrow_reals_round_and_encode_as_in_pytorch(name):
    dtype = dtypes.BY_NAME[name]
    # Every tie and its neighbours, and every subnormal number.
    patterns = np.arange(2**20, dtype=np.uint32)[:, None] << 12 | np.array([0, 1, 4095], np.uint32)
    with np.errstate(invalid="ignore"):
        values = patterns.view(np.float32)[np.abs(patterns.view(np.float32)) <= dtype.largest]
    expected = torch.from_numpy(values).to(getattr(torch, TORCH_NAMES.get(name, name)))
    stored = dtype.encode(dtype.nearest(values.astype(np.float64)))
    assert np.array_equal(stored.view(np.uint8), expected.view(torch.uint8))
    assert np.array_equal(dtype.decode(stored), expected.double())


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ("tl.store(a_int32 + i // 2, i)", "two lanes"),
        ("tl.load(a_int32 + (i - 1))", "out of bounds"),
        ("7 // i", "division by zero"),
        ("1 << i * 5", "shift"),
        ("(i.to(tl.float32) * 40).to(tl.int8)", "out of range"),
        ("tl.sum(1 / (i + 1).to(tl.float32), 0)", "order"),
        ("tl.maximum(i.to(tl.float32), i.to(tl.float32) * -1)", "sign of a zero"),
        ("while tl.sum(i, 0) > 0: pass", "endless"),
    ],
)
def test_what_has_no_single_result_is_refused(line, reason):
    with pytest.raises(UndefinedError, match=reason):
        program_of(line).evaluate(Launch(ONE_PROGRAM))


def test_a_seed_gives_one_program():
    every_type = dtypes.BY_NAME.values()
    assert generate(7, every_type) == generate(7, every_type) != generate(8, every_type)


class Miscompiling(Runner):
    """Stands for a compiler that is off by one in masks."""

    def run(self, program, variant):
        return super().run(
            replace(program, functions=program.functions.replace(" < ", " <= ")), variant
        )


def test_a_wrong_result_is_found_and_shrunk():
    program = program_of(
        "unrelated = tl.load(a_float32 + i) * 2",
        "tl.store(out_float32 + i, unrelated)",
        "for turn in range(3):",
        "    tl.store(out_int32 + i, i * 3 + 1, mask=i < 5)",
    )
    with Miscompiling() as runner:
        report = runner.check(program)
    assert f"Seed {ONE_PROGRAM}: wrong result\nout_int32[5] is " in report
    assert "mask=i < 5" in report
    assert "float32" not in report
    assert "for turn" not in report


@pytest.mark.slow
@needs_host_memory
def test_a_read_past_a_tensor_is_reported_as_a_crash():
    reads = "tl.store(out_int32 + i, tl.load(a_int32 + i + {}))"
    with Runner(GEMS_CHECK_BOUNDS="") as runner:
        assert runner.run(program_of(reads.format(SHARE - 7)), 0).kind == "crash"
        assert runner.check(program_of(reads.format(SHARE - 8))) is None
