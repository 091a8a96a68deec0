from collections.abc import Callable, Sequence
from os import PathLike
from typing import Any, Literal, Protocol, SupportsIndex, TypeAlias, TypedDict, final

__version__: str

class _DLPack(Protocol):
    @property
    def __dlpack__(self) -> Callable[..., Any]: ...

class _ForeignDevice(Protocol):  # torch.device
    @property
    def type(self) -> str: ...

_Device: TypeAlias = Device | str | int | _ForeignDevice
_Dims: TypeAlias = SupportsIndex | Sequence[SupportsIndex]

class _ForeignDType(Protocol):  # torch.dtype and numpy.dtype
    @property
    def itemsize(self) -> int: ...

_DType: TypeAlias = str | type | _ForeignDType
_Fallback: TypeAlias = Literal["allow", "warn", "error"]
_Precision: TypeAlias = Literal["highest", "high", "medium"]

class _Options(TypedDict, total=False):
    threads: int
    inter_op_threads: int
    fallback: _Fallback
    allow_tf32: bool
    matmul_precision: _Precision
    deterministic: bool
    autotune: bool
    check_bounds: bool

class _Placement(TypedDict):
    policy: Literal["seq", "mpi"]
    rank: int
    size: int
    local_rank: int
    local_size: int

class _Stats(TypedDict):
    routes: dict[str, int]
    kernels_compiled: int
    compiler_starts: int
    memory_cache_hits: int
    disk_cache_hits: int
    bundle_hits: int
    kernels_evicted: int
    compile_seconds: float

def options() -> _Options: ...
def training_options() -> _Options: ...
def configure(
    *,
    threads: int | None = None,
    inter_op_threads: int | None = None,
    fallback: _Fallback | None = None,
    allow_tf32: bool | None = None,
    matmul_precision: _Precision | None = None,
    deterministic: bool | None = None,
    autotune: bool | None = None,
    check_bounds: bool | None = None,
) -> None: ...
def placement() -> _Placement: ...
def stats() -> _Stats: ...

class _Types(TypedDict):
    fp64: bool
    bf16: bool
    int64: bool

class _Identity(_Types):
    vendor: str
    device_name: str
    dispatch_key: str

class _Vendor(_Identity):
    driver: str | None

class _Attempt(TypedDict):
    source: str
    vendor: str
    result: str

class _Detection(_Identity):
    device_count: int
    source: Literal["env", "quick", "library", "probe", "default"]
    tried: list[_Attempt]

class _Parameters(_Types):
    type: Literal["accelerator", "gpu", "cpu"]
    memory: int
    compute_units: int
    warp_size: int
    max_work_group_size: int
    max_grid: list[int]
    local_memory: int
    arch: str

class _Resolution(TypedDict):
    requested: str
    resolved: str
    dtype: str
    mixed_precision: bool
    amp_backend: str

class _MemoryStats(TypedDict):
    bytes_in_use: int
    peak_bytes_in_use: int
    bytes_cached: int
    allocations: int
    cache_hits: int
    retries: int

class Device:
    def __init__(self, name: _Device) -> None: ...
    @property
    def id(self) -> str: ...
    @property
    def shortcut(self) -> str: ...
    @property
    def name(self) -> str: ...
    @property
    def vendor(self) -> str: ...
    @property
    def kind(self) -> str: ...
    @property
    def index(self) -> int: ...
    @property
    def arch(self) -> str: ...
    @property
    def parameters(self) -> _Parameters: ...
    def __enter__(self) -> Device: ...
    def __exit__(self, *args: object) -> None: ...

def detect(root: str | PathLike[str] | None = None) -> _Detection: ...
def vendors() -> list[_Vendor]: ...
def devices(
    *,
    include: str | Sequence[str] = (),
    exclude: str | Sequence[str] = (),
    unique: bool = False,
    exclude_pure_parallel: bool = False,
) -> list[Device]: ...
def resolve(spec: str = "auto", prefer: str = "cuda,npu,xpu,dml,mps,cpu") -> _Resolution: ...
def training_device() -> Device: ...
def default_device() -> Device: ...
def set_default_device(device: _Device) -> None: ...
def synchronize(device: _Device | None = None) -> None: ...
def memory_stats(device: _Device | None = None) -> _MemoryStats: ...
def empty_cache(device: _Device | None = None) -> None: ...

@final
class Tensor:
    @property
    def shape(self) -> tuple[int, ...]: ...
    @property
    def strides(self) -> tuple[int, ...]: ...
    @property
    def ndim(self) -> int: ...
    @property
    def dtype(self) -> str: ...
    @property
    def device(self) -> Device: ...
    @property
    def read_only(self) -> bool: ...
    def numel(self) -> int: ...
    def data_ptr(self) -> int: ...
    def is_contiguous(self) -> bool: ...
    def to(self, device: _Device) -> Tensor: ...
    def contiguous(self) -> Tensor: ...
    def tolist(self) -> Any: ...
    def item(self) -> bool | int | float: ...
    def numpy(self) -> Any: ...
    def __len__(self) -> int: ...
    def __bool__(self) -> bool: ...
    def __int__(self) -> int: ...
    def __float__(self) -> float: ...
    def __array__(self, dtype: object = None, copy: bool | None = None) -> Any: ...
    def __dlpack__(
        self,
        *,
        stream: object = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any: ...
    def __dlpack_device__(self) -> tuple[int, int]: ...

def from_dlpack(tensor: object) -> Tensor: ...
def empty(shape: _Dims, dtype: _DType = "f32", device: _Device | None = None) -> Tensor: ...
def placeholder(shape: _Dims, dtype: _DType) -> Tensor: ...

class _Operator(TypedDict):
    name: str
    schema: str
    family: str | None
    summary: str | None
    implementations: list[str]

class _Rejection(TypedDict):
    implementation: str
    reason: str

class _Output(TypedDict):
    dtype: str
    shape: list[int]

class _Explanation(TypedDict):
    op: str
    vendor: str
    dispatch_key: str
    route: str
    implementation: str | None
    runnable: bool
    obstacle: str | None
    rejected: list[_Rejection]
    bundles: list[str]
    outputs: list[_Output]

class _Trial(TypedDict):
    knobs: dict[str, int]
    seconds: float | None
    fault: str | None

class _TuneResult(TypedDict):
    op: str
    device: str
    implementation: str
    key: str
    default_knobs: dict[str, int]
    tuned_knobs: dict[str, int]
    default_seconds: float
    tuned_seconds: float
    file: str | None
    trials: list[_Trial]

def operators() -> list[_Operator]: ...
def find_operator(op: str) -> _Operator: ...
def manual_seed(seed: int) -> None: ...
def load_bundle(file: bytes) -> None: ...
def record_workload(file: bytes) -> None: ...
def operator_function(op: str, doc: str) -> Callable[..., object]: ...
def explain(
    op: str, positional: list[object], named: dict[str, object], vendor: str, arch: str
) -> _Explanation: ...
def trace(
    op: str, positional: list[object], named: dict[str, object], target: str
) -> list[str]: ...
def tune(
    op: str, positional: list[object], named: dict[str, object], keep: bool, time_limit: float
) -> _TuneResult: ...
def compile_ahead(op: str, positional: list[object], named: dict[str, object]) -> None: ...
def finish_compiling() -> None: ...
def compile(ttir: str, target: str = "cpu") -> bytes: ...

class Kernel:
    def __init__(self, ttir: str, device: _Device | None = None) -> None: ...
    @property
    def name(self) -> str: ...
    def launch(self, grid: _Dims, *arguments: object) -> None: ...
