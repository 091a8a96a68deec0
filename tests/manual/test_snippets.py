"""Every block of every page does what the page says. docs/development.md#snippets has the rules."""

import contextlib

import pytest

from tests.manual.pages import all_pages
from tests.manual.programs import Programs
from tests.manual.reader import Reader
from tests.manual.steps import UntestedError, steps_of


@pytest.fixture(scope="module")
def readings(chosen, pool, scratch):
    steps = {}
    for name in chosen:
        with contextlib.suppress(UntestedError):  # Its own test says so.
            steps[name] = steps_of(all_pages()[name])
    programs = Programs(scratch, [step for each in steps.values() for step in each])

    def read(name):
        Reader(scratch / name.replace("/", "_"), programs).follow(steps[name])

    return {name: pool.submit(read, name) for name in steps}


@pytest.mark.parametrize("name", [name for name, page in all_pages().items() if page.blocks])
def test_page(name, readings):
    if steps_of(all_pages()[name]):
        readings[name].result()
