#include "tests/support/tensors.h"

#include <algorithm>
#include <cstring>
#include <random>

#include "runtime/core/elements.h"
#include "runtime/core/shape.h"
#include "runtime/device/transfer.h"

namespace gems::test {
namespace {

constexpr std::int64_t kGuardElements = 64;
constexpr unsigned char kGuardByte = 0x7f;  // A NaN or a huge number, so reading it shows too.

Tensor laid_out(const Dims& shape, DType type, Layout layout) {
  Dims strides(shape.size(), 0);
  std::int64_t step = layout == Layout::stepped ? 2 : 1;
  for (std::size_t i = 0; i < shape.size(); ++i) {
    const std::size_t dim = layout == Layout::transposed ? i : shape.size() - 1 - i;
    strides[dim] = layout == Layout::flipped ? -step : step;
    step = step * shape[dim] + (layout == Layout::padded ? 3 : 0);
  }
  if (layout == Layout::repeated && !shape.empty()) strides[0] = 0;
  return Tensor::placeholder(shape, type).as_strided(shape, strides);
}

}  // namespace

Guarded::Guarded(const Dims& shape, DType type, Layout layout)
    : memory_(laid_out(shape, type, layout)), tensor_(memory_) {
  const Extent extent(tensor_);
  const std::int64_t span = tensor_.numel() == 0 ? 0 : extent.highest - extent.lowest + 1;
  memory_ = Tensor::empty({span + 2 * kGuardElements}, type, Device());
  std::memset(memory_.data(), kGuardByte, memory_.numel() * size_of(type));
  const std::int64_t first = kGuardElements - (layout == Layout::padded ? 1 : 0);
  tensor_ = memory_.as_strided(shape, tensor_.strides(), first - (span == 0 ? 0 : extent.lowest));
}

bool Guarded::guards_are_whole() const {
  const std::size_t size = size_of(tensor_.dtype());
  for_each_index(tensor_.shape(), [&](const Dims& index) {
    std::memset(element_address(tensor_, offset_of(tensor_, index)), kGuardByte, size);
  });
  const std::span bytes(static_cast<const unsigned char*>(memory_.data()), memory_.numel() * size);
  return std::ranges::all_of(bytes, [](unsigned char byte) { return byte == kGuardByte; });
}

Tensor random_tensor(const Dims& shape, DType type, Layout layout) {
  static std::mt19937_64 generator(7);  // NOLINT(bugprone-random-generator-seed): to repeat runs.
  std::uniform_real_distribution<double> real(-4, 4);
  Tensor tensor = Guarded(shape, type, layout).tensor();
  for_each_index(shape, [&](const Dims& index) {
    const std::uint64_t bits = type == DType::boolean ? generator() % 2 : generator();
    tensor.set(index, is_floating(type) ? Scalar(real(generator)) : Scalar(bits));
  });
  return tensor;
}

Tensor tensor_of(DType type, const Dims& shape, const std::vector<Scalar>& values) {
  Tensor tensor = Tensor::empty(shape, type, Device());
  std::size_t next = 0;
  for_each_index(shape, [&](const Dims& index) { tensor.set(index, values.at(next++)); });
  return tensor;
}

Tensor filled(DType type, const Dims& shape, Scalar value) {
  Tensor tensor = Tensor::empty(shape, type, Device());
  fill(tensor, value);
  return tensor;
}

std::vector<double> values_of(const Tensor& tensor) {
  std::vector<double> values;
  for_each_index(tensor.shape(),
                 [&](const Dims& index) { values.push_back(tensor.at(index).to_double()); });
  return values;
}

}  // namespace gems::test
