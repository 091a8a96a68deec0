"""The dependency rule of docs/architecture.md. Each function gives what breaks it, as sentences."""

import posixpath
import re

PUBLIC = "the public headers"

# Each part, and the others that it may use. A file is in the first part whose pattern starts it.
_CORE = {"core", PUBLIC}
_RUNTIME = {*_CORE, "device", "protocol", "kernel", "registry"}
_COMPILER = {*_CORE, "protocol", "compiler"}
_LIBGEMS = {*_RUNTIME, "c", "ops", "mpi"}
PARTS = [
    (r"runtime/(mpi/)?include/", PUBLIC, set()),
    (r"runtime/core/", "core", _CORE),
    (r"runtime/device/", "device", _CORE),
    # What libgems and the compiler say to each other.
    (r"runtime/kernel/(protocol|report_format|ttir_text)\.", "protocol", _CORE),
    (r"runtime/kernel/", "kernel", {*_CORE, "device", "protocol"}),
    (r"runtime/registry/", "registry", _RUNTIME),
    (r"runtime/c/", "c", _RUNTIME),
    (r"runtime/mpi/", "mpi", _CORE),
    (r"runtime/compiler/", "compiler", _COMPILER),
    (r"ops/", "ops", _RUNTIME),
    (r"vendors/common/", "vendors/common", _CORE),
    (r"vendors/(\w+)/codegen/", r"\1's codegen", _COMPILER),
    (r"vendors/(\w+)/ops/", r"\1's operators", {*_RUNTIME, "ops"}),
    # A built-in driver has no more of the runtime than an outside one could bring along.
    (r"vendors/(\w+)/", r"\1's driver", {*_CORE, "vendors/common"}),
    (r"tools/gems-compiler/", "gems-compiler", _COMPILER),
    (r"tools/", "tools", _LIBGEMS),
    (r"python/", "python", _LIBGEMS),
]
PRODUCT = ("runtime", "ops", "vendors", "tools", "python")

# The functions of the operators are declared among the public headers, for gems/gems.h alone.
_OPERATORS_HEADER = re.compile(r"gems/ops(\.h|/)")
_LLVM_HEADER = re.compile(r"(llvm|mlir|lld|clang)(-c)?/")
_STANDARD_HEADER = re.compile(r"[a-z_]+|std\w+\.h")
_COMMENT_OR_TEXT = re.compile(
    r"""R"(\w*)\(.*?\)\1"|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])'|(//[^\n]*|/\*.*?\*/)""", re.DOTALL
)


def part_of(path):
    """The part's name, and those that it may use."""
    for pattern, name, uses in PARTS:
        if match := re.match(pattern, path):
            return match.expand(name), {*uses, match.expand(name)}
    return path.partition("/")[0], set()


def without_comments(text):
    return _COMMENT_OR_TEXT.sub(lambda match: "" if match[2] else match[0], text)


def includes_in(text):
    return re.findall(r'^\s*#\s*include\s*[<"](.+?)[>"]', without_comments(text), re.MULTILINE)


def _file_meant(header, by):
    """Its path if it is one of ours, and not simply a neighbour of `by`."""
    if header.startswith("gems/"):
        return f"runtime/include/{header}"
    if header.startswith("../"):
        return posixpath.normpath(posixpath.join(posixpath.dirname(by), header))
    return header if header.partition("/")[0] in (*PRODUCT, "tests", "bench", "examples") else None


def _against_layers(user, owner, what):
    part, uses = part_of(user)
    if (theirs := part_of(owner)[0]) not in uses:
        yield f"{user} {what}, but {part} may not use {theirs}."


def wrong_includes(path, text):
    part, uses = part_of(path)
    if not uses:
        yield f"{path} is in no part."
    for header in includes_in(text):
        if meant := _file_meant(header, path):
            yield from _against_layers(path, meant, f"includes {header}")
        if _LLVM_HEADER.match(header) and not (part == "compiler" or part.endswith("codegen")):
            yield f"{path} includes {header}, but only the compiler may have LLVM."
        is_for_operators = path.endswith("gems/gems.h") or "gems/ops" in path
        if _OPERATORS_HEADER.match(header) and path.startswith("runtime/") and not is_for_operators:
            yield f"{path} includes {header}, but the runtime knows no operator."


def foreign_headers(path, text):
    """Only a host that chooses the C interface needs DLPack's header."""
    if part_of(path)[0] != PUBLIC:
        return
    for header in includes_in(text):
        is_dlpack = path.endswith("gems/c_api.h") and header == "dlpack/dlpack.h"
        is_ours = header.startswith("gems/") and header != "gems/c_api.h"
        if not (is_ours or is_dlpack or _STANDARD_HEADER.fullmatch(header)):
            yield f"{path} is public, and includes {header}."


def vendors_named(path, text, vendors):
    """In an identifier or a text of the runtime. A comment may give a reason that names one."""
    if not path.startswith("runtime/"):
        return
    # That is LLVM's name for what SPIR-V calls SubgroupSize, on any device.
    code = without_comments(text).replace('"intel_reqd_sub_group_size"', "")
    words = {*re.findall(r"[a-z]+", code.lower())}
    words |= {word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", code)}
    for vendor in sorted(vendors):
        if words & {vendor, vendor + "s"}:
            yield f"{path} names the vendor {vendor}."


def operators_named(path, text, operators):
    """Where the runtime would tell an operator by its name, or ask the registry for one.

    The bare words would not do: `exp` is also the kernel language's, and `copy` a driver's.
    """
    if not path.startswith("runtime/"):
        return
    before = r"(?:\bop|schema\.name\(\))(?: [=!]= |\.starts_with\()"
    if "registry" in part_of(path)[1]:
        before += r"|\b(?:\w*call|find\w*|look_up|Builtin|OperatorHandle)(?: \w+)?[({]"
    for name in re.findall(rf'(?:{before})\s*"(\w+)"', without_comments(text)):
        if name in operators:
            yield f"{path} names the operator {name}."


def wrong_calls(symbols):
    """`symbols` has a source, a name and whether the source's object file defines it or needs it.

    This sees what includes cannot: a call up the layers through a public header.
    """
    owners = {name: source for source, name, is_defined in symbols if is_defined}
    for source, name, is_defined in symbols:
        if not is_defined and name in owners:
            yield from _against_layers(source, owners[name], f"calls {name}")
