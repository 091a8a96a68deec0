// Copies between tensors of one type and shape, with any strides and on any devices, with no
// kernel.
#pragma once

#include "gems/tensor.h"

namespace gems {

/// Throws unless `from` can be copied to `to`.
void check_transfer(const Tensor& from, const Tensor& to);

/// Returns when it is done. It takes its turn on a driver's current stream, but does not wait for
/// one that runs on threads. The tensors may overlap, and nothing between `to`'s elements changes.
void transfer(const Tensor& from, const Tensor& to);

/// The same on the current stream of a device with streams, where each tensor is there or on the
/// CPU. If their layouts let one copy do it, it returns as soon as that is queued.
void queue_transfer(const DeviceState& device, const Tensor& from, const Tensor& to);

/// Sets every element, on any device.
void fill(const Tensor& tensor, Scalar value);

}  // namespace gems
