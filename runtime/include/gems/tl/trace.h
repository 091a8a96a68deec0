// Kernels that are put together at run time, as by a compiler from its graph.
//
//     const CompiledKernel kernel(tl::trace("fused", [&](tl::Signature& takes) {
//       const tl::Value x = takes.pointer(DType::f32);
//       ...
//     }));
//
// Unlike a `tl::Kernel`, the body may capture anything, since the caches go by the text it gives.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "gems/kernel.h"

namespace gems::tl {

/// Adds parameters to the kernel that is being traced. A launch passes arguments in that order. A
/// parameter may be added anywhere in the body, and used anywhere after that.
class GEMS_API Signature {
 public:
  /// Takes a tensor, whose address must be a multiple of `alignment` bytes.
  Value pointer(DType type, int alignment = 1, Location at = Location::current());
  /// Takes a number, as boolean, i32, i64, f32 or f64.
  Value number(DType type, Location at = Location::current());

 private:
  friend class Trace;
  explicit Signature(class Trace& trace) : trace_(trace) {}

  Trace& trace_;
};

/// Runs `body` once, and gives the Triton IR that it records, for the types that `device` has.
GEMS_API std::string trace(std::string_view name, const std::function<void(Signature&)>& body,
                           Device device = default_device(), Overlap overlap = Overlap::any);

}  // namespace gems::tl
