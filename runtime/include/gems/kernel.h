// Launching kernels that are written in gems::tl.
//
//     void scale(tl::Ptr x, tl::Value factor, tl::Index n, tl::Const<int> block) { ... }
//     tl::Kernel("scale", scale).launch({programs}, x, 2.0F, n, 1024);
//
// A kernel is traced and compiled once for each specialisation: the types of its arguments, its
// constants, which pointers are aligned to 16 bytes, and which strides are 0 or 1. So what it does
// must depend on nothing else. For a kernel that is a closure, see gems/tl/trace.h.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <optional>
#include <ranges>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "gems/tl/core.h"
#include "gems/ttir.h"

namespace gems {
struct KernelText;
class LaunchPlan;
struct Target;
}  // namespace gems

namespace gems::tl {

// What a kernel's parameters may be. A `Value` takes a tensor, a bool, an int32_t, an int64_t, a
// float or a double. A `std::vector` or `std::optional` of any of these works too.

/// Takes a tensor, and points to its first element.
struct Ptr : Value {
  Ptr(Value value) : Value(std::move(value)) {}
};
/// Takes an integer, as `index_type()`. On a GPU, multiples of 16 get a kernel of their own.
struct Index : Value {
  Index(Value value) : Value(std::move(value)) {}
};
/// An `Index` that is compiled in if it is 0 or 1.
struct Stride : Value {
  Stride(Value value) : Value(std::move(value)) {}
};
/// Any other plain type is a constant, which is compiled in; so is a `std::string_view`.
template <class T>
using Const = T;

/// What a kernel promises about its stores.
enum class Overlap {
  any,
  lanewise,  ///< A store overlaps an earlier load only lane for lane. Saves a check or a copy.
};

/// What the templates below are made of. It may change in any release.
namespace detail {

/// A byte of a key. Unlike a write to a `char`, one to this is known to change nothing else.
enum class Token : std::uint8_t {};

/// The arguments of one launch: the values to pass, and the key of their specialisation.
struct GEMS_API Binding {
  /// In the key, a run-time argument is one of these plus its `DType`.
  enum Kind : std::uint8_t {
    number = 1 << 4,
    index = 2 << 4,
    zero = 3 << 4,
    one = 4 << 4,
    pointer = 5 << 4,
    aligned_pointer = 6 << 4,
    aligned_index = 7 << 4,
  };

  /// Indices and addresses that this divides are the aligned ones.
  static constexpr int kDivisor = 16;

  SmallVector<std::uint64_t, 32> values;
  SmallVector<Token, 160> key;
  SmallVector<const Tensor*, 8> tensors;
  bool needs_int64 = false;

  template <class T>
  void add_constant(const T& value) {
    static_assert(std::is_floating_point_v<T> || std::has_unique_object_representations_v<T>,
                  "A constant is compared by its bytes, so it must be plain and have no padding");
    const auto tokens = std::bit_cast<std::array<Token, sizeof(T)>>(value);
    std::copy_n(tokens.begin(), tokens.size(), key.extend(tokens.size()));
  }
  void add_length(std::size_t length) { add_constant(static_cast<std::uint32_t>(length)); }
  void add_number(Scalar value, DType type);
  void add_index(std::int64_t value) {
    key.push_back(Token{value % kDivisor == 0 ? aligned_index : index});
    values.push_back(value);
    if (value < INT32_MIN || value > INT32_MAX) needs_int64 = true;
  }
  void add_stride(std::int64_t value) {
    if (value == 0 || value == 1) {
      key.push_back(Token{value == 0 ? zero : one});
    } else {
      add_index(value);
    }
  }
  /// For a tensor whose device and memory have been checked.
  void add_address(const Tensor& tensor) {
    const auto address = reinterpret_cast<std::uintptr_t>(tensor.data());
    const Kind kind = address % kDivisor == 0 ? aligned_pointer : pointer;
    key.push_back(static_cast<Token>(kind + static_cast<int>(tensor.dtype())));
    values.push_back(address);
  }
  void add_tensor(const Tensor& tensor) {
    add_address(tensor);
    tensors.push_back(&tensor);
  }
};

/// Reads a key back, as the parameters of the kernel that is being traced.
struct GEMS_API KeyReader {
  const Token* next;
  /// Only a GPU's code gains by knowing which indices are multiples of 16.
  bool tells_multiples = false;
  /// If given, it gets what is read, in a form that holds in other processes too.
  std::string* spelling = nullptr;

  void spell(std::string_view bytes) const {
    if (spelling) spelling->append(bytes);
  }
  template <class T>
  T constant() {
    spell({reinterpret_cast<const char*>(next), sizeof(T)});
    return take<T>();
  }
  /// A constant that the caller spells itself.
  template <class T>
  T take() {
    std::array<Token, sizeof(T)> tokens;
    std::copy_n(std::exchange(next, next + tokens.size()), tokens.size(), tokens.begin());
    return std::bit_cast<T>(tokens);
  }
  std::size_t length() { return constant<std::uint32_t>(); }
  Value argument();
};

/// How a parameter of type `T` gets into a key, and out of it.
template <class T>
struct Parameter {
  static_assert(!std::ranges::view<T> &&
                    (!std::is_pointer_v<T> || std::is_function_v<std::remove_pointer_t<T>>),
                "A constant is compared by its own bytes, so it must not point to data");

  static void bind(Binding& binding, const T& value) { binding.add_constant(value); }
  static T read(KeyReader& key) { return key.constant<T>(); }
};

template <>
struct Parameter<std::string_view> {
  static void bind(Binding& binding, std::string_view text) {
    binding.add_length(text.size());
    for (const char letter : text) binding.add_constant(letter);
  }
  static std::string_view read(KeyReader& key) {
    const std::size_t length = key.length();
    key.spell({reinterpret_cast<const char*>(key.next), length});
    return {reinterpret_cast<const char*>(std::exchange(key.next, key.next + length)), length};
  }
};

struct RunTimeParameter {
  static Value read(KeyReader& key) { return key.argument(); }
};
template <>
struct Parameter<Ptr> : RunTimeParameter {
  static void bind(Binding& binding, const Tensor& tensor) { binding.add_tensor(tensor); }
};
template <>
struct Parameter<Index> : RunTimeParameter {
  static void bind(Binding& binding, std::int64_t value) { binding.add_index(value); }
};
template <>
struct Parameter<Stride> : RunTimeParameter {
  static void bind(Binding& binding, std::int64_t value) { binding.add_stride(value); }
};
template <>
struct Parameter<Value> : Parameter<Ptr> {
  using Parameter<Ptr>::bind;
  static void bind(Binding& binding, bool value) { binding.add_number(value, boolean); }
  static void bind(Binding& binding, std::int32_t value) { binding.add_number(value, i32); }
  static void bind(Binding& binding, std::int64_t value) { binding.add_number(value, i64); }
  static void bind(Binding& binding, float value) { binding.add_number(value, f32); }
  static void bind(Binding& binding, double value) { binding.add_number(value, f64); }
};

template <class T>
struct Parameter<std::vector<T>> {
  static void bind(Binding& binding, const auto& range) {
    binding.add_length(std::size(range));
    for (const auto& element : range) Parameter<T>::bind(binding, element);
  }
  static std::vector<T> read(KeyReader& key) {
    std::vector<T> list;
    for (auto left = key.length(); left > 0; --left) list.push_back(Parameter<T>::read(key));
    return list;
  }
};

template <class T>
struct Parameter<std::optional<T>> {
  /// Takes a `std::optional` or a pointer.
  static void bind(Binding& binding, const auto& maybe) {
    binding.add_constant(static_cast<bool>(maybe));
    if (maybe) Parameter<T>::bind(binding, *maybe);
  }
  static std::optional<T> read(KeyReader& key) {
    return key.constant<bool>() ? std::optional<T>(Parameter<T>::read(key)) : std::nullopt;
  }
};

/// A kernel with its parameter types erased.
struct Definition {
  std::string_view name;
  Overlap overlap;
  void (*body)();
  void (*trace)(void (*body)(), KeyReader& key);
  /// Only in Gems' own operators: which of the operator's kernels it is, in every release.
  std::string_view builtin = {};
};

struct BuiltinName {
  std::string_view op;
  std::string_view kernel;
};

GEMS_API void launch(const Definition& kernel, const Grid& grid, Binding& binding);
GEMS_API PreparedLaunch prepare(const Definition& kernel, const Grid& grid, const Binding& binding);
GEMS_API std::string trace(const Definition& kernel, const Binding& binding);

}  // namespace detail

/// A function in the kernel language, ready to launch. It is cheap to make, and to launch from many
/// threads: compiled code is cached by the function, not here.
template <class... Parameters>
class Kernel {
 public:
  /// `name` must outlive the kernel.
  Kernel(std::string_view name, void (*body)(Parameters...), Overlap overlap = Overlap::any)
      : definition_{name, overlap, reinterpret_cast<void (*)()>(body), &call_body} {}
  /// For Gems' own operators.
  Kernel(detail::BuiltinName name, void (*body)(Parameters...), Overlap overlap)
      : Kernel(name.op, body, overlap) {
    definition_.builtin = name.kernel;
  }

  /// Runs the grid where the tensors are, on the current stream.
  template <class... Arguments>
  void launch(const Grid& grid, const Arguments&... arguments) const {
    detail::Binding binding;
    bind(binding, arguments...);
    detail::launch(definition_, grid, binding);
  }

  /// That launch, compiled now and made later. Tensors may be placeholders.
  template <class... Arguments>
  PreparedLaunch prepare(const Grid& grid, const Arguments&... arguments) const {
    detail::Binding binding;
    bind(binding, arguments...);
    return detail::prepare(definition_, grid, binding);
  }

  /// The Triton IR that a launch with these arguments compiles. Tensors may be placeholders.
  template <class... Arguments>
  std::string ttir(const Arguments&... arguments) const {
    detail::Binding binding;
    bind(binding, arguments...);
    return detail::trace(definition_, binding);
  }

 private:
  friend class Launcher;

  template <class... Arguments>
  static void bind(detail::Binding& binding, const Arguments&... arguments) {
    static_assert(sizeof...(Arguments) == sizeof...(Parameters), "One argument per parameter");
    (detail::Parameter<std::remove_cvref_t<Parameters>>::bind(binding, arguments), ...);
  }

  static void call_body(void (*body)(), [[maybe_unused]] detail::KeyReader& key) {
    // Braces read the parameters in order.
    std::tuple<std::remove_cvref_t<Parameters>...> parameters{
        detail::Parameter<std::remove_cvref_t<Parameters>>::read(key)...};
    std::apply(reinterpret_cast<void (*)(Parameters...)>(body), std::move(parameters));
  }

  detail::Definition definition_;
};

/// How an operator launches its kernels, so that the same code can also only trace them. Gems makes
/// it, and it is valid until the function that got it returns.
class GEMS_API Launcher {
 public:
  /// Runs kernels, and makes tensors on `device`.
  Launcher(const Target& target, Device device, struct LaunchRecord* record = nullptr)
      : target_(target), device_(device), record_(record) {}
  /// Adds each kernel's TTIR to `traces`, and runs nothing.
  Launcher(const Target& target, std::vector<KernelText>& traces)
      : target_(target), traces_(&traces) {}
  /// Adds each launch to `plan`, and runs nothing.
  Launcher(const Target& target, Device device, LaunchPlan& plan)
      : target_(target), device_(device), plan_(&plan) {}

  /// Memory for what one kernel hands to the next.
  Tensor temporary(const Dims& shape, DType type) const;

  /// Once this thread has launched a specialisation, it takes no lock and no heap memory.
  template <class... Parameters, class... Arguments>
  void launch(const Kernel<Parameters...>& kernel, const Grid& grid,
              const Arguments&... arguments) const {
    detail::Binding binding;
    kernel.bind(binding, arguments...);
    submit(kernel.definition_, grid, binding);
  }
  /// Triton IR, with arguments as `CompiledKernel::launch` takes them.
  void launch(std::string_view ttir, const Grid& grid,
              const std::vector<Argument>& arguments) const;

 private:
  void submit(const detail::Definition& kernel, const Grid& grid, detail::Binding& binding) const;

  const Target& target_;
  Device device_;
  LaunchRecord* record_ = nullptr;
  std::vector<KernelText>* traces_ = nullptr;
  LaunchPlan* plan_ = nullptr;
};

}  // namespace gems::tl
