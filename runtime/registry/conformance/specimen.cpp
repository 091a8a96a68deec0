#include "runtime/registry/conformance/specimen.h"

#include <array>
#include <cmath>
#include <cstring>
#include <limits>
#include <random>

#include "runtime/core/elements.h"
#include "runtime/core/shape.h"

namespace gems::conformance {
namespace {

// As reals both are NaN or huge, so reading a guard shows too, and so does a missing store. They
// differ, so that a loop that runs on from an input's guard into the result's changes that.
constexpr int kInputGuard = 0x7f;
constexpr int kOutputGuard = 0xfe;

Tensor laid_out(const TensorSpec& spec) {
  const Dims& shape = spec.shape;
  Dims strides(shape.size(), 0);
  std::int64_t step = spec.layout == Layout::stepped ? 2 : 1;
  for (std::size_t i = 0; i < shape.size(); ++i) {
    const std::size_t dim = spec.layout == Layout::transposed ? i : shape.size() - 1 - i;
    strides[dim] = spec.layout == Layout::flipped ? -step : step;
    step = step * shape[dim] + (spec.layout == Layout::padded ? 3 : 0);
  }
  if (spec.layout == Layout::repeated && !shape.empty()) strides[0] = 0;
  return Tensor::placeholder(shape, spec.type).as_strided(shape, strides);
}

double special(double usual, std::int64_t position, std::int64_t columns) {
  constexpr double kInf = std::numeric_limits<double>::infinity();
  constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
  const std::int64_t column = position % columns;
  const bool is_early = column == columns / 3;
  const bool is_last = column == columns - 1;
  switch (position / columns % 8) {
    case 1: return is_last ? kNan : usual;
    case 2: return is_early ? kInf : usual;
    case 3: return column < columns - columns / 8 ? -kInf : usual;
    case 4: return is_early ? kInf : is_last ? -kInf : usual;
    case 5: return -kInf;
    case 6: return is_early || is_last ? kNan : usual;
    default: return usual;
  }
}

/// The standard fixes the engine's bits, but not what its distributions make of them.
Scalar value_from(std::uint64_t bits, DType type, Fill fill) {
  if (type == DType::boolean) return bits % 2 == 1;
  if (fill == Fill::few) return 1 + bits % 3;
  if (!is_floating(type)) return fill == Fill::negative ? Scalar(~(bits % 100)) : Scalar(bits);
  const double unit = std::ldexp(static_cast<double>(bits >> 11), -52) - 1;
  switch (fill) {
    case Fill::negative: return unit - 2;
    case Fill::large: return 100 * unit;
    case Fill::offset: return kOffset + kLargestValue * unit;
    default: return kLargestValue * unit;
  }
}

}  // namespace

std::string_view to_string(Layout layout) {
  constexpr std::array kNames{"contiguous", "transposed", "padded",
                              "stepped",    "flipped",    "repeated"};
  return kNames.at(static_cast<std::size_t>(layout));
}

std::string TensorSpec::describe() const {
  constexpr std::array kFills{"",         " with NaN and inf", " of 1 to 3",
                              " below 0", " up to 100",        " near 1000"};
  std::string text = to_string(Tensor::placeholder(shape, type));
  if (layout != Layout::contiguous) text += fmt::format(" {}", to_string(layout));
  return text + kFills.at(static_cast<std::size_t>(fill));
}

Specimen::Specimen(const Tensor& model, Tensor memory, std::int64_t start)
    : memory_(std::move(memory)),
      start_(start),
      tensor_(Tensor::wrap(element_address(memory_, start), model.dtype(), model.shape(),
                           model.strides(), memory_.owner(), memory_.device())) {}

Specimen::Specimen(const TensorSpec& spec, Role role, std::int64_t overrun)
    : memory_(laid_out(spec)), tensor_(memory_) {
  constexpr std::int64_t kLargestTile = 4096;
  constexpr std::int64_t kAlignment = 64;
  const auto size = static_cast<std::int64_t>(size_of(spec.type));
  const std::int64_t guard = ceil_div(8 * (overrun + kLargestTile), kAlignment) * kAlignment;
  const Extent extent(tensor_);
  const std::int64_t bytes = (extent.highest - extent.lowest + 1) * size + 2 * guard;
  const Tensor memory = Tensor::empty({bytes}, DType::u8, Device());
  std::memset(memory.data(), role == Role::input ? kInputGuard : kOutputGuard, bytes);
  const std::int64_t shift = spec.layout == Layout::padded ? 1 : 0;
  *this = Specimen(tensor_, memory, guard + (shift - extent.lowest) * size);
}

void Specimen::fill(Fill fill, std::uint64_t seed) const {
  std::mt19937_64 engine(seed);
  const DType type = tensor_.dtype();
  std::int64_t position = 0;
  for_each_index(tensor_.shape(), [&](const Dims& index) {
    Scalar value = value_from(engine(), type, fill);
    if (fill == Fill::special) {
      value = special(value.to_double(), position++, tensor_.shape().back());
    }
    write_element(element_address(tensor_, offset_of(tensor_, index)), type, value);
  });
}

Specimen Specimen::copy_on(Device device) const {
  const Tensor memory = Tensor::empty(memory_.shape(), DType::u8, device);
  memory.assign(memory_);
  return {tensor_, memory, start_};
}

std::optional<std::int64_t> Specimen::change_since(const Specimen& before, Bytes among) const {
  const Specimen right = among == Bytes::all ? before : before.copy_on(Device());
  if (among == Bytes::guards) copy_elements(tensor_, right.tensor_);
  const auto* ours = static_cast<const char*>(memory_.data());
  const auto* theirs = static_cast<const char*>(right.memory_.data());
  if (std::memcmp(ours, theirs, memory_.numel()) == 0) return std::nullopt;
  const std::int64_t byte = std::mismatch(ours, ours + memory_.numel(), theirs).first - ours;
  const auto size = static_cast<std::int64_t>(size_of(tensor_.dtype()));
  return byte / size - start_ / size;
}

}  // namespace gems::conformance
