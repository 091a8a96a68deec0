#include "runtime/registry/tuning/key.h"

#include <algorithm>
#include <bit>

#include "runtime/core/thread_pool.h"
#include "runtime/device/device_state.h"

namespace gems {
namespace {

/// Up to here an integer may be a dimension, a window or a stride, each of which is another task.
constexpr std::int64_t kLargestExact = 16;

}  // namespace

bool shapes_the_work(const ParameterInfo& parameter) {
  // An integer that is given by name only is a seed, or a size that the results show.
  using enum ParameterKind;
  return parameter.kind == boolean || parameter.kind == integers ||
         (parameter.kind == integer && !parameter.keyword_only);
}

TuningKey::TuningKey(const Router& router, const Choice& choice) {
  const Call& call = router.call;
  if (choice.override) {
    put(choice.override->name);
  } else {
    put(call.op);
    put(".");
    put(to_string(choice.route));
  }
  put_call(router);
  const Target& target = router.target;
  for (const std::string_view word : {std::string_view("on"), std::string_view(target.vendor->name),
                                      std::string_view(target.device->name), target.arch}) {
    put(" ");
    put(word);
  }
  if (target.vendor->driver == "cpu") {
    put(", threads=");
    put_integer(thread_count());
  }
}

TuningKey::TuningKey(const Router& router) {
  put(router.call.op);
  put_call(router);
}

void TuningKey::put_call(const Router& router) {
  const Call& call = router.call;
  put("(");
  for (std::size_t i = 0; i < call.arguments.size(); ++i) {
    if (i > 0) put(", ");
    put_argument(router.op.schema.parameters()[i], call.arguments[i]);
  }
  put(")");
  for (const Tensor& result : call.outs()) {
    put(&result == call.out ? " -> " : ", ");
    put_tensor(result);
  }
}

void TuningKey::put(std::string_view text) {
  // The key goes into JSON, and names that differ must keep keys that do.
  for (const char c : text) {
    if (c >= ' ' && c <= '~' && c != '%') {
      text_.push_back(c);
    } else {
      constexpr std::string_view kDigits = "0123456789abcdef";
      const auto byte = static_cast<unsigned char>(c);
      for (const char part : {'%', kDigits[byte / 16], kDigits[byte % 16]}) text_.push_back(part);
    }
  }
}

void TuningKey::put_integer(std::int64_t value) {
  const fmt::format_int digits(value);
  put({digits.data(), digits.size()});
}

void TuningKey::put_bucket(std::int64_t value, std::int64_t largest_exact) {
  constexpr std::int64_t kLargest = std::int64_t{1} << 62;
  std::int64_t size = std::abs(std::clamp(value, -kLargest, kLargest));
  if (size > largest_exact) size = static_cast<std::int64_t>(std::bit_ceil<std::uint64_t>(size));
  put_integer(value < 0 ? -size : size);
}

void TuningKey::put_list(const Dims& list, std::int64_t largest_exact) {
  put("[");
  for (std::size_t i = 0; i < list.size(); ++i) {
    if (i > 0) put(",");
    put_bucket(list[i], largest_exact);
  }
  put("]");
}

void TuningKey::put_tensor(const Tensor& tensor) {
  put(to_string(tensor.dtype()));
  put_list(tensor.shape(), 0);
  if (tensor.is_contiguous()) return;
  put(":");
  for (std::size_t dim = 0; dim < tensor.shape().size(); ++dim) {
    const std::int64_t stride = tensor.shape()[dim] == 1 ? 0 : tensor.strides()[dim];
    put(stride == 0 ? "0" : stride == 1 ? "1" : "s");
  }
}

void TuningKey::put_argument(const ParameterInfo& parameter, const Argument& argument) {
  const Argument::Value& value = argument.value();
  if (const Tensor* tensor = argument.tensor()) {
    put_tensor(*tensor);
  } else if (const TensorList* tensors = argument.tensors()) {
    put("{");
    for (const std::optional<Tensor>& each : *tensors) {
      if (&each != tensors->data()) put(", ");
      each ? put_tensor(*each) : put("None");
    }
    put("}");
  } else if (const Scalar* scalar = argument.number()) {
    shapes_the_work(parameter) ? put_bucket(scalar->to_int(), kLargestExact) : put("#");
  } else if (const auto* list = std::get_if<const Dims*>(&value)) {
    put_list(**list, kLargestExact);
  } else if (const auto* text = std::get_if<std::string_view>(&value)) {
    put(*text);
  } else {
    const auto* type = std::get_if<DType>(&value);
    put(type ? to_string(*type) : "None");
  }
}

}  // namespace gems
