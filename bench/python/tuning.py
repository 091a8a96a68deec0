"""What tuning gains over the default tile sizes. It stores nothing."""

from collections.abc import Iterator

import gems
from bench.python.contest import GEMS, TUNED, Case, Wanted, thread_counts

_HEADS = ("f32[1,12,1024,64]",) * 3
CALLS: dict[str, tuple[object, ...]] = {
    "add": ("f32[1000,777]", "f32[1000,777]"),
    "gelu": ("f32[4096,1024]",),
    "sum/rows": ("f32[1000,777]", 1),
    "sum/columns": ("f32[4096,1024]", 0),
    "softmax/rows": ("f32[1000,777]", 1),
    "softmax/columns": ("f32[1000,777]", 0),
    "layer_norm": ("f32[4096,768]", [768]),
    "matmul/1": ("f32[1,768]", "f32[768,3072]"),
    "matmul/16": ("f32[16,768]", "f32[768,3072]"),
    "matmul/1024": ("f32[1024,1024]", "f32[1024,1024]"),
    "linear/4": ("f32[4,768]", "f32[3072,768]"),
    "linear/128": ("bf16[128,768]", "bf16[3072,768]"),
    "conv2d": ("f32[4,128,28,28]", "f32[128,128,3,3]", None, 1, 1),
    "scaled_dot_product_attention": (*_HEADS, None, 0.0, True),
}


def cases(wanted: Wanted) -> Iterator[Case]:
    for threads in thread_counts():
        for kind, arguments in CALLS.items():
            if wanted(name := f"tune/{kind}/threads:{threads}"):
                result = gems.tune(kind.partition("/")[0], *arguments, keep=False)
                yield Case(
                    name, {GEMS: [result["default_seconds"]], TUNED: [result["tuned_seconds"]]}
                )
