"""Where a page lists all there is of something, the code has the same."""

import json
import re

from tests.manual.pages import all_pages, project_files
from tests.support.projects import BUILD, ROOT, run


def gems(*words):
    return run(BUILD / "bin/gems", *words, env={"GEMS_VENDOR": "cpu"})


def rows(page, after=""):
    """The cells of the tables that follow a heading, up to the next."""
    text = all_pages()[page].text
    if after:
        text = text.partition(f"## {after}\n")[2].partition("\n## ")[0]
    lines = re.findall(r"^\|(.*)\|\n(?!\|---)", text, re.MULTILINE)
    return [[cell.strip() for cell in line.split("|")] for line in lines if line[0] != "-"]


def listed(page, after=""):
    """What those tables have in backticks in their first column."""
    return {name for row in rows(page, after) for name in re.findall(r"`([^`]+)`", row[0])}


def test_variables():
    sources = [name for name in project_files() if re.match(r"(runtime|vendors)/.*\.cpp", name)]
    text = "".join((ROOT / name).read_text() for name in sources)
    assert listed("docs/environment.md") == set(re.findall(r'"(GEMS_[A-Z_]+)"', text))


def test_commands():
    commands = re.findall(r"^  ([a-z]+)  ", gems("--help"), re.MULTILINE)
    table = all_pages()["docs/command.md"].text.partition("| Exit status")[0]
    assert {"run", "doctor"} < set(commands)
    assert set(re.findall(r"^\| \[`(\w+)`\]", table, re.MULTILINE)) == set(commands)


def test_vendors():
    def row(vendor):
        types = ["yes" if vendor[name] else "no" for name in ("fp64", "bf16", "int64")]
        names = [vendor[name] for name in ("vendor", "device_name", "dispatch_key")]
        return [*names, *types, vendor["driver"] or "plug-in"]

    shown = [[*cells[:6], cells[-1]] for cells in rows("docs/detection.md", "Built-in vendors")]
    assert shown == [row(vendor) for vendor in json.loads(gems("vendors", "--json"))]


def test_the_number_of_operators():
    count = len(json.loads(gems("ops", "--json")))
    assert f"[{count} operators]" in all_pages()["README.md"].text


def test_error_codes():
    header = (ROOT / "runtime/include/gems/error.h").read_text()
    codes = re.findall(r"^  (\w+)(?: = \d+)?,", header, re.MULTILINE)
    assert listed("docs/embedding.md", "Errors") == set(codes)


def test_suites():
    suites = re.findall(r"^\w+ suites: (.*)", run(ROOT / "dev", "help"), re.MULTILINE)
    assert listed("docs/development.md", "Suites") == set(" ".join(suites).split())
