#include "runtime/registry/tuning/scratch.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <numeric>

#include "runtime/core/elements.h"
#include "runtime/core/overlap.h"
#include "runtime/core/shape.h"
#include "runtime/device/transfer.h"
#include "runtime/registry/checks.h"

namespace gems {
namespace {

constexpr std::int64_t kLine = 64;

/// A placeholder like the tensor, in which no gap is much larger than what lies before it.
Tensor narrowed(const Tensor& tensor) {
  const Dims& shape = tensor.shape();
  Dims strides = tensor.strides();
  std::vector<std::size_t> dims(shape.size());
  std::iota(dims.begin(), dims.end(), 0);
  std::ranges::sort(dims, {}, [&](std::size_t dim) { return std::abs(strides[dim]); });
  std::int64_t length = 1;
  for (const std::size_t dim : dims) {
    if (shape[dim] < 2) continue;
    if (std::abs(strides[dim]) > 4 * length + kLine) {
      strides[dim] = (strides[dim] < 0 ? -kLine : kLine) * (length / kLine + 1);
    }
    length += (shape[dim] - 1) * std::abs(strides[dim]);
  }
  return Tensor::placeholder(shape, tensor.dtype()).as_strided(shape, strides);
}

std::int64_t span_of(const Tensor& tensor) {
  const Bytes bytes = Bytes::of(tensor);
  return static_cast<std::int64_t>(bytes.end - bytes.begin);
}

Tensor scratch_like(const Tensor& tensor) {
  if (tensor.numel() == 0) return tensor;
  const Tensor layout = narrowed(tensor);
  const Tensor memory = Tensor::empty({span_of(layout) + kLine}, DType::u8, tensor.device());
  const std::uintptr_t before = -Bytes::of(layout).begin;
  const std::uintptr_t lowest = reinterpret_cast<std::uintptr_t>(tensor.data()) - before;
  return Tensor::wrap(static_cast<std::byte*>(memory.data()) + lowest % kLine + before,
                      tensor.dtype(), tensor.shape(), layout.strides(), memory.owner(),
                      tensor.device());
}

std::vector<const Tensor*> written_by(const Operator& op, const Call& call) {
  std::vector<const Tensor*> written;
  for (const std::size_t i : op.schema.updated()) {
    if (const Tensor* tensor = call.optional_tensor(i)) written.push_back(tensor);
  }
  for (const Tensor& result : call.outs()) written.push_back(&result);
  return written;
}

/// As a share of the largest element.
double tolerance_of(DType type) {
  switch (type) {
    case DType::bf16: return 0x1p-6;
    case DType::f16: return 0x1p-9;
    case DType::f32: return 0x1p-16;
    case DType::f64: return 0x1p-45;
    default: return 0;
  }
}

bool agree(const Tensor& a, const Tensor& b, DType works_in) {
  const DType type = a.dtype();
  if (a.numel() == 0 || std::memcmp(a.data(), b.data(), a.numel() * size_of(type)) == 0)
    return true;
  if (!is_floating(type)) return false;
  double largest = 0;
  double worst = 0;
  for (std::int64_t i = 0; i < a.numel(); ++i) {
    const double x = read_element(element_address(a, i), type).to_double();
    const double y = read_element(element_address(b, i), type).to_double();
    if (std::isfinite(x) && std::isfinite(y)) {
      largest = std::max(largest, std::abs(x));
      worst = std::max(worst, std::abs(x - y));
    } else if (x != y && (!std::isnan(x) || !std::isnan(y))) {
      return false;
    }
  }
  return worst <= largest * std::max(tolerance_of(type), tolerance_of(works_in));
}

}  // namespace

Scratch::Scratch(const Operator& op, const Call& original) {
  const std::vector<const Tensor*> written = written_by(op, original);
  for (const Tensor* tensor : written) written_.push_back({*tensor, scratch_like(*tensor)});
  const std::size_t updated = written.size() - original.outs().size();
  const bool is_in_place = !out_endangers_input(op, original);

  const auto for_input = [&](const Tensor& input) {
    for (std::size_t i = 0; i < written.size(); ++i) {
      if (i < updated ? &input == written[i] : is_in_place && is_same_view(input, *written[i])) {
        return inputs_.emplace_back(written_[i]).scratch;
      }
    }
    return input;
  };
  std::size_t next = updated;
  call_ = std::make_unique<Substitution>(
      original, for_input, [&](const Tensor& /*result*/) { return written_[next++].scratch; });
  restore();
}

std::uint64_t Scratch::size_for(const Operator& op, const Call& original) {
  std::uint64_t bytes = 0;
  for (const Tensor* tensor : written_by(op, original)) bytes += span_of(narrowed(*tensor));
  return bytes;
}

void Scratch::restore() const {
  for (const auto& [original, scratch] : inputs_) transfer(original, scratch);
}

void Scratch::reset() const {
  constexpr int kUnlikely = 113;
  for (const Tensor& result : call_->outs()) fill(result, kUnlikely);
  restore();
}

std::vector<Tensor> Scratch::snapshot() const {
  std::vector<Tensor> copies;
  copies.reserve(written_.size());
  for (const auto& [original, scratch] : written_) {
    transfer(scratch,
             copies.emplace_back(Tensor::empty(scratch.shape(), scratch.dtype(), Device())));
  }
  return copies;
}

bool agree(const std::vector<Tensor>& a, const std::vector<Tensor>& b, DType works_in) {
  return std::ranges::equal(
      a, b, [&](const Tensor& x, const Tensor& y) { return agree(x, y, works_in); });
}

Tensor made_up(const Tensor& placeholder, Device device, std::int64_t integer) {
  constexpr std::int64_t kPeriod = 4099;  // A prime, so that rows differ.
  const DType type = placeholder.dtype();
  const Extent extent(placeholder);
  const std::int64_t count = extent.highest - extent.lowest + 1;
  const Tensor memory = Tensor::empty({count}, type, Device());
  for (std::int64_t i = 0; i < std::min(count, kPeriod); ++i) {
    const double real =
        static_cast<double>((i + 40) * (i + 40) * 1543 % kPeriod + 1) / (kPeriod + 1);
    write_element(element_address(memory, i), type,
                  is_floating(type)        ? Scalar(real)
                  : type == DType::boolean ? Scalar(real < 0.5)
                                           : Scalar(integer));
  }
  for (std::int64_t i = kPeriod; i < count; i += kPeriod) {
    std::memcpy(element_address(memory, i), memory.data(),
                std::min(kPeriod, count - i) * size_of(type));
  }
  return memory.to(device).as_strided(placeholder.shape(), placeholder.strides(), -extent.lowest);
}

}  // namespace gems
