#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "gems/call.h"
#include "runtime/registry/call.h"

namespace gems {

/// An operator's signature, in PyTorch's notation:
///
///     sum(Tensor input, int[]? dim=None, bool keepdim=False, *, ScalarType? dtype=None) -> Tensor
///
/// The types are Tensor, Tensor|Scalar, Scalar, int, int[], float, bool, str and ScalarType. A `?`
/// admits None, and what follows `*` can only be given by name.
class Schema {
 public:
  struct Parameter : ParameterInfo {
    bool admits_none = false;
    std::optional<Argument> preset;
    std::shared_ptr<const Dims> preset_list;  ///< What `preset` may refer to.
  };

  /// Throws `usage` if it is malformed.
  explicit Schema(std::string_view text);

  std::string_view name() const { return name_; }
  std::string_view text() const { return *text_; }
  std::span<const Parameter> parameters() const { return parameters_; }

  /// Puts the arguments in order, checks their kinds and adds the defaults. The call refers to
  /// `arguments`. Throws `usage`.
  BoundCall bind(std::span<const NamedArgument> arguments) const;

 private:
  Argument checked(const Parameter& parameter, const Argument& given) const;
  std::size_t position_of(std::string_view parameter) const;
  [[noreturn]] void refuse(std::string_view problem) const;

  /// Shared by copies, since the name and the defaults point into it.
  std::shared_ptr<const std::string> text_;
  std::string_view name_;
  std::vector<Parameter> parameters_;
};

}  // namespace gems
