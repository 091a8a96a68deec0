"""The tree keeps the rules."""

import json
import re
import subprocess
import tomllib

from tests.layers import rules
from tests.support.projects import BUILD, ROOT

SOURCES = {
    str(path.relative_to(ROOT)): path.read_text()
    for folder in rules.PRODUCT
    for path in sorted((ROOT / folder).rglob("*"))
    if path.suffix in (".c", ".cpp", ".h")
}


def breaches(rule, *facts):
    assert "runtime/core/tensor.cpp" in SOURCES
    return [breach for path, text in SOURCES.items() for breach in rule(path, text, *facts)]


def test_includes_point_one_way():
    assert breaches(rules.wrong_includes) == []


def test_a_public_header_needs_no_other_library():
    assert breaches(rules.foreign_headers) == []


def test_the_runtime_names_no_vendor():
    records = [tomllib.loads(file.read_text()) for file in ROOT.glob("vendors/*/vendor.toml")]
    # A CPU is also the host, which the runtime must know.
    vendors = {record["vendor"] for record in records if record["device_name"] != "cpu"}
    assert "nvidia" in vendors
    assert breaches(rules.vendors_named, vendors) == []


def test_the_runtime_names_no_operator():
    listing = subprocess.check_output([BUILD / "bin/gems", "ops", "--json"])
    operators = {op["name"] for op in json.loads(listing)}
    assert "softmax" in operators
    assert breaches(rules.operators_named, operators) == []


def symbols_of_libgems():
    """Without those of the generated lists, by which the runtime finds what is built in."""
    sources = {}
    for entry in json.loads((BUILD / "compile_commands.json").read_text()):
        source = entry["file"].removeprefix(f"{ROOT}/")
        built = re.search(r" -o ((?:runtime|ops|vendors)/\S+)", entry["command"])
        if built and source in SOURCES and not source.startswith("runtime/mpi/"):
            sources[built[1]] = source
    command = ["nm", "--print-file-name", "--extern-only", "--demangle", *sources]
    listing = subprocess.check_output(command, cwd=BUILD, text=True)
    return [
        (sources[built], name, kind != "U")
        for built, kind, name in re.findall(r"(?m)^(\S+?):[ 0-9a-f]+ ([UTDBR]) (.+)", listing)
    ]


def test_calls_point_one_way():
    symbols = symbols_of_libgems()
    assert ("runtime/c/host.cpp", "gems::stats()", False) in symbols
    assert ("runtime/core/stats.cpp", "gems::stats()", True) in symbols
    assert list(rules.wrong_calls(symbols)) == []


def test_no_source_is_long():
    assert [path for path, text in SOURCES.items() if text.count("\n") >= 600] == []
