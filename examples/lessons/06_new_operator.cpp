// Lesson 6: adding an operator.
//
// An operator is a schema, a function that checks a call, a kernel and a reference. It is then
// routed, explained and tested like a built-in one. docs/adding-operators.md has the rest.

#include <gems/gems.h>

#include <cstdint>

#include "check.h"

namespace {

namespace tl = gems::tl;

constexpr int kBlock = 1024;

// Refuses all that the other two cannot take, and gives the result's shape and type.
gems::Result prepare(const gems::Call& call) {
  const gems::Tensor& x = call.tensor(0);
  if (x.rank() != 1 || x.dtype() != gems::DType::f32 || x.numel() == 0) {
    throw gems::Error(gems::ErrorCode::invalid_argument,
                      "[difference] The input is " + to_string(x) + ". Give a vector of f32.");
  }
  return {{x.numel() - 1}, x.dtype()};
}

// A tl::Stride is compiled in if it is 1, so contiguous tensors get vector loads and stores.
void difference(const tl::Ptr& x, const tl::Stride& x_stride, const tl::Ptr& y,
                const tl::Stride& y_stride, const tl::Value& spacing, const tl::Index& n) {
  const auto i = tl::program_id(0).to(tl::index_type()) * kBlock + tl::arange(kBlock);
  const auto rise = tl::load(x + (i + 1) * x_stride, i < n) - tl::load(x + i * x_stride, i < n);
  tl::store(y + i * y_stride, rise / spacing, i < n);
}

// It launches through `launcher` and does nothing else, so Gems can also trace it or repeat it.
void launch(const gems::Call& call, const tl::Launcher& launcher) {
  const gems::Tensor& x = call.tensor(0);
  const gems::Tensor& y = *call.out;
  launcher.launch(tl::Kernel("difference", difference), {(y.numel() + kBlock - 1) / kBlock}, x,
                  x.strides()[0], y, y.strides()[0], static_cast<float>(call.real(1)), y.numel());
}

// Plain and slow. It is the last fallback, and what the kernel is tested against.
void reference(const gems::Call& call) {
  const gems::Tensor& x = call.tensor(0);
  for (std::int64_t i = 0; i < call.out->numel(); ++i) {
    call.out->set({i}, (x.at({i + 1}).to_double() - x.at({i}).to_double()) / call.real(1));
  }
}

}  // namespace

int main() {
  gems::define_operator({.schema = "difference(Tensor input, float spacing=1.0) -> Tensor",
                         .prepare = prepare,
                         .generic = launch,
                         .reference = reference});

  const gems::Tensor counts = gems::arange(2000.0);
  const gems::Tensor squares = gems::mul(counts, counts);
  const gems::Tensor slopes = gems::call("difference", squares, gems::arg("spacing", 0.5))[0];
  check(to_string(slopes) == "f32[1999]", "Gems has made the result that prepare asked for");
  check(near(slopes.at({1998}), (2 * 1998 + 1) / 0.5), "the kernel has filled it");

  check(fails_with(gems::ErrorCode::usage, [&] { gems::call("difference", squares, "wide"); }),
        "the schema refuses a wrong argument");
  check(fails_with(gems::ErrorCode::invalid_argument,
                   [&] { gems::call("difference", squares.view({40, 50})); }),
        "and prepare a wrong shape");

  // Gems makes up calls from the schema, and compares the kernel with the reference.
  const auto report = gems::check(gems::default_device(), {"difference"});
  check(report.at(0).verdict() == gems::Verdict::passed, "it passes gems::check");
}
