// The members of `Tensor` that touch its memory, and so need its device.

#include "runtime/core/elements.h"
#include "runtime/core/shape.h"
#include "runtime/device/device_state.h"
#include "runtime/device/queue.h"
#include "runtime/device/transfer.h"

namespace gems {
namespace {

/// Waits for a current stream that runs on threads. A driver's own is waited for by the copy.
const DeviceState& settled(Device device) {
  const DeviceState& state = DeviceState::of(device);
  if (Queue* queue = Queue::deferring(state)) queue->synchronize();
  return state;
}

std::int64_t checked_offset(const Tensor& tensor, const Dims& index) {
  check_has_memory("tensor", tensor);
  bool inside = index.size() == tensor.shape().size();
  for (std::size_t dim = 0; inside && dim < index.size(); ++dim) {
    inside = index[dim] >= 0 && index[dim] < tensor.shape()[dim];
  }
  if (!inside) {
    fail(ErrorCode::invalid_argument, "[tensor] {} has no element {}.", to_string(tensor),
         to_string(index));
  }
  return offset_of(tensor, index);
}

Tensor cloned(const Tensor& tensor, Device device) {
  check_has_memory("tensor", tensor);
  Tensor clone = Tensor::empty(tensor.shape(), tensor.dtype(), device);
  clone.assign(tensor);
  return clone;
}

}  // namespace

Tensor Tensor::empty(const Dims& shape, DType dtype, Device device) {
  Tensor tensor = placeholder(shape, dtype);
  tensor.owner_ = DeviceState::of(device).allocator.allocate(tensor.numel_ * size_of(dtype));
  tensor.data_ = tensor.owner_.get();
  tensor.device_ = device;
  return tensor;
}

Tensor Tensor::contiguous() const { return is_contiguous() ? to(device_) : cloned(*this, device_); }

Tensor Tensor::to(Device device) const {
  if (device != device_) return cloned(*this, device);
  settled(device);
  return *this;
}

void Tensor::assign(const Tensor& from) const {
  check_transfer(from, *this);
  settled(from.device_);
  settled(device_);
  transfer(from, *this);
}

Scalar Tensor::at(const Dims& index) const {
  const std::int64_t offset = checked_offset(*this, index);
  if (settled(device_).is_addressable) return read_element(element_address(*this, offset), dtype_);
  std::uint64_t element = 0;
  transfer(as_strided({}, {}, offset), wrap(&element, dtype_, {}));
  return read_element(&element, dtype_);
}

void Tensor::set(const Dims& index, Scalar value) const {
  const std::int64_t offset = checked_offset(*this, index);
  if (settled(device_).is_addressable) {
    write_element(element_address(*this, offset), dtype_, value);
  } else {
    fill(as_strided({}, {}, offset), value);
  }
}

}  // namespace gems
