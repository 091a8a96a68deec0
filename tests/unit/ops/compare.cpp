#include "tests/unit/ops/compare.h"

#include <fmt/format.h>

#include <cmath>

#include "runtime/core/elements.h"
#include "runtime/registry/checks.h"
#include "runtime/registry/registry.h"

namespace gems::test {
namespace {

bool agree(Scalar got, Scalar right, DType type, double scale) {
  if (!is_floating(type)) return got.to_int() == right.to_int();
  const double x = got.to_double();
  const double y = right.to_double();
  if (!std::isfinite(x) || !std::isfinite(y)) return x == y || (std::isnan(x) && std::isnan(y));
  const double working = 8 * (type == f64 ? 0x1p-52 : 0x1p-23) * std::max(std::abs(y), scale);
  const double rounding = type == f16    ? std::max(0x1p-10 * std::abs(y), 0x1p-24)
                          : type == bf16 ? 0x1p-7 * std::abs(y)
                                         : 0;
  return std::abs(x - y) <= working + rounding;
}

std::string describe(const Call& call) {
  std::string text = fmt::format("{} on {}:", call.op, Device().arch());
  call.for_each_tensor([&](const Tensor& tensor) {
    text += fmt::format(" {} by {}", to_string(tensor), to_string(tensor.strides()));
  });
  return text;
}

}  // namespace

testing::AssertionResult matches_reference(std::string_view op,
                                           std::vector<NamedArgument> arguments, double scale,
                                           Layout out_layout) {
  const Entry& entry = Registry::instance().find(op);
  BoundCall bound = entry.schema.bind(arguments);
  const Result result = prepare(entry, bound);
  const Tensor right = Tensor::empty(result.shape, result.dtype, Device());
  bound.out = &right;
  entry.reference(bound);

  const Guarded guarded(result.shape, result.dtype, out_layout);
  const Tensor& out = guarded.tensor();
  arguments.push_back(arg("out", out));
  call(op, arguments);
  bound.out = &out;

  std::string fault;
  for_each_index(result.shape, [&](const Dims& index) {
    if (!fault.empty() || agree(out.at(index), right.at(index), result.dtype, scale)) return;
    fault = fmt::format("element {} is {}, not {}", to_string(index), out.at(index).to_double(),
                        right.at(index).to_double());
  });
  if (fault.empty() && !guarded.guards_are_whole()) fault = "it writes outside the result";
  if (fault.empty()) return testing::AssertionSuccess();
  return testing::AssertionFailure() << describe(bound) << ": " << fault;
}

}  // namespace gems::test
