"""Nothing in `triton.language` is forgotten, by the tests or by the manual."""

import re
from pathlib import Path

import triton.language as tl

HERE = Path(__file__).parent

# The front end's own classes and modules, which emit nothing.
NOT_OPERATIONS = {"block_type", "constexpr_type", "dtype", "pi32_t", "slice", "tensor", "void"}
NAMES = set(tl.__all__) - NOT_OPERATIONS


def test_every_name_is_tested():
    text = "".join(path.read_text() for path in HERE.glob("test_*.py"))
    assert NAMES - set(re.findall(r"\btl\.(\w+)", text)) == set()


def test_every_name_is_in_the_manual():
    text = (HERE.parents[1] / "docs/triton.md").read_text()
    assert NAMES - set(re.findall(r"`(\w+)`", text)) == set()
