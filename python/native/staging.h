// Running a kernel on a device, with tensors that live on the host.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "gems/tensor.h"

namespace gems::python {

/// The whole of the host memory that a tensor is a view of.
using Storage = std::span<std::byte>;

/// Copies of storages on a device. Those that overlap share one, so aliases stay aliases.
class Staging {
 public:
  Staging(std::vector<Storage> storages, Device device);

  /// The same view of the copy, as well aligned. `host` is empty, or lies in one of the storages.
  Tensor view_of(const Tensor& host) const;

  /// Writes back only the bytes that have changed: the others may be read-only, or another
  /// thread's.
  void copy_back() const;

 private:
  struct Copy {
    Storage storage;
    Tensor before;  ///< On the host.
    Tensor staged;
  };

  Device device_;
  std::vector<Copy> copies_;  // By address.
};

}  // namespace gems::python
