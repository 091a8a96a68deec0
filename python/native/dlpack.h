// Tensors from and to other libraries, through Python's DLPack protocols.
#pragma once

#include <optional>
#include <string_view>
#include <utility>

#include "gems/tensor.h"
#include "python/native/module.h"

namespace gems::python {

/// `gems.Tensor`.
struct View {
  Tensor tensor;
  bool read_only = false;
};

/// What a tensor is taken for.
enum class Use {
  keep,    ///< The view shares in owning the memory, and knows whether it is read-only.
  read,    ///< For one call, during which the caller keeps the object alive.
  write,   ///< Like `read`, and the view knows whether it is read-only.
  launch,  ///< Like `read`, and a type that Gems lacks becomes the integer of its size, as in TTIR.
};

/// A view of the memory of an object with `__dlpack__`, or of a capsule. Nothing if it is neither.
/// Errors open with `who`.
std::optional<View> import_tensor(nb::handle object, Use use, std::string_view who);

/// A capsule of DLPack 1, or else of the format before it.
nb::object export_tensor(const View& view, bool is_versioned, bool is_copy);

/// DLPack's device type and id.
using DeviceCode = std::pair<int, int>;

DeviceCode code_of(Device device);
Device device_of(DeviceCode code);

}  // namespace gems::python
