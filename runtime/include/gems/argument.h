#pragma once

#include <concepts>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <variant>

#include "gems/tensor.h"

namespace gems {

/// One argument of an operator or a kernel. Like `std::string_view` it only refers to a tensor, a
/// list or a text, which must outlive the call.
class Argument {
 public:
  using Value =
      std::variant<std::monostate, const Tensor*, Scalar, const Dims*, std::string_view, DType>;

  /// None.
  constexpr Argument() = default;
  constexpr Argument(std::nullopt_t) {}
  constexpr Argument(const Tensor& tensor) : value_(&tensor) {}
  constexpr Argument(Scalar number) : value_(number) {}
  template <class T>
    requires std::is_arithmetic_v<T>
  constexpr Argument(T number) : value_(Scalar(number)) {}
  constexpr Argument(const Dims& list) : value_(&list) {}
  constexpr Argument(std::string_view text) : value_(text) {}
  constexpr Argument(const char* text) : value_(std::string_view(text)) {}
  Argument(const std::string& text) : value_(std::string_view(text)) {}
  constexpr Argument(DType type) : value_(type) {}
  template <class T>
  constexpr Argument(const std::optional<T>& maybe)
      : Argument(maybe ? Argument(*maybe) : Argument()) {}

  const Value& value() const { return value_; }
  bool is_none() const { return std::holds_alternative<std::monostate>(value_); }
  /// Null if it is something else.
  const Tensor* tensor() const {
    const auto* held = std::get_if<const Tensor*>(&value_);
    return held ? *held : nullptr;
  }
  /// Null if it is something else.
  const Scalar* number() const { return std::get_if<Scalar>(&value_); }

 private:
  Value value_;
};

}  // namespace gems
