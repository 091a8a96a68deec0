// Lesson 5: overriding an operator.
//
// Your own code can serve an operator for the calls that it is good at, and leave the rest to the
// generic kernel. docs/adding-operators.md has the rest.

#include <gems/gems.h>

#include <algorithm>
#include <vector>

#include "check.h"

namespace {

// Asked on every call, and by `explain`, where there are no elements to read. Gems has checked the
// arguments, but they may have any type and strides.
gems::Reason declines(const gems::Call& call) {
  if (call.type != gems::DType::f32) return "it takes only f32";
  if (!call.tensor(0).is_contiguous() || !call.out->is_contiguous()) return "it has strides";
  return {};
}

// Arguments are in the order of the schema, which `gems ops` shows: relu(Tensor input).
void run(const gems::Call& call) {
  const auto* x = static_cast<const float*>(call.tensor(0).data());
  auto* y = static_cast<float*>(call.out->data());
  std::transform(x, x + call.out->numel(), y, [](float value) { return value < 0 ? 0 : value; });
}

}  // namespace

int main() {
  const gems::Device cpu;
  const gems::DeviceScope on_cpu(cpu);
  std::vector<float> values = {-1, 2, -3, 4};
  const auto x = gems::Tensor::wrap(values.data(), gems::DType::f32, {2, 2});

  {
    // It serves every thread for as long as this object lives.
    const gems::Registration registration = gems::register_implementation(
        "relu", {.name = "relu.mine", .vendors = {cpu.vendor()}, .declines = declines, .run = run});

    check(near(gems::relu(x).at({0, 1}), 2), "relu works as before");
    check(gems::stats().calls(gems::Route::vendor) == 1, "but our function has served it");

    const gems::Explanation strided = gems::explain("relu", {x.transpose(0, 1)});
    check(strided.implementation == "relu.generic", "a call that we decline goes on");
    check(strided.rejected.at(0).reason == "it has strides", "and explain has our reason");

    // Conformance compares it with the reference, on odd shapes, layouts, NaN and extremes.
    const auto report = gems::check(cpu, {"relu"}, {.implementation = "relu.mine"});
    check(report.at(0).verdict() == gems::Verdict::passed, "it passes gems::check");
  }

  check(gems::explain("relu", {x}).rejected.empty() &&
            gems::explain("relu", {x}).route == gems::Route::generic,
        "with the registration gone, all is as it was");
}
