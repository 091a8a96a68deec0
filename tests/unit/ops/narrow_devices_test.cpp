// Every operator on a device that lacks a type.

#include "runtime/kernel/digest.h"
#include "runtime/registry/conformance/sample.h"
#include "runtime/registry/registry.h"
#include "tests/unit/ops/compare.h"

namespace gems::test {
namespace {

using testing::HasSubstr;
using testing::Not;

/// Calls `visit` with a call of each operator on tensors of `type`.
void for_each_operator(
    DType type, const std::function<void(std::string_view, std::vector<NamedArgument>)>& visit) {
  const Tensor x = random_tensor({21, 50}, type, Layout::padded);
  const Tensor row = random_tensor({50}, type);
  const Tensor long_row = random_tensor({50'000}, type);
  visit("add", {x, row, arg("alpha", 0.3)});
  visit("mul", {x, 0.1});
  for (const char* op : {"gelu", "silu", "copy", "softmax", "argmax"}) visit(op, {x});
  visit("sum", {long_row});
  visit("amax", {x, 0});
  visit("layer_norm", {x, 50, row, row});
  visit("rms_norm", {x, 50, row});
  visit("matmul", {x, x.transpose(0, 1)});
}

TEST(NarrowDevice, EmulatesBf16WithTheSameRounding) {
  for_each_operator(bf16, [](std::string_view op, const std::vector<NamedArgument>& arguments) {
    const std::vector<double> native = values_of(call(op, arguments)[0]);
    const ScopedEnv lacking("GEMS_DISABLE_TYPES", "bf16");
    const std::uint64_t before = stats().calls(Route::emulated);
    EXPECT_EQ(values_of(call(op, arguments)[0]), native) << op;
    EXPECT_EQ(stats().calls(Route::emulated), before + 1) << op;
    EXPECT_THAT(trace(op, arguments), Each(Not(HasSubstr("bf16")))) << op;
  });
}

TEST(NarrowDevice, NoOperatorHidesF64InAKernelForOtherTypes) {
  const ScopedEnv lacking("GEMS_DISABLE_TYPES", "fp64");
  conformance::SampleBook book;
  conformance::add_builtin_samples(book);
  for (const auto& [op, samples] : book) {
    const Schema& schema = Registry::instance().find(op).schema;
    std::size_t kernels = 0;
    for (const conformance::Sample& sample : samples) {
      const std::string story = sample.describe(schema);
      if (story.find("f64") != std::string::npos || sample.is_refused) continue;
      const auto arguments = sample.arguments_for(
          schema, [](const auto& spec, std::size_t /*position*/) { return spec.placeholder(); });
      for (const std::string& text : trace(op, arguments)) {
        EXPECT_EQ(without_locations(text).find("f64"), std::string::npos) << story;
        ++kernels;
      }
    }
    EXPECT_GT(kernels, 0) << op;
  }
}

TEST(NarrowDevice, GetsF32KernelsWithNo64BitTypeInThem) {
  const ScopedEnv lacking("GEMS_DISABLE_TYPES", "fp64,int64");
  const ScopedEnv strict("GEMS_FALLBACK", "error");
  for_each_operator(f32, [](std::string_view op, const std::vector<NamedArgument>& arguments) {
    if (op == "argmax") {
      EXPECT_THAT([&] { call(op, arguments); }, Fails(ErrorCode::no_route, "int64 for the result"));
      return;
    }
    EXPECT_TRUE(matches_reference(op, arguments, 300));
    EXPECT_THAT(trace(op, arguments), Each(Not(testing::ContainsRegex("[ x<][fi]64")))) << op;
  });
}

}  // namespace
}  // namespace gems::test
