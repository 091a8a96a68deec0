#include "runtime/registry/conformance/trial.h"

#include <algorithm>

#include "gems/stream.h"
#include "runtime/core/error.h"
#include "runtime/core/status.h"
#include "runtime/registry/checks.h"

namespace gems::conformance {
namespace {

using Role = Specimen::Role;

struct ToArgument {
  Argument operator()(std::monostate) const { return {}; }
  Argument operator()(const TensorSpec& /*spec*/) const { return {}; }
  Argument operator()(const auto& value) const { return value; }
};

std::vector<Specimen> copies_on(Device device, const std::vector<Specimen>& specimens) {
  std::vector<Specimen> copies;
  copies.reserve(specimens.size());
  for (const Specimen& specimen : specimens) copies.push_back(specimen.copy_on(device));
  return copies;
}

/// `inputs` has one for each of the call's, in order.
Substitution on(const Call& call, const std::vector<Specimen>& inputs, const Specimen& out) {
  auto next = inputs.begin();
  return {call, [&](const Tensor&) { return next++->tensor(); }, out.tensor()};
}

}  // namespace

Trial::Trial(const Operator& op, const Sample& sample) : op_(op), sample_(sample) {
  std::int64_t overrun = 0;
  for (const Sample::Value& value : sample.arguments) {
    if (const auto* spec = std::get_if<TensorSpec>(&value)) overrun += spec->numel();
  }
  for (std::size_t i = 0; i < sample.arguments.size(); ++i) {
    const std::string& name = op.schema.parameters()[i].name;
    if (const auto* spec = std::get_if<TensorSpec>(&sample.arguments[i])) {
      const Role role = sample.in_place == i ? Role::output : Role::input;
      if (role == Role::output) out_ = specimens_.size();
      specimens_.emplace_back(*spec, role, overrun).fill(spec->fill, i);
      names_.push_back(name);
      named_.emplace_back(name, specimens_.back().tensor());
    } else if (const Argument given = std::visit(ToArgument(), sample.arguments[i]);
               !given.is_none()) {
      named_.emplace_back(name, given);
    }
  }
  const BoundCall bound = op.schema.bind(named_);
  arguments_.assign(bound.arguments.begin(), bound.arguments.end());
  call_ = {.op = bound.op, .arguments = arguments_};

  const Result result = prepare(op, call_);
  const TensorSpec out{sample.out_type.value_or(result.dtype), result.shape, sample.out_layout};
  constexpr std::int64_t kMostElements = 1 << 22;
  if (result.filler || out.numel() == 0 || out.numel() > kMostElements) {
    fail(ErrorCode::invalid_argument, "[check] The result is {}.", out.describe());
  }
  if (!sample.in_place) {
    out_ = specimens_.size();
    specimens_.emplace_back(out, Role::output, std::max(overrun, out.numel()));
  }
  call_.out = &specimens_[out_].tensor();
  prepare(op, call_);
  if (out_endangers_input(op, call_)) {
    fail(ErrorCode::invalid_argument, "[check] {} does not work in place there.", call_.op);
  }
}

bool Trial::uses(DType type) const {
  const auto has_type = [&](const Specimen& each) { return each.tensor().dtype() == type; };
  return call_.type == type || std::ranges::any_of(specimens_, has_type);
}

void Trial::run_reference() {
  // Never in place, so that a fault which the reference shares with the others still shows.
  const Specimen right = specimens_[out_].copy_on(Device());
  op_.reference(on(call_, copies_on(Device(), specimens_), right));
  right_ = right;
}

std::string Trial::fault_of(Device device, const std::function<void(const Call&)>& run) const {
  const std::vector<Specimen> there = copies_on(device, specimens_);
  const Stream stream = Stream::current(device);
  try {
    run(on(call_, there, there[out_]));
  } catch (...) {
    guarded([&] { stream.synchronize(); });  // What it has queued must not fail the next case.
    throw;
  }
  stream.synchronize();

  const std::vector<Specimen> after = device == Device() ? there : copies_on(Device(), there);
  for (std::size_t i = 0; i < after.size(); ++i) {
    const auto among = i == out_ ? Specimen::Bytes::guards : Specimen::Bytes::all;
    if (const auto offset = after[i].change_since(specimens_[i], among)) {
      return i == out_ ? fmt::format("it writes outside the result, at offset {}", *offset)
                       : fmt::format("it writes to '{}', at offset {}", names_[i], *offset);
    }
  }
  // NOLINTNEXTLINE(bugprone-unchecked-optional-access): `run_reference` comes first.
  return difference(after[out_].tensor(), right_->tensor(), call_.type, sample_.tolerance);
}

}  // namespace gems::conformance
