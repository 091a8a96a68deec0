from collections.abc import Callable
from typing import Any, Literal, SupportsFloat, SupportsIndex, TypeAlias

from typing_extensions import TypeVar

from gems._native import Tensor, _Dims, _DLPack, _DType

_Operand: TypeAlias = _DLPack | SupportsFloat
_Out = TypeVar("_Out", bound=_DLPack, default=Tensor)

def add(
    input: _Operand, other: _Operand, *, alpha: SupportsFloat = 1, out: _Out | None = None
) -> _Out:
    """`input + alpha * other`."""

def mul(input: _Operand, other: _Operand, *, out: _Out | None = None) -> _Out:
    """`input * other`."""

def gelu(
    input: _DLPack, approximate: Literal["none", "tanh"] = "none", *, out: _Out | None = None
) -> _Out:
    """The Gaussian error linear unit; `approximate` is "none" or "tanh"."""

def silu(input: _DLPack, *, out: _Out | None = None) -> _Out:
    """`input * sigmoid(input)`."""

def copy(
    input: _DLPack,
    src: _DLPack | None = None,
    *,
    dtype: _DType | None = None,
    out: _Out | None = None,
) -> _Out:
    """A copy, cast to `dtype`; or `src`, in the shape and the type of `input`."""

def sum(
    input: _DLPack,
    dim: _Dims | None = None,
    keepdim: bool = False,
    *,
    dtype: _DType | None = None,
    out: _Out | None = None,
) -> _Out:
    """The sum, as `dtype` if that is given; integers and booleans otherwise sum to i64."""

def amax(
    input: _DLPack, dim: _Dims | None = None, keepdim: bool = False, *, out: _Out | None = None
) -> _Out:
    """The largest element, or NaN if there is one."""

def argmax(
    input: _DLPack,
    dim: SupportsIndex | None = None,
    keepdim: bool = False,
    *,
    out: _Out | None = None,
) -> _Out:
    """The i64 index of the first largest element or first NaN."""

def softmax(
    input: _DLPack, dim: SupportsIndex = -1, dtype: _DType | None = None, *, out: _Out | None = None
) -> _Out:
    """`exp(input)`, scaled to sum to 1 along `dim`. The input is first cast to `dtype`."""

def layer_norm(
    input: _DLPack,
    normalized_shape: _Dims,
    weight: _DLPack | None = None,
    bias: _DLPack | None = None,
    eps: SupportsFloat = 1e-05,
    *,
    out: _Out | None = None,
) -> _Out:
    """Scales the last dimensions to mean 0 and variance 1, then applies `weight` and `bias`."""

def rms_norm(
    input: _DLPack,
    normalized_shape: _Dims,
    weight: _DLPack | None = None,
    eps: SupportsFloat | None = None,
    *,
    out: _Out | None = None,
) -> _Out:
    """Scales the last dimensions to a root mean square of 1, then applies `weight`."""

def matmul(input: _DLPack, other: _DLPack, *, out: _Out | None = None) -> _Out:
    """The matrix product. A vector counts as a row or a column; leading dimensions broadcast."""

def __getattr__(name: str) -> Callable[..., Any]: ...
