"""The ways to define a function of libdevice."""

from collections.abc import Callable, Sequence
from typing import Any

import triton.language as tl

Builtin = Callable[..., Any]

# The type that each operand is converted to. `REAL` ones share f64 if any is that, else f32; and
# `INTEGER` ones the type that Triton would add them in, of 32 bits at least.
REAL = "real"
INTEGER = "integer"
Operands = Sequence[Any]


def extern(name: str, *operands: Any, result: Any = None) -> Builtin:
    """One that the compiler knows. Its result has the first operand's type, unless given."""

    def emit(values: list[Any], semantic: Any, generator: Any) -> Any:
        types = tuple(value.dtype for value in values)
        symbols = {types: (f"gems_{name}", types[0] if result is None else result)}
        return tl.core.extern_elementwise("", "", values, symbols, True, _semantic=semantic)

    return _builtin(name, operands, emit)


def by_exponent(real: Builtin, whole: Builtin) -> Builtin:
    """Takes `whole` for exponents that are a tensor of i32, which a real could not hold."""

    def function(*arguments: Any, _semantic: Any) -> Any:
        is_whole = any(isinstance(n, tl.tensor) and n.dtype.is_int32() for n in arguments[1:])
        return (whole if is_whole else real)(*arguments, _semantic=_semantic)

    function.__name__ = function.__qualname__ = real.__name__
    builtin: Builtin = tl.core.builtin(function)
    return builtin


def takes(*operands: Any, **constants: Any) -> Callable[[Any], Builtin]:
    """For a `triton.jit` function, which then gets tensors of one shape and of these types."""

    def define(body: Any) -> Builtin:
        def emit(values: list[Any], semantic: Any, generator: Any) -> Any:
            keywords = {name: tl.constexpr(value) for name, value in constants.items()}
            return generator.call_JitFunction(body, values, keywords)

        return _builtin(body.__name__, operands, emit)

    return define


def missing(name: str, reason: str) -> Builtin:
    """Triton looks up every name that a kernel's module has imported, so only a call may fail."""

    def refuse(*arguments: Any, _semantic: Any) -> None:
        raise NotImplementedError(f"Gems has no libdevice.{name}: {reason}.")

    builtin: Builtin = tl.core.builtin(refuse)
    return builtin


def _builtin(name: str, operands: Operands, emit: Callable[[list[Any], Any, Any], Any]) -> Builtin:
    def function(*arguments: Any, _semantic: Any, _generator: Any = None) -> Any:
        if len(arguments) != len(operands):
            raise TypeError(f"This function takes {len(operands)} operands, not {len(arguments)}.")
        values = _broadcast(_converted(arguments, operands, _semantic), _semantic)
        return emit(values, _semantic, _generator)

    function.__name__ = function.__qualname__ = name
    builtin: Builtin = tl.core.builtin(function)
    return builtin


def _converted(arguments: Sequence[Any], operands: Operands, semantic: Any) -> list[Any]:
    values = [each.value if isinstance(each, tl.constexpr) else each for each in arguments]

    def shared(kind: str) -> Any:
        group = [value for value, each in zip(values, operands, strict=True) if each is kind]
        given = [value.dtype for value in group if isinstance(value, tl.tensor)]
        if kind is REAL:
            return tl.float64 if tl.float64 in given else tl.float32
        given = given or [semantic.to_tensor(value).dtype for value in group]
        common = tl.int32
        for each in given:
            if not each.is_int():
                raise TypeError(f"This function takes integers, not {each}.")
            common = semantic.integer_promote_impl(common, each)
        return common

    types = [shared(each) if isinstance(each, str) else each for each in operands]
    return [
        semantic.make_scalar(value, to)
        if not isinstance(value, tl.tensor)
        else semantic.cast(value, to)
        for value, to in zip(values, types, strict=True)
    ]


def _broadcast(values: list[Any], semantic: Any) -> list[Any]:
    widest = values[0]
    for value in values[1:]:
        widest, _ = semantic.broadcast_impl_value(widest, value)
    return [semantic.broadcast_impl_value(value, widest)[0] for value in values]
