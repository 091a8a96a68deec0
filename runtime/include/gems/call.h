// Operators by name, for callers that learn of them at run time.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "gems/argument.h"
#include "gems/prepared.h"
#include "gems/stats.h"

namespace gems {

/// An argument that is given by name if it has one, else by position. Unlike an `Argument`, it
/// keeps its value alive, so a list of them can be built step by step.
class GEMS_API NamedArgument {
 public:
  template <std::convertible_to<Argument> T>
  NamedArgument(const T& positional) : NamedArgument({}, positional) {}
  NamedArgument(const std::vector<std::int64_t>& positional)
      : NamedArgument({}, Dims(positional)) {}
  NamedArgument(const std::vector<Tensor>& positional)
      : NamedArgument({}, TensorList(positional)) {}
  NamedArgument(std::string_view name, Argument value);

  const std::string& name() const { return name_; }
  const Argument& value() const { return value_; }

 private:
  std::string name_;
  Argument value_;
  std::shared_ptr<const void> owned_;
};

/// `name=value`. The name "out" gives the tensor to write into, or a list with one for each result.
inline NamedArgument arg(std::string_view name, Argument value) { return {name, value}; }
inline NamedArgument arg(std::string_view name, const std::vector<std::int64_t>& list) {
  return {name, Dims(list)};
}
inline NamedArgument arg(std::string_view name, const std::vector<Tensor>& list) {
  return {name, TensorList(list)};
}

/// Calls an operator, and gives its results. Positional arguments fill, in order, the parameters
/// that are not given by name.
GEMS_API std::vector<Tensor> call(std::string_view op, const std::vector<NamedArgument>& arguments);

/// `call("sum", x, 0, arg("keepdim", true))`.
template <std::convertible_to<NamedArgument>... Arguments>
std::vector<Tensor> call(std::string_view op, const Arguments&... arguments) {
  return call(op, std::vector<NamedArgument>{NamedArgument(arguments)...});
}

/// An operator that is looked up once. It follows implementations as they come and go.
class GEMS_API OperatorHandle {
 public:
  /// Throws `usage`, with the nearest name, if there is none.
  explicit OperatorHandle(std::string_view op);

  std::vector<Tensor> operator()(const std::vector<NamedArgument>& arguments) const;

 private:
  const class Entry* entry_;
};

/// A call that is checked and compiled now, and made later. Without "out" it gets new results.
/// Tensors may be placeholders, and then new results are too; if all are, it is for the default
/// device.
GEMS_API PreparedLaunch prepare_call(std::string_view op,
                                     const std::vector<NamedArgument>& arguments);

/// Checks a call, and has its kernels compiled and loaded in the background. Arguments are as for
/// `prepare_call`. `finish_compiling` waits for them.
GEMS_API void compile_ahead(std::string_view op, const std::vector<NamedArgument>& arguments);

/// What an operator's parameter takes. An `operand` is a tensor or a number.
enum class ParameterKind {
  tensor,
  operand,
  number,
  integer,
  integers,
  real,
  boolean,
  text,
  dtype,
  tensors
};

struct ParameterInfo {
  std::string name;
  ParameterKind kind;
  bool keyword_only = false;
  bool is_updated = false;  ///< Whether the operator writes to this tensor.
};

struct OperatorInfo {
  std::string name;
  std::string schema;   ///< Like "softmax(Tensor input, int dim=-1) -> Tensor".
  std::string family;   ///< Like "normalization". Empty unless it is built in.
  std::string summary;  ///< What it computes, in a sentence or two. It may be empty.
  std::vector<ParameterInfo> parameters;
  std::vector<std::string> results;          ///< Their names. An only one may have none.
  std::vector<std::string> implementations;  ///< In the order in which they are asked.
};

/// Every operator, by name.
GEMS_API std::vector<OperatorInfo> operators();
/// Throws `usage`, with the nearest name, if there is none.
GEMS_API OperatorInfo find_operator(std::string_view op);

/// A vendor and one of its archs. What is empty is that of the default device.
struct Where {
  std::string vendor = {};
  std::string arch = {};
};

struct Rejection {
  std::string implementation;
  std::string reason;
};

/// How a call would be served.
struct Explanation {
  std::string vendor;
  std::string dispatch_key;
  Route route = Route::none;
  std::string implementation;       ///< Empty on route `none`.
  std::vector<Rejection> rejected;  ///< The candidates ahead of the winner.
  std::string obstacle;         ///< Why the call would fail here and now. Empty if it would run.
  std::vector<Tensor> outputs;  ///< Placeholders.
  std::vector<std::string> bundles = {};  ///< The files from which it would take kernels.
};

/// Routes a call without running it. It needs no device, and tensors may be placeholders.
GEMS_API Explanation explain(std::string_view op, const std::vector<NamedArgument>& arguments,
                             const Where& where = {});

/// The TTIR of the generic kernels that a call would launch on `target`, in order. A target is
/// "cpu" or like "cpu:x86-64-v3". It needs no device, and tensors may be placeholders.
GEMS_API std::vector<std::string> trace(std::string_view op,
                                        const std::vector<NamedArgument>& arguments,
                                        std::string_view target = "cpu");

}  // namespace gems
