#include "runtime/registry/checks.h"

#include "runtime/core/shape.h"

namespace gems {
namespace {

bool coincide(const Tensor& a, const Tensor& b) {
  return a.data() == b.data() && size_of(a.dtype()) == size_of(b.dtype()) &&
         a.shape() == b.shape() && a.strides() == b.strides();
}

void check_out(std::string_view op, const Tensor& out, const Result& result) {
  if (out.shape() != result.shape || out.dtype() != result.dtype) {
    fail(ErrorCode::invalid_argument, "[{}] The result is {}{}, but out is {}.", op,
         to_string(result.dtype), to_string(result.shape), to_string(out));
  }
  check_writable(op, out);
}

void check_no_input_is_empty(const Call& call, const Result& result) {
  call.for_each_input([&](const Tensor& input) {
    if (input.numel() > 0 || std::ranges::count(result.shape, 0) > 0) return;
    fail(ErrorCode::invalid_argument, "[{}] {} is empty, and the operator has no result for that.",
         call.op, to_string(input));
  });
}

}  // namespace

std::optional<Device> checked_device(const Call& call) {
  const Tensor* last = nullptr;
  call.for_each_tensor([&](const Tensor& tensor) {
    check_has_memory(call.op, tensor);
    if (last && last->device() != tensor.device()) {
      fail(ErrorCode::invalid_argument,
           "[{}] The tensors are on {} and on {}. Move them to one device.", call.op,
           last->device().id(), tensor.device().id());
    }
    last = &tensor;
  });
  return last ? std::optional(last->device()) : std::nullopt;
}

Result prepare(const Operator& op, Call& call) {
  Result result = op.prepare(call);
  call.type = result.works_in;
  if (call.out) check_out(call.op, *call.out, result);
  if (!result.filler) check_no_input_is_empty(call, result);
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
