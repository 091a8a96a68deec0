"""What headers declare, as the compiler understands it: read from its debugging information."""

import os
import re
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

from elftools.elf.elffile import ELFFile

C = [os.environ.get("CC", "gcc"), "-xc", "-std=gnu99"]
CXX = [os.environ.get("CXX", "g++"), "-xc++", "-std=c++20"]
RECORDS = ("DW_TAG_structure_type", "DW_TAG_class_type", "DW_TAG_union_type")


def compiler_output(language, folders, source, *options):
    command = [*language, *(f"-I{folder}" for folder in folders), *options, "-"]
    return subprocess.run(
        command, input=source, stdout=subprocess.PIPE, text=True, check=True
    ).stdout


@contextmanager
def compiled(language, folders, source):
    """The entry of the source file, with every type that it can see."""
    with tempfile.TemporaryDirectory() as folder:
        result = Path(folder, "probe.o")
        options = ["-gdwarf-5", "-fno-eliminate-unused-debug-types", "-c", "-o", result]
        compiler_output(language, folders, source, *options)
        with result.open("rb") as file:
            yield next(ELFFile(file).get_dwarf_info().iter_CUs()).get_top_DIE()


def attribute(entry, name, otherwise=None):
    found = entry.attributes.get(f"DW_AT_{name}")
    return otherwise if found is None else found.value


def name_of(entry):
    return attribute(entry, "name", b"").decode()


def type_of(entry):
    return entry.get_DIE_from_attribute("DW_AT_type") if "DW_AT_type" in entry.attributes else None


def children(entry, *tags):
    return [child for child in entry.iter_children() if child.tag in tags]


def spelling(entry):
    """A type of C, read from right to left."""
    if entry is None:
        return "void"
    match entry.tag:
        case "DW_TAG_pointer_type":
            return f"{spelling(type_of(entry))}*"
        case "DW_TAG_const_type":
            return f"{spelling(type_of(entry))} const"
        case "DW_TAG_array_type":
            [extent] = entry.iter_children()
            count = attribute(extent, "count") or attribute(extent, "upper_bound") + 1
            return f"{spelling(type_of(entry))}[{count}]"
        case "DW_TAG_subroutine_type":
            parameters = ", ".join(spelling(type_of(each)) for each in entry.iter_children())
            return f"{spelling(type_of(entry))}({parameters})"
    return name_of(entry)


def members(record, path, start=0):
    """Each member's offset and type. Those of a nameless struct or union count as the outer's."""
    for member in children(record, "DW_TAG_member"):
        name, kind = f"{path}.{name_of(member)}", type_of(member)
        offset = start + attribute(member, "data_member_location", 0)
        if kind.tag in RECORDS and not name_of(kind):
            yield from members(kind, name, offset)
        else:
            yield name, (offset, spelling(kind))


def c_declarations(include):
    """Of gems/c_api.h and all that it includes, by name: the value of a constant, the type of a
    function or a typedef, the size of "struct NAME", and the offset and type of "NAME.member"."""
    source = "#include <gems/c_api.h>\n"
    macros = compiler_output(C, [include], source, "-E", "-dM")
    found = dict(re.findall(r"^#define (GEMS_(?!VERSION)\w+)(.*)$", macros, re.MULTILINE))

    # A function is described only if it is used.
    text = compiler_output(C, [include], source, "-E", "-P")
    for function in re.findall(r'"default"\)\)\)[^(]*\b(gems_\w+)\(', text):
        source += f"typedef __typeof__({function}) type_of_{function};\n"

    with compiled(C, [include], source) as file:
        for entry in file.iter_children():
            name = name_of(entry).removeprefix("type_of_")
            if entry.tag == "DW_TAG_enumeration_type":
                values = {name_of(it): attribute(it, "const_value") for it in entry.iter_children()}
                found |= {name: value for name, value in values.items() if name.startswith("GEMS_")}
            elif name.startswith("gems_") and entry.tag == "DW_TAG_typedef":
                found[name] = spelling(type_of(entry))
            elif name.startswith("gems_") and "DW_AT_byte_size" in entry.attributes:
                found[f"struct {name}"] = attribute(entry, "byte_size")
                found |= members(entry, name)
    return found


def is_public(entry, parent):
    public, private = 1, 3
    usual = private if parent.tag == "DW_TAG_class_type" else public
    return attribute(entry, "accessibility", usual) == public


def cxx_lines(scope, path):
    for entry in scope.iter_children():
        name = f"{path}::{name_of(entry)}"
        # A template's instances count only as parts of other types.
        if "<" in name or "DW_AT_declaration" in entry.attributes or not is_public(entry, scope):
            continue
        if entry.tag == "DW_TAG_member":
            yield f"{name} is at byte {attribute(entry, 'data_member_location', 0)}"
        elif entry.tag == "DW_TAG_enumerator":
            yield f"{name} = {attribute(entry, 'const_value')}"
        elif entry.tag in (*RECORDS, "DW_TAG_enumeration_type") and name_of(entry):
            yield f"{name} has the size {attribute(entry, 'byte_size')}"
            yield from cxx_lines(entry, name)
        elif entry.tag == "DW_TAG_namespace":
            yield from cxx_lines(entry, name)


def cxx_types(folders, source):
    """A line for each type in the namespace gems, each public data member and each enumerator."""
    with compiled(CXX, folders, source) as file:
        spaces = [each for each in children(file, "DW_TAG_namespace") if name_of(each) == "gems"]
        return [line for space in spaces for line in cxx_lines(space, "gems")]
