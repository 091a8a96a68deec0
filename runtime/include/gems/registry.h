// Adding operators and implementations. Any thread may do so at any time: a call that has started,
// or is queued on a stream, keeps the candidates that it found. The functions given here may run on
// many threads at once.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "gems/argument.h"
#include "gems/kernel.h"

namespace gems {

/// One call of an operator: an argument for each parameter of its schema, in that order. The
/// accessors take that position, and trust the schema for the kind.
struct GEMS_API Call {
  std::string_view op;
  std::span<const Argument> arguments;
  /// The first result, which any others follow. Null if there is none, and while the operator
  /// prepares a call that did not bring them.
  const Tensor* out = nullptr;
  std::size_t out_count = 1;
  /// The type that the operator works in, once it is prepared. It may differ from that of `out`.
  DType type = DType::f32;
  /// Gems' own.
  const class Router* router = nullptr;

  const Tensor& tensor(std::size_t i) const { return *arguments[i].tensor(); }
  const Tensor* optional_tensor(std::size_t i) const { return arguments[i].tensor(); }
  const TensorList& tensors(std::size_t i) const { return *arguments[i].tensors(); }
  Scalar number(std::size_t i) const { return *arguments[i].number(); }
  std::int64_t integer(std::size_t i) const { return number(i).to_int(); }
  double real(std::size_t i) const { return number(i).to_double(); }
  bool flag(std::size_t i) const { return number(i).to_bool(); }
  std::string_view text(std::size_t i) const { return std::get<std::string_view>(value(i)); }

  std::optional<Scalar> optional_number(std::size_t i) const {
    return arguments[i].is_none() ? std::nullopt : std::optional(number(i));
  }
  std::optional<DType> optional_dtype(std::size_t i) const {
    return arguments[i].is_none() ? std::nullopt : std::optional(std::get<DType>(value(i)));
  }
  /// One integer counts as a list of one, and None as an empty list.
  Dims integers(std::size_t i) const {
    if (const Scalar* one = arguments[i].number()) return {one->to_int()};
    return arguments[i].is_none() ? Dims() : *std::get<const Dims*>(value(i));
  }

  std::span<const Tensor> outs() const { return {out, out ? out_count : 0}; }
  /// Where a prepared call runs.
  Device device() const { return out ? out->device() : tensor(0).device(); }

  template <class Visit>
  void for_each_input(Visit visit) const {
    for (const Argument& argument : arguments) argument.for_each_tensor(visit);
  }
  /// The inputs, and then the results.
  template <class Visit>
  void for_each_tensor(Visit visit) const {
    for_each_input(visit);
    for (const Tensor& result : outs()) visit(result);
  }

  /// In an `Implementation`'s `run` or `kernel`: has the next candidate that accepts serve it.
  void next() const;
  /// What tuning has found for such calls, else what the vendor's tuning.toml has for this
  /// implementation, arch and key, else `otherwise`. `declines` never sees the first.
  std::int64_t tuning(std::string_view key, std::int64_t otherwise) const;

 private:
  const Argument::Value& value(std::size_t i) const { return arguments[i].value(); }
};

/// Why an implementation does not take a call, as a clause. Without a text, it takes it.
class Reason {
 public:
  Reason() = default;
  /// Not copied, so it costs nothing. It must outlive the call, as a literal does.
  Reason(const char* text) : borrowed_(text) {}
  Reason(std::string text) : owned_(std::move(text)) {}

  std::string_view text() const { return borrowed_ ? borrowed_ : std::string_view(owned_); }
  explicit operator bool() const { return !text().empty(); }

 private:
  const char* borrowed_ = nullptr;
  std::string owned_;
};

/// Launches tile kernels, of which only the last may change an input, or an `out` that lies on one.
/// It does nothing else, since it also runs on tensors without memory, to explain or plan a call.
using KernelFunction = std::function<void(const Call&, const tl::Launcher&)>;

/// Serves an operator ahead of its generic kernel. It sees only checked calls: the tensors are on
/// one device and not empty, a 0-dim one has the shape [1], no type is one that the device lacks,
/// indices are in range, and `out` overlaps no input unless the operator's `in_place` allows it.
struct Implementation {
  std::string name = {};
  /// The vendors that it can serve. With a `dispatch_key` they may be left out, unless it is native
  /// and several vendors share that key.
  std::vector<std::string> vendors = {};
  /// With an arch it is on route `arch`, with a dispatch key on route `key`, and else on `vendor`.
  std::string arch = {};
  std::string dispatch_key = {};
  /// Within a route the higher is asked first, and of equals the one that was registered last.
  int priority = 0;
  /// Whether its results can differ between runs. Then it declines under `Options::deterministic`.
  bool nondeterministic = false;

  /// Optional. It is asked on every call, and must not read elements: they may not exist.
  std::function<Reason(const Call&)> declines = {};
  /// One of these two. A native function works on `Stream::current`; what it throws is the call's
  /// error.
  std::function<void(const Call&)> run = {};
  KernelFunction kernel = {};
};

/// Keeps an implementation registered, for every thread. Calls that have found it may still be
/// running when this is destroyed; its functions are destroyed after the last of them.
class GEMS_API Registration {
 public:
  Registration() = default;
  Registration(Registration&& other) noexcept = default;
  Registration& operator=(Registration other) noexcept {
    undo_.swap(other.undo_);
    return *this;
  }
  ~Registration();

  /// Leaves it registered for good.
  void keep();

 private:
  friend class Registry;
  std::shared_ptr<const struct Undo> undo_;
};

/// Throws `usage`, and changes nothing, if the operator, a vendor or the key is unknown, or the
/// implementation is incomplete.
[[nodiscard]] GEMS_API Registration register_implementation(std::string_view op,
                                                            Implementation implementation);

/// One tensor that a call gives.
struct Result {
  Dims shape;
  DType dtype;
  /// That of the first result becomes `Call::type`.
  DType works_in = dtype;
  /// The value of every element. If each result has one or is empty, no implementation runs. Else
  /// an empty input is an error.
  std::optional<Scalar> filler = std::nullopt;
};

/// All that a call gives. An operator that gives nothing works in the type of its first argument,
/// which must be a tensor, and does not run if any of its tensors is empty.
class Results {
 public:
  Results() = default;
  /// Takes no heap memory.
  Results(Result only) : only_(std::move(only)) {}
  Results(std::initializer_list<Result> each) {
    for (const Result& result : each) push_back(result);
  }
  Results(std::size_t count, const Result& each) {
    while (size() < count) push_back(each);
  }

  void push_back(Result result) {
    if (empty()) {
      only_ = std::move(result);
      return;
    }
    if (only_) several_.push_back(std::move(*only_));
    only_.reset();
    several_.push_back(std::move(result));
  }

  std::size_t size() const { return only_ ? 1 : several_.size(); }
  bool empty() const { return size() == 0; }
  Result* begin() { return only_ ? &*only_ : several_.data(); }
  const Result* begin() const { return only_ ? &*only_ : several_.data(); }
  Result* end() { return begin() + size(); }
  const Result* end() const { return begin() + size(); }
  Result& operator[](std::size_t i) { return begin()[i]; }
  const Result& operator[](std::size_t i) const { return begin()[i]; }
  Result& front() { return *begin(); }
  Result& back() { return end()[-1]; }

 private:
  std::optional<Result> only_;
  std::vector<Result> several_;
};

/// The inputs on which a result may lie, element for element: the first on the first, or any on
/// any. For any other overlap, Gems has the results made apart.
enum class InPlace { no, on_first, on_any };

struct OperatorDefinition {
  /// In PyTorch's notation, like "scale(Tensor input, float factor=2.0) -> Tensor". It may give
  /// "(Tensor values, Tensor indices)" or "()", and updates a parameter of type "Tensor(a!)".
  std::string schema = {};
  /// Checks the arguments; throws `invalid_argument`. It depends on nothing but them, and reads no
  /// element.
  std::function<Results(const Call&)> prepare = {};
  /// Optional. For a call like an earlier one it may be skipped, and just its launch repeated.
  KernelFunction generic = {};
  /// Optional. Plain C++ on host memory: the last fallback, and what `check` compares with.
  std::function<void(const Call&)> reference = {};
  InPlace in_place = InPlace::no;
};

/// For good. Throws `usage` if the name is taken, or the definition is incomplete or malformed.
GEMS_API void define_operator(OperatorDefinition definition);

/// An operator that is left out takes the route `reference`; an implementation declines.
struct OperatorFilter {
  /// Operators. Unless there are none, all others are left out.
  std::vector<std::string> only = {};
  /// Operators and implementations.
  std::vector<std::string> exclude = {};
};

/// Replaces the filter, which starts from `GEMS_ONLY_OPS` and `GEMS_EXCLUDE_OPS`. Throws `usage`,
/// with the nearest match, and changes nothing, if a name is unknown.
GEMS_API void set_operator_filter(const OperatorFilter& filter);

}  // namespace gems
