#pragma once

#include <functional>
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
  /// Throws `usage` for an unknown NAME. It reads no file. `op` must outlive this.
  Arguments(const OperatorInfo& op, std::span<const std::string> words);

  /// Reads each tensor from its file, and moves it to `device`.
  void load(Device device);
  /// Makes each tensor a placeholder, from a type or a file.
  void imagine();
  /// Reads those that have a file, and makes a placeholder of each type.
  void load_or_imagine(Device device);

  /// After one of those: the arguments for `gems::call`.
  std::vector<NamedArgument> for_call() const;
  /// After one of those: the tensors that the call updates, in the schema's order.
  std::vector<Tensor> updated() const;
  /// Like "f32[4,8], dim=0".
  std::string to_string() const;

 private:
  struct Given {
    std::string name;  ///< Empty for a positional one.
    std::string text;
    const ParameterInfo* parameter = nullptr;
    bool is_tensor = false;
    bool is_list = false;
    std::variant<std::nullopt_t, Tensor, TensorList, Scalar, Dims, std::string, DType> value = text;

    void read_as(const ParameterInfo& taker);
  };

  /// Gives each tensor's word to `make`.
  void make_tensors(const std::function<Tensor(const std::string&)>& make);

  std::vector<Given> given_;
};

}  // namespace gems::cli
