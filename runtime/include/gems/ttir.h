// Kernels that come as Triton IR text.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "gems/argument.h"
#include "gems/prepared.h"

namespace gems {

/// How many programs run along each axis: from 0 to 2^31 - 1.
struct Grid {
  std::int64_t x = 1;
  std::int64_t y = 1;
  std::int64_t z = 1;
};

/// A kernel that is loaded on a device, and stays so while a copy of this exists.
class GEMS_API CompiledKernel {
 public:
  /// Takes it from a cache, or compiles it. Throws `compile_failed`, with the line, if the text is
  /// malformed or unsupported, `invalid_argument` if it holds a type that the device lacks, and
  /// `unavailable` if it may not or cannot be compiled.
  explicit CompiledKernel(std::string_view ttir, Device device = default_device());

  const std::string& name() const;

  /// Runs the grid on the current stream. Arguments come in the order of the `tt.func`: a tensor
  /// for each pointer, and a number for the rest. A wrong type and a broken `tt.divisibility`
  /// promise are errors. Staying within the tensors is up to the kernel, unless
  /// `Options::check_bounds` is on now. A failed check or `tt.assert` is a `kernel_fault`. Any
  /// thread may call this.
  void launch(const Grid& grid, const std::vector<Argument>& arguments) const;
  /// That launch, checked now and made later. Tensors may be placeholders.
  PreparedLaunch prepare(const Grid& grid, const std::vector<Argument>& arguments) const;

 private:
  class Variants;
  std::shared_ptr<Variants> variants_;
};

/// Has a kernel compiled and loaded in the background, and returns at once. Whoever needs it
/// meanwhile shares that work.
GEMS_API void compile_kernel_ahead(std::string_view ttir, Device device = default_device());

/// Waits for all that any thread has asked to be compiled ahead so far. If some of that has failed
/// since the last wait, throws the first error.
GEMS_API void finish_compiling();

/// The machine code of a kernel; for "cpu" or "cpu:x86-64-v3", a shared object. Needs no device.
GEMS_API std::string compile(std::string_view ttir, std::string_view target);

}  // namespace gems
