// The one kernel that applies a function to each element of tensors that broadcast.
#pragma once

#include "ops/common/tiles.h"

namespace gems::ops {

/// One of the values that a function sees.
struct Input {
  enum class Kind : std::uint8_t { value, index };

  /// A tensor or a number.
  Argument source;
  /// The function sees it as this, after a cast to `rounded_to`.
  DType type = DType::f32;
  DType rounded_to = type;
  Kind kind = Kind::value;

  /// An integer, or a tensor's offsets, as `tl::index_type()`.
  static Input index(Argument source) { return {source, DType::i64, DType::i64, Kind::index}; }
  /// A tensor that may be absent.
  static Input either(const Tensor* tensor, Scalar otherwise, DType type) {
    return {tensor ? Argument(*tensor) : otherwise, type};
  }
};

using Inputs = SmallVector<Input, 8>;

/// A function in the kernel language, that captures nothing, from values to one or to several.
/// Its name is for bundles, and follows the rules of a kernel's: see `kernel_of`.
class Function {
 public:
  template <std::invocable<const tl::Values&> Body>
  constexpr Function(const char* name, Body body) : name_(name) {
    if constexpr (std::is_convertible_v<Body, decltype(one_)>) {
      one_ = body;
    } else {
      several_ = body;
    }
  }

  tl::Values operator()(const tl::Values& x) const {
    return one_ ? tl::Values{one_(x)} : several_(x);
  }
  const char* name() const { return name_; }

 private:
  const char* name_;
  tl::Value (*one_)(const tl::Values&) = nullptr;
  tl::Values (*several_)(const tl::Values&) = nullptr;
};

inline constexpr Function kIdentity{"identity", [](const tl::Values& x) { return x; }};

using Outs = SmallVector<const Tensor*, 4>;

/// Sets `outs`, which have one shape, to `function` of the inputs. With a `result_type`, the
/// results are cast to that first.
void map(const Call& call, const tl::Launcher& launcher, const Outs& outs, const Inputs& inputs,
         Function function, std::optional<DType> result_type = {});

/// Broadcasts and casts a tensor or a number. It does nothing if that is `to` itself, or `to` is
/// empty.
void assign(const Call& call, const tl::Launcher& launcher, const Tensor& to, const Argument& from);

// For other kernels that take such inputs.

/// Gives tensors their places in a tiling.
struct Slots {
  Tensors tensors{};
  std::size_t used = 0;

  /// Each gives the first place that it has taken.
  std::size_t add(const Tensor* tensor) {
    tensors.at(used) = tensor;
    return used++;
  }
  std::size_t add(const Inputs& inputs);
  std::size_t add(const Outs& outs);
};

/// The arguments for a list of `Strided`.
SmallVector<Tiling::Slot, 4> slots_from(const Tiling& tiling, std::size_t first, std::size_t count);

/// A kernel parameter that takes `Inputs`.
class Sources {
 public:
  struct Given {
    const Inputs& inputs;
    const Tiling& tiling;
    std::size_t first_slot;
  };

  tl::Values at(const Tile& tile) const;

 private:
  friend tl::detail::Parameter<Sources>;

  struct Source {
    std::variant<Strided, Offsets, tl::Value> from;
    DType rounded_to;
    DType type;
    Input::Kind kind;
  };

  std::vector<Source> sources_;
};

}  // namespace gems::ops

template <>
struct gems::tl::detail::Parameter<gems::ops::Sources> {
  static void bind(Binding& binding, const ops::Sources::Given& given);
  static ops::Sources read(KeyReader& key);
};

template <>
struct gems::tl::detail::Parameter<gems::ops::Function> {
  static void bind(Binding& binding, const ops::Function& function) {
    binding.add_constant(function);
  }
  static ops::Function read(KeyReader& key) {
    const auto function = key.take<ops::Function>();
    key.spell(std::string(function.name()) + '\0');  // Its addresses hold only in this process.
    return function;
  }
};
