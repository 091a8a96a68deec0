"""Lesson 10: from Python.

Operators take any DLPack tensor, without a copy, so they need no PyTorch. docs/python.md has the
rest.
"""

import numpy as np
from check import check

import gems

x = np.random.default_rng(0).standard_normal((64, 1024), np.float32)
wanted = np.exp(x) / np.exp(x).sum(-1, keepdims=True)

# A result is a gems.Tensor, which any library can take over.
y = np.from_dlpack(gems.ops.softmax(x, dim=-1))
check(np.allclose(y, wanted), "softmax agrees with NumPy")

# Views keep their strides, as inputs and as `out`.
z = np.zeros_like(x)
gems.ops.add(x[:, ::2], 1.5, out=z[:, 1::2])
check(np.array_equal(z[:, 1::2], x[:, ::2] + 1.5), "add has written every other column")
check(not z[:, ::2].any(), "and nothing between them")

# Several results come as a named tuple.
best = gems.ops.topk(x, 3)
check(np.array_equal(np.asarray(best.indices)[:, 0], x.argmax(-1)), "topk starts with the greatest")

# Routing can be asked about any vendor, with a type in place of a tensor.
check(gems.stats()["routes"]["generic"] == 3, "all three calls ran a generic kernel")
route = gems.explain("softmax", "f64[64,1024]", vendor="ascend")["route"]
check(route == "host", "on a device without f64, such a call would go to the CPU")

# Each error is a gems.Error, and most are also the built-in exception that you would expect.
cause = None
try:
    gems.ops.matmul(x, x)
except ValueError as error:
    print("   ", cause := error)
check(isinstance(cause, gems.InvalidArgumentError), "matrices that do not fit are refused")
