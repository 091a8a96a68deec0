"""The operators, on any DLPack tensors and without a copy.

Each has PyTorch's arguments and meaning, and runs where its tensors are. It returns a new
`gems.Tensor`, or writes into `out` and returns that. Several results are a named tuple, and their
`out` is a tuple too. An operator that a plug-in defines is also here.
"""

from typing import Any as _Any

from gems import _errors, _native, _openmp, _schemas


def __getattr__(name: str) -> _Any:  # noqa: ANN401 (ops.pyi has the types)
    if name == "__all__":
        return __dir__()
    # Tools look for such names, and that should not load the plug-ins.
    if name.startswith("__"):
        raise AttributeError(f"module 'gems.ops' has no attribute {name!r}")
    try:
        op = _native.find_operator(name)
    except _errors.UsageError as error:
        raise AttributeError(str(error)) from None
    _openmp.share_threads()
    doc = _schemas.docstring(op["schema"], op["summary"])
    function = globals()[name] = _native.operator_function(name, doc)
    return function


def __dir__() -> list[str]:
    return [op["name"] for op in _native.operators()]
