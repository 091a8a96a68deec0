// The kernel language. A kernel is a C++ function over tiles that reads like its Triton twin.
// Running it does no arithmetic: it records the operations, as Triton IR, to be compiled. So C++'s
// own `if` and `for` act while tracing, and `branch` and `range` act in the kernel.
//
// Start with gems/tl/core.h, and see gems/kernel.h for how to launch a kernel.
#pragma once

#include "gems/kernel.h"
#include "gems/tl/atomics.h"
#include "gems/tl/core.h"
#include "gems/tl/debug.h"
#include "gems/tl/descriptor.h"
#include "gems/tl/lanes.h"
#include "gems/tl/math.h"
#include "gems/tl/random.h"
#include "gems/tl/shapes.h"
#include "gems/tl/trace.h"
#include "gems/tl/type.h"
