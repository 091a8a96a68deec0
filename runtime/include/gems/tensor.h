#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "gems/device.h"
#include "gems/dtype.h"
#include "gems/small_vector.h"

namespace gems {

/// A shape, strides in elements, an index, or a list of dimensions.
using Dims = SmallVector<std::int64_t, 6>;

/// The highest rank that a tensor can have.
inline constexpr int kMaxRank = 64;

/// A strided view of memory on a device. Copies share the memory, so a `const Tensor` fixes the
/// view and not the elements. Negative dimensions count from the end.
class GEMS_API Tensor {
 public:
  /// A new row-major tensor whose elements are not set.
  static Tensor empty(const Dims& shape, DType dtype, Device device = default_device());

  /// A row-major view of the caller's memory, which must outlive the tensor and its copies. On
  /// the CPU it may start at any byte, as weights in a mapped file do. Other devices need elements
  /// to be aligned.
  static Tensor wrap(void* data, DType dtype, const Dims& shape);
  /// The same with any strides, also zero and negative ones. Every copy keeps `owner` alive.
  static Tensor wrap(void* data, DType dtype, const Dims& shape, const Dims& strides,
                     std::shared_ptr<void> owner = nullptr, Device device = {});

  /// A row-major tensor with no memory, for `explain` and `trace`.
  static Tensor placeholder(const Dims& shape, DType dtype);

  /// An address on the device, which the host may not be able to read.
  void* data() const noexcept { return data_; }
  /// What keeps the memory alive. Null if that is up to the caller.
  const std::shared_ptr<void>& owner() const noexcept { return owner_; }
  DType dtype() const noexcept { return dtype_; }
  Device device() const noexcept { return device_; }
  const Dims& shape() const noexcept { return shape_; }
  const Dims& strides() const noexcept { return strides_; }
  int rank() const noexcept { return static_cast<int>(shape_.size()); }
  std::int64_t numel() const noexcept { return numel_; }
  /// Whether the elements lie in row-major order, with no gaps.
  bool is_contiguous() const noexcept;

  /// A view of the same memory, starting `offset` elements after this one. It is not checked
  /// against the memory's bounds.
  Tensor as_strided(const Dims& shape, const Dims& strides, std::int64_t offset = 0) const;
  /// A view with two dimensions exchanged.
  Tensor transpose(std::int64_t a, std::int64_t b) const;
  /// A view of every `step`-th index in [begin, end) of one dimension.
  Tensor slice(std::int64_t dim, std::int64_t begin, std::int64_t end, std::int64_t step = 1) const;
  /// A view with another shape. The tensor must be contiguous.
  Tensor view(const Dims& shape) const;

  // These wait for the current streams of the devices that they touch.

  /// This tensor if it is contiguous, else a copy that is.
  Tensor contiguous() const;
  /// This tensor if it is on `device`, else a copy that is.
  Tensor to(Device device) const;
  /// Overwrites the elements with those of a tensor of the same type and shape, on any device.
  void assign(const Tensor& from) const;

  /// Reads one element. This is for inspection, and is slow.
  Scalar at(const Dims& index) const;
  /// Writes one element, rounding to nearest even.
  void set(const Dims& index, Scalar value) const;

 private:
  Tensor() = default;

  void* data_ = nullptr;
  DType dtype_ = DType::f32;
  Device device_;
  std::int64_t numel_ = 0;
  Dims shape_;
  Dims strides_;
  std::shared_ptr<void> owner_;
};

/// "[64,1024]".
GEMS_API std::string to_string(const Dims& dims);
/// The tensor's type: "f32[64,1024]".
GEMS_API std::string to_string(const Tensor& tensor);

}  // namespace gems
