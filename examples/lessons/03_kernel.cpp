// Lesson 3: writing a kernel.
//
// A kernel says what one program of a grid does, in operations on whole tiles. The compiler chooses
// vectors and threads, so the same function serves the CPU and GPUs. docs/kernels.md has the rest.

#include <gems/gems.h>

#include <cmath>
#include <string>

#include "check.h"

namespace {

namespace tl = gems::tl;

// Each program takes one row, and writes the logarithm of the sum of its exponentials.
//
// This function runs only once for each kind of arguments, and computes nothing: it records its
// operations. So `block` is a plain int, which is compiled in, and the rest are known at the
// launch.
void log_sum_exp(const tl::Ptr& x, const tl::Ptr& y, const tl::Index& columns,
                 tl::Const<int> block) {
  const auto row = tl::program_id(0);
  const auto column = tl::arange(block);  // A tile: 0, 1, ... Its size is a power of two.

  // A pointer plus a tile is a tile of pointers. Lanes that the mask turns off touch no memory, and
  // give the last argument.
  const auto values = tl::load(x + row * columns + column, column < columns, -tl::inf);

  // Reductions go across the lanes. Their results are scalars, which broadcast.
  const auto peak = tl::max(values);
  tl::store(y + row, peak + tl::log(tl::sum(tl::exp(values - peak))));
}

}  // namespace

int main() {
  // These are on the default device, and the kernel runs where they are.
  const gems::Tensor x = gems::full({100, 200}, 5.0);
  const auto y = gems::Tensor::empty({100}, gems::DType::f32);

  const tl::Kernel kernel("log_sum_exp", log_sum_exp);
  kernel.launch({100}, x, y, 200, 256);  // The grid, and an argument for each parameter.
  check(near(y.at({99}), 5 + std::log(200)), "the last row's result is right");

  // The number of columns is not compiled in, so another needs no new kernel.
  const auto compiled = gems::stats().kernels_compiled;
  kernel.launch({100}, x, y, 130, 256);
  check(near(y.at({0}), 5 + std::log(130)), "shorter rows work too");
  check(gems::stats().kernels_compiled == compiled, "with the same code");

  // What the function records is Triton IR, which the next lesson is about.
  check(kernel.ttir(x, y, 200, 256).find("tt.load") != std::string::npos, "its text has a load");

  // A kernel sees only addresses, and one program too many would read past x. While you develop,
  // have each access checked.
  gems::configure({.check_bounds = true});
  check(fails_with(gems::ErrorCode::kernel_fault, [&] { kernel.launch({101}, x, y, 200, 256); }),
        "the bounds check finds a grid that is too large");
}
