// Lesson 2: routing, and asking why.
//
// A call goes to the first candidate that accepts it: the vendor's own, the generic kernel, or a
// fallback. docs/routing.md has the order.

#include <gems/gems.h>

#include <iostream>

#include "check.h"

namespace {

/// Routes a call without running it. That needs no elements and no device, so we can ask about
/// hardware that is not here.
gems::Explanation softmax_on(const gems::Where& where, gems::DType type) {
  return gems::explain("softmax", {gems::Tensor::placeholder({64, 1024}, type)}, where);
}

}  // namespace

int main() {
  using gems::DType;
  using gems::Route;

  // The vendor is detected once, with no driver started. GEMS_VENDOR overrules that.
  std::cout << "This machine's vendor is " << gems::DeviceDetector::instance().vendor_name()
            << '\n';

  check(softmax_on({"nvidia", "sm_90"}, DType::bf16).route == Route::generic,
        "an H100 runs the portable kernel");
  check(softmax_on({"nvidia", "sm_75"}, DType::bf16).route == Route::emulated,
        "a T4 has no bf16, so its kernel emulates that");

  // Nothing is narrowed to fit. A candidate that declines says why, and the next is asked.
  const gems::Explanation staged = softmax_on({"cambricon"}, DType::f64);
  for (const gems::Rejection& each : staged.rejected) {
    std::cout << "    " << each.implementation << ": " << each.reason << '\n';
  }
  check(staged.route == Route::host, "a device without f64 hands such a call to the CPU");

  // To see a fallback really run, leave an operator out. Its plain C++ reference then serves it,
  // with one warning, unless we allow that.
  const auto x = gems::Tensor::empty({}, DType::f32, gems::Device());
  x.set({}, 9);
  gems::set_operator_filter({.exclude = {"sqrt"}});
  gems::configure({.fallback = gems::Fallback::allow});
  check(near(gems::sqrt(x).at({}), 3), "the fallback gives the same result");
  check(gems::stats().calls(Route::reference) == 1, "and is counted");

  // A service that must not become slow in silence forbids fallbacks.
  gems::configure({.fallback = gems::Fallback::error});
  check(fails_with(gems::ErrorCode::no_route, [&] { gems::sqrt(x); }),
        "a forbidden fallback is an error");
}
