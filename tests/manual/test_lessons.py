"""Each lesson passes its own checks, built and started as examples/README.md says."""

import re
import sys

import pytest

from tests.manual.pages import all_pages
from tests.manual.reader import Reader
from tests.support.projects import ROOT

LESSONS = {path.name: path for path in sorted(ROOT.glob("examples/lessons/[0-9]*"))}
INTERPRETERS = {".py": sys.executable, ".sh": "bash"}


def take(lesson, folder, programs):
    if interpreter := INTERPRETERS.get(lesson.suffix):
        return Reader(folder).run(interpreter, lesson)
    return Reader(folder).run(programs.result() / lesson.stem)


def build(folder):
    reader = Reader(folder)
    reader.env |= dict.fromkeys(("CFLAGS", "CXXFLAGS"), "-Wall -Wpedantic -Werror")
    outcome = reader.run_shell(
        "cmake -S examples/lessons -B build/lessons -G Ninja -DCMAKE_PREFIX_PATH=$PWD/build\n"
        "cmake --build build/lessons --parallel 2"
    )
    assert outcome.returncode == 0, outcome.stdout
    return folder / "checkout/build/lessons"


@pytest.fixture(scope="module")
def outcomes(chosen, pool, scratch):
    programs = pool.submit(build, scratch / "lessons")
    # Those that need not wait for the build go first.
    names = sorted(chosen, key=lambda name: LESSONS[name].suffix not in INTERPRETERS)
    return {name: pool.submit(take, LESSONS[name], scratch / name, programs) for name in names}


@pytest.mark.parametrize("name", LESSONS)
def test_lesson(name, outcomes):
    outcome = outcomes[name].result()
    assert outcome.returncode == 0, outcome.stdout
    assert "gems: warning" not in outcome.stdout
    claims = len(re.findall(r"^ *check[( ][^)]", LESSONS[name].read_text(), re.MULTILINE))
    assert len(re.findall(r"^ok  ", outcome.stdout, re.MULTILINE)) == claims > 0, outcome.stdout


def test_they_are_numbered_and_listed_in_order():
    assert [int(name[:2]) for name in LESSONS] == list(range(1, len(LESSONS) + 1))
    links = all_pages()["examples/README.md"].links
    listed = [link.removeprefix("lessons/") for link in links if re.match(r"lessons/\d", link)]
    assert listed == list(LESSONS)
