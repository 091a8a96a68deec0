import contextlib
import io
from pathlib import Path

import numpy as np
import pytest
import torch

import gems

ADD = (Path(__file__).parents[1] / "ttir/add.ttir").read_text()
FILL = """
tt.func public @fill(%to: !tt.ptr<i32>, %value: i32) {
  %z = tt.get_program_id z : i32
  %place = tt.addptr %to, %z : !tt.ptr<i32>, i32
  tt.store %place, %value : !tt.ptr<i32>
  tt.return
}
"""
PRINT = 'tt.print "value" {hex = false, isSigned = array<i32: 1>} : %value : i32'


def test_launch():
    kernel = gems.Kernel(ADD)
    x, out = torch.arange(3000.0), gems.empty(3000)
    kernel.launch(3, x, x, out, 3000)
    assert torch.equal(torch.from_dlpack(out), 2 * x)
    assert (kernel.name, repr(kernel)) == ("add", "<gems.Kernel add>")


def test_three_axes_and_integers_of_either_sign():
    out = np.zeros(4, np.uint32)
    gems.Kernel(FILL, "cpu").launch((1, 1, 3), out, -1)
    assert out.tolist() == [2**32 - 1] * 3 + [0]


def test_a_kernel_is_compiled_once():
    text = FILL.replace("@fill", "@fill_once")
    before = gems.stats()["kernels_compiled"]
    gems.Kernel(text)
    gems.Kernel(text)
    assert gems.stats()["kernels_compiled"] == before + 1


@pytest.mark.parametrize(
    ("grid", "arguments", "error", "message"),
    [
        ((), (np.zeros(1, np.int32), 1), TypeError, "1, 2 or 3 axes"),
        ((1, 1, 1, 1), (np.zeros(1, np.int32), 1), TypeError, "1, 2 or 3 axes"),
        (-1, (np.zeros(1, np.int32), 1), ValueError, "-1"),
        (1, (np.zeros(1, np.float32), 1), ValueError, "f32"),
        (1, (), TypeError, "2 arguments"),
    ],
)
def test_bad_launches(grid, arguments, error, message):
    with pytest.raises(error, match=rf"\[fill\].*{message}"):
        gems.Kernel(FILL).launch(grid, *arguments)


def test_malformed_text_is_an_error_with_its_line():
    with pytest.raises(gems.CompileError, match=r"(?s)(:|line )5\b.*tt\.stor"):
        gems.Kernel(FILL.replace("tt.store", "tt.stor"))


def test_compile_needs_no_device():
    assert gems.compile(FILL, "cpu").startswith(b"\x7fELF")
    with pytest.raises(gems.UsageError, match="pentium"):
        gems.compile(FILL, "cpu:pentium")


def test_prints_go_to_sys_stdout():
    text = FILL.replace("tt.return", PRINT + "\ntt.return")
    with contextlib.redirect_stdout(io.StringIO()) as output:
        gems.Kernel(text).launch(1, np.zeros(1, np.int32), 1234)
    assert output.getvalue().endswith("1234\n")


def test_the_bounds_check_is_an_exception():
    memory = np.zeros(3, np.int32)
    with gems.configured(check_bounds=True), pytest.raises(gems.KernelError, match="fill"):
        gems.Kernel(FILL).launch((1, 1, 3), memory[:2], 7)
    assert memory[2] == 0


def test_a_name_that_is_not_utf8_is_still_shown():
    kernel = gems.Kernel(FILL.replace("@fill", r'@"%s{}\0A\FF"'))
    assert (kernel.name, repr(kernel)) == ("%s{}\n\ufffd", "<gems.Kernel %s{}\n\ufffd>")
