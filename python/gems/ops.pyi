# `./dev operators` writes this file from the registry.

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, SupportsFloat, SupportsIndex, TypeAlias

from typing_extensions import TypeVar

from gems._native import Tensor, _Dims, _DLPack, _DType

_Operand: TypeAlias = _DLPack | SupportsFloat
_Out = TypeVar("_Out", bound=_DLPack, default=Tensor)

class _GradInputGradWeightGradBias(NamedTuple):
    grad_input: Tensor
    grad_weight: Tensor
    grad_bias: Tensor

class _OutputLogsumexp(NamedTuple):
    output: Tensor
    logsumexp: Tensor

class _OutputResidual(NamedTuple):
    output: Tensor
    residual: Tensor

class _OutputIndices(NamedTuple):
    output: Tensor
    indices: Tensor

class _OutputMeanRstd(NamedTuple):
    output: Tensor
    mean: Tensor
    rstd: Tensor

class _OutputMask(NamedTuple):
    output: Tensor
    mask: Tensor

class _OutputTotalWeight(NamedTuple):
    output: Tensor
    total_weight: Tensor

class _GradInputGradWeight(NamedTuple):
    grad_input: Tensor
    grad_weight: Tensor

class _GradQueryGradKeyGradValue(NamedTuple):
    grad_query: Tensor
    grad_key: Tensor
    grad_value: Tensor

class _ValuesIndices(NamedTuple):
    values: Tensor
    indices: Tensor

class _VarMean(NamedTuple):
    var: Tensor
    mean: Tensor

def abs(input: _DLPack, *, out: _Out | None = None) -> _Out:
    """The magnitude."""

def adamw_step(
    param: _DLPack,
    grad: _DLPack,
    exp_avg: _DLPack,
    exp_avg_sq: _DLPack,
    step: SupportsIndex,
    lr: SupportsFloat = 0.001,
    beta1: SupportsFloat = 0.9,
    beta2: SupportsFloat = 0.999,
    eps: SupportsFloat = 1e-08,
    weight_decay: SupportsFloat = 0.01,
    *,
    max_exp_avg_sq: _DLPack | None = None,
    maximize: bool = False,
) -> None:
    """One step of AdamW, in place. Steps count from 1, and with `max_exp_avg_sq` it is AMSGrad."""

def adaptive_avg_pool2d(input: _DLPack, output_size: _Dims, *, out: _Out | None = None) -> _Out:
    """The means of so many windows, which cover the image evenly."""

def adaptive_avg_pool2d_backward(
    grad_output: _DLPack, input: _DLPack, *, out: _Out | None = None
) -> _Out:
    """The gradient of adaptive_avg_pool2d."""

def add(
    input: _Operand, other: _Operand, *, alpha: SupportsFloat = 1, out: _Out | None = None
) -> _Out:
    """`input + alpha * other`. Integers wrap, and on booleans it is or."""

def addcdiv(
    input: _DLPack,
    tensor1: _DLPack,
    tensor2: _DLPack,
    *,
    value: SupportsFloat = 1,
    out: _Out | None = None,
) -> _Out:
    """`input + value * tensor1 / tensor2`, of reals."""

def addcmul(
    input: _DLPack,
    tensor1: _DLPack,
    tensor2: _DLPack,
    *,
    value: SupportsFloat = 1,
    out: _Out | None = None,
) -> _Out:
    """`input + value * tensor1 * tensor2`."""

def addmm(
    input: _DLPack,
    mat1: _DLPack,
    mat2: _DLPack,
    *,
    beta: SupportsFloat = 1,
    alpha: SupportsFloat = 1,
    out: _Out | None = None,
) -> _Out:
    """`beta * input + alpha * mm(mat1, mat2)`. If `beta` is 0, `input` is not read."""

def addmv(
    input: _DLPack,
    mat: _DLPack,
    vec: _DLPack,
    *,
    beta: SupportsFloat = 1,
    alpha: SupportsFloat = 1,
    out: _Out | None = None,
) -> _Out:
    """The same as `addmm` for `mv`."""

def all(
    input: _DLPack, dim: _Dims | None = None, keepdim: bool = False, *, out: _Out | None = None
) -> _Out:
    """Whether no element is 0: a bool, or u8 for that type."""

def amax(
    input: _DLPack, dim: _Dims | None = None, keepdim: bool = False, *, out: _Out | None = None
) -> _Out:
    """The largest element, or NaN if there is one."""

def amin(
    input: _DLPack, dim: _Dims | None = None, keepdim: bool = False, *, out: _Out | None = None
) -> _Out:
    """The smallest element, or NaN if there is one."""

def any(
    input: _DLPack, dim: _Dims | None = None, keepdim: bool = False, *, out: _Out | None = None
) -> _Out:
    """Whether an element is not 0: a bool, or u8 for that type."""

def arange(
    start: SupportsFloat,
    end: SupportsFloat | None = None,
    step: SupportsFloat = 1,
    *,
    dtype: _DType | None = None,
    out: _Out | None = None,
) -> _Out:
    """The numbers from `start` up to `end`, or from 0 up to the only one given: by default i64,
    or f32 if any is a real.
    """

def argmax(
    input: _DLPack,
    dim: SupportsIndex | None = None,
    keepdim: bool = False,
    *,
    out: _Out | None = None,
) -> _Out:
    """The i64 index of the first largest element or first NaN; without `dim`, in row-major
    order.
    """

def argmin(
    input: _DLPack,
    dim: SupportsIndex | None = None,
    keepdim: bool = False,
    *,
    out: _Out | None = None,
) -> _Out:
    """The same as `argmax` for the smallest."""

def atan2(input: _Operand, other: _Operand, *, out: _Out | None = None) -> _Out:
    """The angle of the point whose y is `input` and whose x is `other`."""

def avg_pool2d(
    input: _DLPack,
    kernel_size: _Dims,
    stride: _Dims | None = None,
    padding: _Dims = 0,
    ceil_mode: bool = False,
    count_include_pad: bool = True,
    divisor_override: SupportsIndex | None = None,
    *,
    out: _Out | None = None,
) -> _Out:
    """The mean of each window."""

def avg_pool2d_backward(
    grad_output: _DLPack,
    input: _DLPack,
    kernel_size: _Dims,
    stride: _Dims | None = None,
    padding: _Dims = 0,
    ceil_mode: bool = False,
    count_include_pad: bool = True,
    divisor_override: SupportsIndex | None = None,
    *,
    out: _Out | None = None,
) -> _Out:
    """The gradient of avg_pool2d."""

def baddbmm(
    input: _DLPack,
    batch1: _DLPack,
    batch2: _DLPack,
    *,
    beta: SupportsFloat = 1,
    alpha: SupportsFloat = 1,
    out: _Out | None = None,
) -> _Out:
    """The same as `addmm` for `bmm`."""

def batch_norm(
    input: _DLPack,
    running_mean: _DLPack | None,
    running_var: _DLPack | None,
    weight: _DLPack | None = None,
    bias: _DLPack | None = None,
    training: bool = False,
    momentum: SupportsFloat = 0.1,
    eps: SupportsFloat = 1e-05,
    *,
    out: _Out | None = None,
) -> _Out:
    """Normalises each channel by the running statistics; or in training by the batch's, which it
    moves them toward.
    """

def batch_norm_backward(
    grad_output: _DLPack,
    input: _DLPack,
    mean: _DLPack,
    rstd: _DLPack,
    weight: _DLPack | None = None,
    training: bool = False,
    *,
    out: Sequence[_DLPack] | None = None,
) -> _GradInputGradWeightGradBias:
    """The gradients of batch_norm, from what `native_batch_norm` gives."""

def bernoulli(
    input: _Operand,
    size: _Dims | None = None,
    *,
    dtype: _DType | None = None,
    seed: SupportsIndex | None = None,
    offset: SupportsIndex = 0,
    out: _Out | None = None,
) -> _Out:
    """1 with the probability `input`, and else 0."""

def bitwise_and(input: _Operand, other: _Operand, *, out: _Out | None = None) -> _Out:
    """The bits that both have."""

def bitwise_left_shift(input: _Operand, other: _Operand, *, out: _Out | None = None) -> _Out:
    """`input << other`; 0 for a count that is negative or too large."""

def bitwise_not(input: _DLPack, *, out: _Out | None = None) -> _Out:
    """The bits that it lacks."""

def bitwise_or(input: _Operand, other: _Operand, *, out: _Out | None = None) -> _Out:
    """The bits that either has."""

def bitwise_right_shift(input: _Operand, other: _Operand, *, out: _Out | None = None) -> _Out:
    """`input >> other`; only the sign for a count that is negative or too large."""

def bitwise_xor(input: _Operand, other: _Operand, *, out: _Out | None = None) -> _Out:
    """The bits that just one has."""

def bmm(input: _DLPack, mat2: _DLPack, *, out: _Out | None = None) -> _Out:
    """The products of two equal batches of matrices."""

def cat(tensors: Sequence[_DLPack], dim: SupportsIndex = 0, *, out: _Out | None = None) -> _Out:
    """The tensors one after another along `dim`, in a type that holds them all."""

def ceil(input: _DLPack, *, out: _Out | None = None) -> _Out:
    """Rounds up."""

def clamp(
    input: _DLPack,
    min: _Operand | None = None,
    max: _Operand | None = None,
    *,
    out: _Out | None = None,
) -> _Out:
    """`minimum(maximum(input, min), max)`. One of the bounds may be left out."""

def conv1d(
    input: _DLPack,
    weight: _DLPack,
    bias: _DLPack | None = None,
    stride: _Dims = 1,
    padding: _Dims = 0,
    dilation: _Dims = 1,
    groups: SupportsIndex = 1,
    *,
    out: _Out | None = None,
) -> _Out:
    """The same as `conv2d` along one axis."""

def conv1d_input(
    input_size: _Dims,
    weight: _DLPack,
    grad_output: _DLPack,
    stride: _Dims = 1,
    padding: _Dims = 0,
    dilation: _Dims = 1,
    groups: SupportsIndex = 1,
    *,
    out: _Out | None = None,
) -> _Out:
    """The gradient of that convolution along its input."""

def conv1d_weight(
    input: _DLPack,
    weight_size: _Dims,
    grad_output: _DLPack,
    stride: _Dims = 1,
    padding: _Dims = 0,
    dilation: _Dims = 1,
    groups: SupportsIndex = 1,
    *,
    out: _Out | None = None,
) -> _Out:
    """The gradient of that convolution along its weight. That of the bias is a `sum`."""

def conv2d(
    input: _DLPack,
    weight: _DLPack,
    bias: _DLPack | None = None,
    stride: _Dims = 1,
    padding: _Dims = 0,
    dilation: _Dims = 1,
    groups: SupportsIndex = 1,
    *,
    out: _Out | None = None,
) -> _Out:
    """The cross-correlation of images [N, C, H, W], or of one, with `weight` [O, C / groups, KH,
    KW].
    """

def conv2d_input(
    input_size: _Dims,
    weight: _DLPack,
    grad_output: _DLPack,
    stride: _Dims = 1,
    padding: _Dims = 0,
    dilation: _Dims = 1,
    groups: SupportsIndex = 1,
    *,
    out: _Out | None = None,
) -> _Out:
    """The gradient of that convolution along its input."""

def conv2d_weight(
    input: _DLPack,
    weight_size: _Dims,
    grad_output: _DLPack,
    stride: _Dims = 1,
    padding: _Dims = 0,
    dilation: _Dims = 1,
    groups: SupportsIndex = 1,
    *,
    out: _Out | None = None,
) -> _Out:
    """The gradient of that convolution along its weight. That of the bias is a `sum`."""

def copy(
    input: _DLPack,
    src: _DLPack | None = None,
    *,
    dtype: _DType | None = None,
    out: _Out | None = None,
) -> _Out:
    """A copy, cast to `dtype` or to the type of `out`, to which it also broadcasts; or `src`, in
    the shape and the type of `input`.
    """

def cos(input: _DLPack, *, out: _Out | None = None) -> _Out:
    """The cosine."""

def cross_entropy(
    input: _DLPack,
    target: _DLPack,
    weight: _DLPack | None = None,
    *,
    ignore_index: SupportsIndex = -100,
    reduction: str = "mean",
    label_smoothing: SupportsFloat = 0.0,
    out: _Out | None = None,
) -> _Out:
    """`nll_loss` of `log_softmax`, which is never stored. A real target has a probability for
    each class.
    """

def cross_entropy_backward(
    grad_output: _DLPack,
    input: _DLPack,
    target: _DLPack,
    weight: _DLPack | None = None,
    *,
    ignore_index: SupportsIndex = -100,
    reduction: str = "mean",
    label_smoothing: SupportsFloat = 0.0,
    out: _Out | None = None,
) -> _Out:
    """The gradient of cross_entropy along `input`."""

def cumprod(
    input: _DLPack, dim: SupportsIndex, *, dtype: _DType | None = None, out: _Out | None = None
) -> _Out:
    """The running product, in the type that `sum` would have."""

def cumsum(
    input: _DLPack, dim: SupportsIndex, *, dtype: _DType | None = None, out: _Out | None = None
) -> _Out:
    """The running sum, in the type that `sum` would have."""

def div(
    input: _Operand, other: _Operand, *, rounding_mode: str | None = None, out: _Out | None = None
) -> _Out:
    """`input / other`, as a real; or in the operands' type, rounded by "trunc" or "floor"."""

def dot(input: _DLPack, tensor: _DLPack, *, out: _Out | None = None) -> _Out:
    """The inner product of two vectors."""

def dropout(
    input: _DLPack,
    p: SupportsFloat = 0.5,
    training: bool = True,
    *,
    seed: SupportsIndex | None = None,
    offset: SupportsIndex = 0,
    out: _Out | None = None,
) -> _Out:
    """In training, makes each element 0 with the probability `p`, and divides the rest by `1 -
    p`.
    """

def dropout_backward(
    grad_output: _DLPack, mask: _DLPack, scale: SupportsFloat, *, out: _Out | None = None
) -> _Out:
    """The gradient of dropout, from its mask. `scale` is `1 / (1 - p)`."""

def elu(
    input: _DLPack,
    alpha: SupportsFloat = 1,
    scale: SupportsFloat = 1,
    input_scale: SupportsFloat = 1,
    *,
    out: _Out | None = None,
) -> _Out:
    """`scale * input` above 0, and else `scale * alpha * expm1(input_scale * input)`."""

def elu_backward(
    grad_output: _DLPack,
    input: _DLPack,
    alpha: SupportsFloat = 1,
    scale: SupportsFloat = 1,
    input_scale: SupportsFloat = 1,
    is_result: bool = False,
    *,
    out: _Out | None = None,
) -> _Out:
    """The gradient of elu. With `is_result`, its result stands for `input`."""

def embedding(
    input: _DLPack,
    weight: _DLPack,
    padding_idx: SupportsIndex | None = None,
    *,
    out: _Out | None = None,
) -> _Out:
    """The row of `weight` for each index in `input`."""

def embedding_backward(
    grad_output: _DLPack,
    input: _DLPack,
    num_weights: SupportsIndex,
    padding_idx: SupportsIndex | None = None,
    scale_grad_by_freq: bool = False,
    *,
    out: _Out | None = None,
) -> _Out:
    """The gradient of embedding along `weight`. The row `padding_idx` gets none."""

def eq(input: _Operand, other: _Operand, *, out: _Out | None = None) -> _Out:
    """`input == other`."""

def erf(input: _DLPack, *, out: _Out | None = None) -> _Out:
    """The error function."""

def exp(input: _DLPack, *, out: _Out | None = None) -> _Out:
    """e to the power of `input`."""

def exp2(input: _DLPack, *, out: _Out | None = None) -> _Out:
    """2 to the power of `input`."""

def expm1(input: _DLPack, *, out: _Out | None = None) -> _Out:
    """`exp(input) - 1`, also near 0."""

def exponential(
    size: _Dims,
    lambd: SupportsFloat = 1.0,
    *,
    dtype: _DType | None = None,
    seed: SupportsIndex | None = None,
    offset: SupportsIndex = 0,
    out: _Out | None = None,
) -> _Out:
    """Exponential numbers of the rate `lambd`."""

def flash_attention(
    query: _DLPack,
    key: _DLPack,
    value: _DLPack,
    attn_mask: _DLPack | None = None,
    dropout_p: SupportsFloat = 0.0,
    is_causal: bool = False,
    *,
    scale: SupportsFloat | None = None,
    enable_gqa: bool = False,
    seed: SupportsIndex | None = None,
    offset: SupportsIndex = 0,
    out: Sequence[_DLPack] | None = None,
) -> _OutputLogsumexp:
    """`scaled_dot_product_attention`, with the `logsumexp` of each query's scores."""

def flip(input: _DLPack, dims: _Dims, *, out: _Out | None = None) -> _Out:
    """A copy, reversed along `dims`."""

def floor(input: _DLPack, *, out: _Out | None = None) -> _Out:
    """Rounds down."""

def floor_divide(input: _Operand, other: _Operand, *, out: _Out | None = None) -> _Out:
    """`input / other`, rounded down. To divide integers by 0 is an error."""

def fmod(input: _Operand, other: _Operand, *, out: _Out | None = None) -> _Out:
    """What is left of `input / other`, with the sign of `input`."""

def full(
    size: _Dims, fill_value: SupportsFloat, *, dtype: _DType | None = None, out: _Out | None = None
) -> _Out:
    """A tensor of that value: by default bool, i64 or f32, as the value is."""

def fused_add_rms_norm(
    input: _DLPack,
    residual: _DLPack,
    normalized_shape: _Dims,
    weight: _DLPack | None = None,
    eps: SupportsFloat | None = None,
    *,
    out: Sequence[_DLPack] | None = None,
) -> _OutputResidual:
    """`rms_norm` of `input + residual`, and that sum. To work in place, give those two as `out`."""

def gather(input: _DLPack, dim: SupportsIndex, index: _DLPack, *, out: _Out | None = None) -> _Out:
    """For each element of `index`, that of `input` whose place differs only by being that in
    `dim`.
    """

def ge(input: _Operand, other: _Operand, *, out: _Out | None = None) -> _Out:
    """`input >= other`."""

def gelu(input: _DLPack, approximate: str = "none", *, out: _Out | None = None) -> _Out:
    """The Gaussian error linear unit; `approximate` is "none" or "tanh"."""

def gelu_and_mul(
    input: _DLPack,
    other: _DLPack | None = None,
    *,
    approximate: str = "none",
    out: _Out | None = None,
) -> _Out:
    """The same as `silu_and_mul` for `gelu`."""

def gelu_backward(
    grad_output: _DLPack, input: _DLPack, approximate: str = "none", *, out: _Out | None = None
) -> _Out:
    """The gradient of gelu."""

def group_norm(
    input: _DLPack,
    num_groups: SupportsIndex,
    weight: _DLPack | None = None,
    bias: _DLPack | None = None,
    eps: SupportsFloat = 1e-05,
    *,
    out: _Out | None = None,
) -> _Out:
    """The same as `layer_norm` for each group of channels. `weight` and `bias` have one element
    for each channel.
    """

def group_norm_backward(
    grad_output: _DLPack,
    input: _DLPack,
    num_groups: SupportsIndex,
    mean: _DLPack,
    rstd: _DLPack,
    weight: _DLPack | None = None,
    *,
    out: Sequence[_DLPack] | None = None,
) -> _GradInputGradWeightGradBias:
    """The gradients of group_norm, from what `native_group_norm` gives."""

def gt(input: _Operand, other: _Operand, *, out: _Out | None = None) -> _Out:
    """`input > other`."""

def index(input: _DLPack, indices: Sequence[_DLPack | None], *, out: _Out | None = None) -> _Out:
    """`input[indices]`, as in NumPy. None stands for a colon, a bool tensor is a mask, and a
    negative index counts from the end.
    """

def index_add(
    input: _DLPack,
    dim: SupportsIndex,
    index: _DLPack,
    source: _DLPack,
    *,
    alpha: SupportsFloat = 1,
    out: _Out | None = None,
) -> _Out:
    """`input`, with `alpha * source` added where `index_select` would take from."""

def index_put(
    input: _DLPack,
    indices: Sequence[_DLPack | None],
    values: _DLPack,
    accumulate: bool = False,
    *,
    out: _Out | None = None,
) -> _Out:
    """`input`, with `values` put or added where `index` would take from."""

def index_select(
    input: _DLPack, dim: SupportsIndex, index: _DLPack, *, out: _Out | None = None
) -> _Out:
    """The slices along `dim` that `index` names."""

def int_mm(input: _DLPack, mat2: _DLPack, *, out: _Out | None = None) -> _Out:
    """The product of two i8 matrices, as i32."""

def isfinite(input: _DLPack, *, out: _Out | None = None) -> _Out:
    """Whether it is neither NaN nor infinite."""

def isin(
    elements: _Operand,
    test_elements: _Operand,
    *,
    assume_unique: bool = False,
    invert: bool = False,
    out: _Out | None = None,
) -> _Out:
    """Whether each of `elements` equals any of `test_elements`."""

def isinf(input: _DLPack, *, out: _Out | None = None) -> _Out:
    """Whether it is infinite."""

def isnan(input: _DLPack, *, out: _Out | None = None) -> _Out:
    """Whether it is NaN."""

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

def layer_norm_backward(
    grad_output: _DLPack,
    input: _DLPack,
    normalized_shape: _Dims,
    mean: _DLPack,
    rstd: _DLPack,
    weight: _DLPack | None = None,
    *,
    out: Sequence[_DLPack] | None = None,
) -> _GradInputGradWeightGradBias:
    """The gradients of layer_norm, from what `native_layer_norm` gives."""

def le(input: _Operand, other: _Operand, *, out: _Out | None = None) -> _Out:
    """`input <= other`."""

def leaky_relu(
    input: _DLPack, negative_slope: SupportsFloat = 0.01, *, out: _Out | None = None
) -> _Out:
    """`input`, times `negative_slope` where it is below 0."""

def leaky_relu_backward(
    grad_output: _DLPack,
    input: _DLPack,
    negative_slope: SupportsFloat = 0.01,
    *,
    out: _Out | None = None,
) -> _Out:
    """The gradient of leaky_relu."""

def lerp(input: _DLPack, end: _DLPack, weight: _Operand, *, out: _Out | None = None) -> _Out:
    """`input + weight * (end - input)`, of reals."""

def linear(
    input: _DLPack, weight: _DLPack, bias: _DLPack | None = None, *, out: _Out | None = None
) -> _Out:
    """`input` times the transpose of `weight`, plus `bias`."""

def log(input: _DLPack, *, out: _Out | None = None) -> _Out:
    """The natural logarithm."""

def log1p(input: _DLPack, *, out: _Out | None = None) -> _Out:
    """`log(1 + input)`, also near 0."""

def log2(input: _DLPack, *, out: _Out | None = None) -> _Out:
    """The logarithm to base 2."""

def log_softmax(
    input: _DLPack, dim: SupportsIndex = -1, dtype: _DType | None = None, *, out: _Out | None = None
) -> _Out:
    """The logarithm of `softmax`."""

def log_softmax_backward(
    grad_output: _DLPack, output: _DLPack, dim: SupportsIndex = -1, *, out: _Out | None = None
) -> _Out:
    """The gradient of log_softmax, from its result."""

def logical_and(input: _Operand, other: _Operand, *, out: _Out | None = None) -> _Out:
    """Whether neither is 0."""

def logical_not(input: _DLPack, *, out: _Out | None = None) -> _Out:
    """Whether it is 0."""

def logical_or(input: _Operand, other: _Operand, *, out: _Out | None = None) -> _Out:
    """Whether either is not 0."""

def logical_xor(input: _Operand, other: _Operand, *, out: _Out | None = None) -> _Out:
    """Whether just one is 0."""

def logsumexp(
    input: _DLPack, dim: _Dims, keepdim: bool = False, *, out: _Out | None = None
) -> _Out:
    """`log(sum(exp(input)))`, with no overflow."""

def lt(input: _Operand, other: _Operand, *, out: _Out | None = None) -> _Out:
    """`input < other`."""

def masked_fill(input: _DLPack, mask: _DLPack, value: _Operand, *, out: _Out | None = None) -> _Out:
    """`input`, with `value` where `mask` is true."""

def masked_select(
    input: _DLPack, mask: _DLPack, *, size: SupportsIndex | None = None, out: _Out | None = None
) -> _Out:
    """The elements where `mask` is true, in row-major order. `size` is as in `nonzero`, and pads
    with 0.
    """

def matmul(input: _DLPack, other: _DLPack, *, out: _Out | None = None) -> _Out:
    """The matrix product. A vector counts as a row or a column, and leading dimensions
    broadcast.
    """

def max(
    input: _DLPack,
    dim: SupportsIndex | None = None,
    keepdim: bool = False,
    *,
    out: Sequence[_DLPack] | _DLPack | None = None,
) -> Any:
    """`amax`; and with `dim`, also `argmax`."""

def max_pool2d(
    input: _DLPack,
    kernel_size: _Dims,
    stride: _Dims | None = None,
    padding: _Dims = 0,
    dilation: _Dims = 1,
    ceil_mode: bool = False,
    *,
    out: _Out | None = None,
) -> _Out:
    """The largest pixel of each window, or NaN. The stride defaults to the window's size."""

def max_pool2d_backward(
    grad_output: _DLPack,
    input: _DLPack,
    indices: _DLPack,
    kernel_size: _Dims,
    stride: _Dims | None = None,
    padding: _Dims = 0,
    dilation: _Dims = 1,
    ceil_mode: bool = False,
    *,
    out: _Out | None = None,
) -> _Out:
    """The gradient of max_pool2d. Each of `indices` must lie in its window, as those of the
    forward call do.
    """

def max_pool2d_with_indices(
    input: _DLPack,
    kernel_size: _Dims,
    stride: _Dims | None = None,
    padding: _Dims = 0,
    dilation: _Dims = 1,
    ceil_mode: bool = False,
    *,
    out: Sequence[_DLPack] | None = None,
) -> _OutputIndices:
    """`max_pool2d`, and each such pixel's row-major place in its image. A dilated window that is
    all padding gives -1.
    """

def maximum(input: _Operand, other: _Operand, *, out: _Out | None = None) -> _Out:
    """The larger, or NaN if either is."""

def mean(
    input: _DLPack,
    dim: _Dims | None = None,
    keepdim: bool = False,
    *,
    dtype: _DType | None = None,
    out: _Out | None = None,
) -> _Out:
    """The mean, of reals. That of nothing is NaN."""

def min(
    input: _DLPack,
    dim: SupportsIndex | None = None,
    keepdim: bool = False,
    *,
    out: Sequence[_DLPack] | _DLPack | None = None,
) -> Any:
    """`amin`; and with `dim`, also `argmin`."""

def minimum(input: _Operand, other: _Operand, *, out: _Out | None = None) -> _Out:
    """The smaller, or NaN if either is."""

def mm(input: _DLPack, mat2: _DLPack, *, out: _Out | None = None) -> _Out:
    """The product of two matrices."""

def mse_loss(
    input: _DLPack, target: _DLPack, *, reduction: str = "mean", out: _Out | None = None
) -> _Out:
    """The squares of the differences."""

def mse_loss_backward(
    grad_output: _DLPack,
    input: _DLPack,
    target: _DLPack,
    *,
    reduction: str = "mean",
    out: _Out | None = None,
) -> _Out:
    """The gradient of mse_loss along `input`."""

def mul(input: _Operand, other: _Operand, *, out: _Out | None = None) -> _Out:
    """`input * other`. Integers wrap, and on booleans it is and."""

def multinomial(
    input: _DLPack,
    num_samples: SupportsIndex,
    replacement: bool = False,
    *,
    seed: SupportsIndex | None = None,
    offset: SupportsIndex = 0,
    out: _Out | None = None,
) -> _Out:
    """For each row of weights, so many i64 indices that are drawn in proportion to them."""

def mv(input: _DLPack, vec: _DLPack, *, out: _Out | None = None) -> _Out:
    """The product of a matrix and a vector."""

def nan_to_num(
    input: _DLPack,
    nan: SupportsFloat | None = None,
    posinf: SupportsFloat | None = None,
    neginf: SupportsFloat | None = None,
    *,
    out: _Out | None = None,
) -> _Out:
    """Replaces NaN and the infinities: by default with 0, and the type's largest numbers."""

def native_batch_norm(
    input: _DLPack,
    running_mean: _DLPack | None,
    running_var: _DLPack | None,
    weight: _DLPack | None = None,
    bias: _DLPack | None = None,
    training: bool = False,
    momentum: SupportsFloat = 0.1,
    eps: SupportsFloat = 1e-05,
    *,
    out: Sequence[_DLPack] | None = None,
) -> _OutputMeanRstd:
    """`batch_norm`, with the mean and the reciprocal standard deviation that it has used."""

def native_dropout(
    input: _DLPack,
    p: SupportsFloat = 0.5,
    training: bool = True,
    *,
    seed: SupportsIndex | None = None,
    offset: SupportsIndex = 0,
    out: Sequence[_DLPack] | None = None,
) -> _OutputMask:
    """`dropout`, and a mask of the elements that it has kept."""

def native_group_norm(
    input: _DLPack,
    num_groups: SupportsIndex,
    weight: _DLPack | None = None,
    bias: _DLPack | None = None,
    eps: SupportsFloat = 1e-05,
    *,
    out: Sequence[_DLPack] | None = None,
) -> _OutputMeanRstd:
    """`group_norm`, with each group's mean and reciprocal standard deviation."""

def native_layer_norm(
    input: _DLPack,
    normalized_shape: _Dims,
    weight: _DLPack | None = None,
    bias: _DLPack | None = None,
    eps: SupportsFloat = 1e-05,
    *,
    out: Sequence[_DLPack] | None = None,
) -> _OutputMeanRstd:
    """`layer_norm`, with each row's mean and reciprocal standard deviation in f32 or f64."""

def ne(input: _Operand, other: _Operand, *, out: _Out | None = None) -> _Out:
    """`input != other`."""

def neg(input: _DLPack, *, out: _Out | None = None) -> _Out:
    """`-input`."""

def nll_loss(
    input: _DLPack,
    target: _DLPack,
    weight: _DLPack | None = None,
    *,
    ignore_index: SupportsIndex = -100,
    reduction: str = "mean",
    out: _Out | None = None,
) -> _Out:
    """`-input` at each target's class in dimension 1, weighted. `reduction` is "none", "sum", or
    "mean", which divides by the weights.
    """

def nll_loss_backward(
    grad_output: _DLPack,
    input: _DLPack,
    target: _DLPack,
    weight: _DLPack | None = None,
    *,
    ignore_index: SupportsIndex = -100,
    reduction: str = "mean",
    out: _Out | None = None,
) -> _Out:
    """The gradient of nll_loss."""

def nll_loss_forward(
    input: _DLPack,
    target: _DLPack,
    weight: _DLPack | None = None,
    *,
    ignore_index: SupportsIndex = -100,
    reduction: str = "mean",
    out: Sequence[_DLPack] | None = None,
) -> _OutputTotalWeight:
    """`nll_loss`, and the sum of the weights if it reduces."""

def nonzero(input: _DLPack, *, size: SupportsIndex | None = None, out: _Out | None = None) -> _Out:
    """A row with the index of each element that is not 0. To count them it waits for the device;
    with `size` it gives so many rows, padded with -1.
    """

def normal(
    mean: _Operand = 0.0,
    std: _Operand = 1.0,
    size: _Dims | None = None,
    *,
    dtype: _DType | None = None,
    seed: SupportsIndex | None = None,
    offset: SupportsIndex = 0,
    out: _Out | None = None,
) -> _Out:
    """Normal numbers, in the shape `size` or else that of the operands."""

def pad(
    input: _DLPack,
    pad: _Dims,
    mode: str = "constant",
    value: SupportsFloat | None = None,
    *,
    out: _Out | None = None,
) -> _Out:
    """Adds so many elements before and after each dimension, from the last on; a negative number
    cuts. The other modes are "reflect", "replicate" and "circular".
    """

def paged_attention(
    query: _DLPack,
    key_cache: _DLPack,
    value_cache: _DLPack,
    block_tables: _DLPack,
    seq_lens: _DLPack,
    scale: SupportsFloat | None = None,
    *,
    out: _Out | None = None,
) -> _Out:
    """Attention of one query [sequences, heads, depth] to the first `seq_lens` places of its
    blocks in the caches [blocks, block size, key heads, depth].
    """

def pow(input: _Operand, exponent: _Operand, *, out: _Out | None = None) -> _Out:
    """`input` to the power of `exponent`."""

def prod(
    input: _DLPack,
    dim: _Dims | None = None,
    keepdim: bool = False,
    *,
    dtype: _DType | None = None,
    out: _Out | None = None,
) -> _Out:
    """The product, in the type that `sum` would have."""

def reciprocal(input: _DLPack, *, out: _Out | None = None) -> _Out:
    """`1 / input`."""

def relu(input: _DLPack, *, out: _Out | None = None) -> _Out:
    """`maximum(input, 0)`."""

def relu_backward(grad_output: _DLPack, input: _DLPack, *, out: _Out | None = None) -> _Out:
    """The gradient of relu. Its result can stand for `input`."""

def remainder(input: _Operand, other: _Operand, *, out: _Out | None = None) -> _Out:
    """What is left of `input / other`, with the sign of `other`."""

def repeat(input: _DLPack, repeats: _Dims, *, out: _Out | None = None) -> _Out:
    """So many copies along each dimension."""

def reshape_and_cache(
    key: _DLPack, value: _DLPack, key_cache: _DLPack, value_cache: _DLPack, slot_mapping: _DLPack
) -> None:
    """Writes each token of [tokens, heads, depth] to its slot in the caches of
    `paged_attention`, counted through their first two dimensions. The slot -1 is none.
    """

def rms_norm(
    input: _DLPack,
    normalized_shape: _Dims,
    weight: _DLPack | None = None,
    eps: SupportsFloat | None = None,
    *,
    out: _Out | None = None,
) -> _Out:
    """Scales the last dimensions to a root mean square of 1, then applies `weight`. `eps`
    defaults to the epsilon of f32, or of f64 for such an input.
    """

def rms_norm_backward(
    grad_output: _DLPack,
    input: _DLPack,
    normalized_shape: _Dims,
    weight: _DLPack | None = None,
    eps: SupportsFloat | None = None,
    *,
    out: Sequence[_DLPack] | None = None,
) -> _GradInputGradWeight:
    """The gradients of rms_norm."""

def rotary_embedding(
    input: _DLPack,
    cos: _DLPack,
    sin: _DLPack,
    position_ids: _DLPack | None = None,
    interleaved: bool = False,
    *,
    out: _Out | None = None,
) -> _Out:
    """Turns pairs in each head of [..., tokens, heads, depth] by the angles [positions, pairs]
    of its token's position, which defaults to its index. A pair is `i` and `i + pairs`, or
    with `interleaved` two neighbours.
    """

def round(input: _DLPack, *, decimals: SupportsIndex = 0, out: _Out | None = None) -> _Out:
    """Rounds to so many decimals, and a half to even."""

def rsqrt(input: _DLPack, *, out: _Out | None = None) -> _Out:
    """`1 / sqrt(input)`."""

def rsub(
    input: _Operand, other: _Operand, *, alpha: SupportsFloat = 1, out: _Out | None = None
) -> _Out:
    """`other - alpha * input`, of numbers."""

def scaled_dot_product_attention(
    query: _DLPack,
    key: _DLPack,
    value: _DLPack,
    attn_mask: _DLPack | None = None,
    dropout_p: SupportsFloat = 0.0,
    is_causal: bool = False,
    *,
    scale: SupportsFloat | None = None,
    enable_gqa: bool = False,
    seed: SupportsIndex | None = None,
    offset: SupportsIndex = 0,
    out: _Out | None = None,
) -> _Out:
    """`softmax(scale * query * key^T + attn_mask) * value`, with no matrix of scores stored. A
    bool mask is true for what is seen, and a query that sees nothing gives 0.
    """

def scaled_dot_product_attention_backward(
    grad_output: _DLPack,
    query: _DLPack,
    key: _DLPack,
    value: _DLPack,
    output: _DLPack,
    logsumexp: _DLPack,
    attn_mask: _DLPack | None = None,
    dropout_p: SupportsFloat = 0.0,
    is_causal: bool = False,
    *,
    scale: SupportsFloat | None = None,
    enable_gqa: bool = False,
    seed: SupportsIndex | None = None,
    offset: SupportsIndex = 0,
    out: Sequence[_DLPack] | None = None,
) -> _GradQueryGradKeyGradValue:
    """The gradients of attention, from what `flash_attention` gives."""

def scatter(
    input: _DLPack, dim: SupportsIndex, index: _DLPack, src: _Operand, *, out: _Out | None = None
) -> _Out:
    """`input`, with `src` put where `gather` would take from."""

def scatter_add(
    input: _DLPack, dim: SupportsIndex, index: _DLPack, src: _Operand, *, out: _Out | None = None
) -> _Out:
    """`input`, with `src` added where `gather` would take from."""

def sigmoid(input: _DLPack, *, out: _Out | None = None) -> _Out:
    """`1 / (1 + exp(-input))`."""

def sigmoid_backward(grad_output: _DLPack, output: _DLPack, *, out: _Out | None = None) -> _Out:
    """The gradient of sigmoid, from its result."""

def sign(input: _DLPack, *, out: _Out | None = None) -> _Out:
    """1, -1 or 0, which a NaN gives too."""

def silu(input: _DLPack, *, out: _Out | None = None) -> _Out:
    """`input * sigmoid(input)`."""

def silu_and_mul(input: _DLPack, other: _DLPack | None = None, *, out: _Out | None = None) -> _Out:
    """`silu(input) * other`. Without `other`, the two are the halves of the last dimension."""

def silu_backward(grad_output: _DLPack, input: _DLPack, *, out: _Out | None = None) -> _Out:
    """The gradient of silu."""

def sin(input: _DLPack, *, out: _Out | None = None) -> _Out:
    """The sine."""

def softmax(
    input: _DLPack, dim: SupportsIndex = -1, dtype: _DType | None = None, *, out: _Out | None = None
) -> _Out:
    """`exp(input)`, scaled to sum to 1 along `dim`. The input is first cast to `dtype`."""

def softmax_backward(
    grad_output: _DLPack, output: _DLPack, dim: SupportsIndex = -1, *, out: _Out | None = None
) -> _Out:
    """The gradient of softmax, from its result."""

def softplus(
    input: _DLPack,
    beta: SupportsFloat = 1,
    threshold: SupportsFloat = 20,
    *,
    out: _Out | None = None,
) -> _Out:
    """`log1p(exp(beta * input)) / beta`; `input` itself where that exponent is above
    `threshold`.
    """

def softplus_backward(
    grad_output: _DLPack,
    input: _DLPack,
    beta: SupportsFloat = 1,
    threshold: SupportsFloat = 20,
    *,
    out: _Out | None = None,
) -> _Out:
    """The gradient of softplus."""

def sort(
    input: _DLPack,
    dim: SupportsIndex = -1,
    descending: bool = False,
    *,
    stable: bool = False,
    out: Sequence[_DLPack] | None = None,
) -> _ValuesIndices:
    """The elements in order along `dim`, and where they were. It is always stable, and NaN is
    the greatest.
    """

def sqrt(input: _DLPack, *, out: _Out | None = None) -> _Out:
    """The square root."""

def stack(tensors: Sequence[_DLPack], dim: SupportsIndex = 0, *, out: _Out | None = None) -> _Out:
    """The same as `cat` along a new dimension."""

def std(
    input: _DLPack,
    dim: _Dims | None = None,
    *,
    correction: SupportsFloat = 1,
    keepdim: bool = False,
    out: _Out | None = None,
) -> _Out:
    """The root of `var`."""

def sub(
    input: _Operand, other: _Operand, *, alpha: SupportsFloat = 1, out: _Out | None = None
) -> _Out:
    """`input - alpha * other`, of numbers."""

def sum(
    input: _DLPack,
    dim: _Dims | None = None,
    keepdim: bool = False,
    *,
    dtype: _DType | None = None,
    out: _Out | None = None,
) -> _Out:
    """The sum, as `dtype` if that is given; integers and booleans otherwise sum to i64."""

def tan(input: _DLPack, *, out: _Out | None = None) -> _Out:
    """The tangent."""

def tanh(input: _DLPack, *, out: _Out | None = None) -> _Out:
    """The hyperbolic tangent."""

def tanh_backward(grad_output: _DLPack, output: _DLPack, *, out: _Out | None = None) -> _Out:
    """The gradient of tanh, from its result."""

def topk(
    input: _DLPack,
    k: SupportsIndex,
    dim: SupportsIndex = -1,
    largest: bool = True,
    sorted: bool = True,
    *,
    out: Sequence[_DLPack] | None = None,
) -> _ValuesIndices:
    """The first `k` of `sort`. They are always in order."""

def tril(input: _DLPack, diagonal: SupportsIndex = 0, *, out: _Out | None = None) -> _Out:
    """Each matrix, with 0 above that diagonal."""

def triu(input: _DLPack, diagonal: SupportsIndex = 0, *, out: _Out | None = None) -> _Out:
    """Each matrix, with 0 below that diagonal."""

def trunc(input: _DLPack, *, out: _Out | None = None) -> _Out:
    """Rounds toward zero."""

def uniform(
    size: _Dims,
    low: SupportsFloat = 0.0,
    high: SupportsFloat = 1.0,
    *,
    dtype: _DType | None = None,
    seed: SupportsIndex | None = None,
    offset: SupportsIndex = 0,
    out: _Out | None = None,
) -> _Out:
    """Numbers from `low` up to `high`."""

def var(
    input: _DLPack,
    dim: _Dims | None = None,
    *,
    correction: SupportsFloat = 1,
    keepdim: bool = False,
    out: _Out | None = None,
) -> _Out:
    """The squared deviations from the mean, summed and divided by their number less
    `correction`.
    """

def var_mean(
    input: _DLPack,
    dim: _Dims | None = None,
    *,
    correction: SupportsFloat = 1,
    keepdim: bool = False,
    out: Sequence[_DLPack] | None = None,
) -> _VarMean:
    """`var` and `mean`."""

def vector_norm(
    input: _DLPack,
    ord: SupportsFloat = 2,
    dim: _Dims | None = None,
    keepdim: bool = False,
    *,
    dtype: _DType | None = None,
    out: _Out | None = None,
) -> _Out:
    """`sum(abs(input) ** ord) ** (1 / ord)`. An infinite `ord` gives an extreme, and 0 counts
    what is not 0.
    """

def where(condition: _DLPack, input: _Operand, other: _Operand, *, out: _Out | None = None) -> _Out:
    """`input` where `condition` is true, and else `other`."""

def __getattr__(name: str) -> Callable[..., Any]: ...
