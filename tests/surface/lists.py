"""Adds what is new in the public surface to the lists in frozen/. See docs/compatibility.md."""

import argparse
import json
import re
import sys
from pathlib import Path

from tests.support.projects import BUILD, ROOT, run
from tests.surface.declarations import cxx_types
from tests.surface.python_names import python_names

FROZEN = Path(__file__).with_name("frozen")
ABBREVIATIONS = {
    r"std::__cxx11::basic_string<char, .*?allocator<char> ?> ?": "std::string ",
    r"std::basic_string_view<char, std::char_traits<char> ?> ?": "std::string_view ",
    r"gems::SmallVector<long, 6ul>": "gems::Dims",
    r"std::vector<(.+?) ?, std::allocator<\1 ?> ?>": r"std::vector<\1>",
    r" (?=[>),])|\[abi:cxx11\]": "",
    r"  ": " ",
}


def symbols(library):
    """The version of each symbol that a library exports, by its name in the source."""
    table = run("nm", "--dynamic", "--defined-only", "--demangle", BUILD / "lib" / library)
    for long, short in ABBREVIATIONS.items():
        table = re.sub(long, short, table)
    # Those of the kind A are the versions themselves.
    return dict(re.findall(r"^\w+ [^A] (.+?)(?:@@(.+))?$", table, re.MULTILINE))


def public_symbols(library):
    return [name for name in symbols(library) if "gems::internal::" not in name]


def gems(*words):
    return run(BUILD / "bin/gems", *words, env={"GEMS_VENDOR": "cpu"})


def command_lines(*words):
    """The command, its options, and all that for each command below it."""
    command = " ".join(["gems", *words])
    sections = dict(re.findall(r"^(\w+):\n((?:  .*\n)+)", gems(*words, "--help"), re.MULTILINE))
    yield command
    for spellings in re.findall(r"^  (-\S+)", sections["Options"], re.MULTILINE):
        yield from (f"{command} {option}" for option in spellings.split(","))
    for word in re.findall(r"^  (\w\S*)", sections.get("Commands", ""), re.MULTILINE):
        yield from command_lines(*words, word)


def variables():
    folders = ("ops", "python", "runtime", "tools/gems", "tools/gems-compiler", "vendors")
    for file in (file for folder in folders for file in (ROOT / folder).rglob("*")):
        if file.suffix in (".cpp", ".h", ".py"):
            yield from re.findall(r'"(GEMS_[A-Z0-9_]+)"', file.read_text())


def types():
    folders = [ROOT / "runtime/include", ROOT / "runtime/mpi/include"]
    return cxx_types(folders, "#include <gems/gems.h>\n#include <gems/mpi.h>\n")


LISTS = {
    "command": command_lines,
    "cxx_types": types,
    "libgems": lambda: public_symbols("libgems.so"),
    "libgems_mpi": lambda: public_symbols("libgems_mpi.so"),
    "operators": lambda: [op["schema"] for op in json.loads(gems("ops", "--json"))],
    "python": python_names,
    "variables": variables,
}


def listed(name):
    return set((FROZEN / f"{name}.txt").read_text().splitlines())


def main():
    parser = argparse.ArgumentParser(prog="./dev surface", description=__doc__)
    parser.add_argument("--remove", action="store_true", help="also drop the lines that have gone")
    remove = parser.parse_args().remove
    is_broken = False
    for name, read in LISTS.items():
        old, new = listed(name), set(read())
        for sign, lines in (("+", new - old), ("-", old - new)):
            for line in sorted(lines):
                print(f"{sign} {name}: {line}")
        kept = new if remove else new | old
        (FROZEN / f"{name}.txt").write_text("".join(f"{line}\n" for line in sorted(kept)))
        is_broken |= kept != new
    if is_broken:
        sys.exit(
            "The lines with - stay listed. If docs/compatibility.md lets them go, add --remove."
        )


if __name__ == "__main__":
    main()
