"""The table in tests/faults.md."""

import re
from pathlib import Path

TESTS = Path(__file__).parents[1]


def defined(suffix, pattern):
    texts = (file.read_text() for file in TESTS.rglob(f"*.{suffix}"))
    return {".".join(match.groups()) for text in texts for match in re.finditer(pattern, text)}


def test_each_row_names_tests_that_exist():
    known = defined("cpp", r"\bTEST(?:_[FP])?\((\w+),\s+(\w+)\)") | defined("py", r"def (test_\w+)")
    rows = re.findall(r"(?m)^\|(?! Fault |-).*\|(.*)\|$", (TESTS / "faults.md").read_text())
    named = [re.findall(r"`(.*?)`", row) for row in rows]
    assert named
    assert all(named)
    assert {name for row in named for name in row} - known == set()
