#pragma once

#include <span>
#include <string>
#include <variant>
#include <vector>

#include "gems/call.h"

namespace gems::cli {

/// An operator's arguments from the command line: NAME=VALUE, and words that fill the other
/// parameters in order. Each is read as its parameter's kind. One that is not of that kind stays a
/// text, which libgems refuses with the signature when the call is made.
class Arguments {
 public:
  /// Throws `usage` for an unknown NAME. It reads no file.
  Arguments(const OperatorInfo& op, std::span<const std::string> words);

  /// Reads each tensor from its file, and moves it to `device`.
  void load(Device device);
  /// Makes each tensor a placeholder, from a type or a file.
  void imagine();

  /// After one of those two: the arguments for `gems::call`.
  std::vector<NamedArgument> for_call() const;
  /// Like "f32[4,8], dim=0".
  std::string to_string() const;

 private:
  struct Given {
    std::string name;  ///< Empty for a positional one.
    std::string text;
    bool is_tensor = false;
    std::variant<std::nullopt_t, Tensor, Scalar, Dims, std::string, DType> value = text;

    void read_as(ParameterKind kind);
  };

  std::vector<Given> given_;
};

}  // namespace gems::cli
