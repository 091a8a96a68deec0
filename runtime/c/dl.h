// Between DLPack and Gems. Codes that DLPack 0.6 lacks are known by number.
#pragma once

#include "gems/c_api.h"
#include "gems/tensor.h"

namespace gems::c_api {

Device device_from(const DLDevice& device);
DLDevice to_dlpack(Device device);

/// Whether a tensor with null `data` is a placeholder, or an error.
enum class Placeholders { refused, allowed };

/// A view of the same memory. If that came from `managed`, it shares in owning it.
Tensor tensor_from(const DLTensor& tensor, Placeholders placeholders = Placeholders::refused);

/// For a new tensor, which has its memory to itself.
DLManagedTensor* managed(Tensor tensor);

}  // namespace gems::c_api
