#include "runtime/registry/checks.h"

#include "runtime/core/shape.h"

namespace gems {
namespace {

bool coincide(const Tensor& a, const Tensor& b) {
  return a.data() == b.data() && size_of(a.dtype()) == size_of(b.dtype()) &&
         a.shape() == b.shape() && a.strides() == b.strides();
}

[[noreturn, gnu::cold]] void refuse_tensor(std::string_view op, const Tensor& tensor,
                                           const Tensor* other) {
  if (tensor.data() || tensor.numel() == 0) {
    fail(ErrorCode::invalid_argument,
         "[{}] The tensors are on {} and on {}. Move them to one device with Tensor::to.", op,
         other->device().id(), tensor.device().id());
  }
  fail(ErrorCode::invalid_argument, "[{}] {} is a placeholder, and has no elements.", op,
       to_string(tensor));
}

void check_out(std::string_view op, const Tensor& out, const Result& result) {
  if (out.shape() != result.shape || out.dtype() != result.dtype) {
    fail(ErrorCode::invalid_argument, "[{}] The result is {}{}, but out is {}.", op,
         to_string(result.dtype), to_string(result.shape), to_string(out));
  }
  for (std::size_t dim = 0; dim < out.shape().size(); ++dim) {
    if (out.strides()[dim] != 0 || out.shape()[dim] < 2 || out.numel() == 0) continue;
    fail(ErrorCode::invalid_argument,
         "[{}] out has stride 0 in dimension {}, so several results would share one place. Give "
         "one that is not broadcast.",
         op, dim);
  }
}

}  // namespace

Bytes Bytes::of(const Tensor& tensor) {
  const Extent extent(tensor);
  const std::size_t size = size_of(tensor.dtype());
  return Bytes{extent.lowest * size, (extent.highest + 1) * size} +
         reinterpret_cast<std::uintptr_t>(tensor.data());
}

std::optional<Device> checked_device(const Call& call) {
  const Tensor* last = nullptr;
  call.for_each_tensor([&](const Tensor& tensor) {
    if ((last && last->device() != tensor.device()) || (!tensor.data() && tensor.numel() > 0)) {
      refuse_tensor(call.op, tensor, last);
    }
    last = &tensor;
  });
  return last ? std::optional(last->device()) : std::nullopt;
}

Result prepare(const Operator& op, Call& call) {
  Result result = op.prepare(call);
  call.type = result.works_in;
  if (call.out) check_out(call.op, *call.out, result);
  return result;
}

bool out_endangers_input(const Operator& op, const Call& call) {
  const Bytes written = Bytes::of(*call.out);
  bool may_coincide = op.in_place != InPlace::no;
  bool endangers = false;
  call.for_each_input([&](const Tensor& input) {
    endangers |= written.meets(Bytes::of(input)) && !(may_coincide && coincide(input, *call.out));
    may_coincide = op.in_place == InPlace::on_any;
  });
  return endangers;
}

}  // namespace gems
