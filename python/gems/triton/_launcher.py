"""From a kernel's signature to its native launcher."""

import os
import re
from collections.abc import Container
from typing import Any, TypeAlias

from gems._native import triton as native
from gems._native.triton import Kind, Parameter
from gems._openmp import share_threads
from gems.triton import _versions
from gems.triton._device import device

# Triton's name of a type, or those of a tuple's members.
Type: TypeAlias = "str | tuple[Type, ...]"

_WIDTHS = (8, 16, 32, 64)

C_TYPES = {
    **dict.fromkeys(("i1", "u1"), "int8_t"),
    **{f"i{bits}": f"int{bits}_t" for bits in _WIDTHS},
    **{f"u{bits}": f"uint{bits}_t" for bits in _WIDTHS},
    **dict.fromkeys(("fp16", "bf16", "fp32", "f32", "fp64"), "double"),
}

_DESCRIPTOR = re.compile(r"tensordesc<(\w+)\[([^\]]*)\]")
_KERNEL_FILE = re.compile(r'^#loc = loc\(("[^"]*"):', re.MULTILINE)


def launcher_for(source: Any, metadata: Any) -> native.Launcher:
    from gems.triton._errors import as_triton_errors

    if hasattr(source, "fn"):
        function = source.fn.fn  # None if it comes from one of Inductor's workers.
        ttir = (
            _relocated(metadata.ttir, function.__code__.co_filename) if function else metadata.ttir
        )
        parameters = [
            _parameter(name, source.signature[name], (index,), source.constants)
            for index, name in enumerate(source.fn.arg_names)
            if name in source.signature
        ]
    else:  # `triton.compile` was given a file of TTIR.
        ttir = metadata.ttir
        parameters = [_parameter(f"%arg{key}", type) for key, type in source.signature.items()]
    share_threads()
    with as_triton_errors():
        return native.Launcher(ttir, device(), parameters)


def _relocated(ttir: str, file: str) -> str:
    """Triton's cache knows a kernel by its text and line, and so may give one from another file."""
    cached = _KERNEL_FILE.search(ttir)
    if cached is None or cached[1].endswith('.ttir"'):  # Then the user has overridden it.
        return ttir
    escaped = re.sub(rb'["\\]|[^ -~]', lambda byte: b"\\%02X" % ord(byte[0]), os.fsencode(file))
    return ttir.replace(f"loc({cached[1]}:", f'loc("{escaped.decode()}":')


def _parameter(
    name: str, type: Type, path: tuple[int, ...] = (), constants: Container[tuple[int, ...]] = ()
) -> Parameter:
    if type == "constexpr" or path in constants:
        return Parameter(name, Kind.CONSTANT)
    if isinstance(type, tuple):
        members = [
            _parameter(f"{name}[{index}]", member, (*path, index), constants)
            for index, member in enumerate(type)
        ]
        return Parameter(name, Kind.TUPLE, members=members)
    if type.startswith("*"):
        return Parameter(name, Kind.POINTER, _dtype_of(type[1:].removeprefix("k")))
    if descriptor := _DESCRIPTOR.match(type):
        return _descriptor(name, element=descriptor[1], rank=descriptor[2].count(",") + 1)
    is_unsigned = type.startswith("u") and type != "u1"
    return Parameter(name, Kind.UNSIGNED_NUMBER if is_unsigned else Kind.NUMBER, _dtype_of(type))


def _dtype_of(type: str) -> str:
    """Gems' type of the same size: TTIR's integers have no sign, and fp8 is only ever a byte."""
    if type in ("i1", "u1"):
        return "bool"
    if type.startswith(("fp8", "f8")):
        return "i8"
    if type.startswith("*"):
        return "i64"
    return type.replace("fp", "f").replace("u", "i")


def _descriptor(name: str, element: str, rank: int) -> Parameter:
    """The kernel takes what the descriptor was rewritten to, and then `shape` and `strides`."""
    flags = _versions.descriptor_flags()

    def unpack(descriptor: Any) -> tuple[object, ...]:
        layout = (*descriptor.shape, *descriptor.strides)
        choices = (descriptor.padding == "nan", *(getattr(descriptor, flag) for flag in flags))
        return descriptor.base, *layout, *choices, *layout

    types = [f"*{element}", *["i64"] * 2 * rank, "i1", *["i1"] * len(flags)]
    types += ["i32"] * rank + ["i64"] * rank
    members = [_parameter(name, type) for type in types]
    return Parameter(name, Kind.TUPLE, members=members, unpack=unpack)
