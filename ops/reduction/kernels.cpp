#include "gems/tl/math.h"
#include "ops/common/checks.h"
#include "ops/common/fold.h"
#include "ops/reduction/reduction.h"

namespace gems::ops::reduction {
namespace {

using tl::Value;
using tl::Values;

/// Folds one call's input, cast to its type, in one or more passes.
class Folder : public Reduction {
 public:
  Folder(const Call& call, const tl::Launcher& launcher)
      : Reduction(call),
        type(widened(call.type)),
        x{input, type, call.type},
        call_(call),
        launcher_(launcher) {}

  Input number(Scalar value) const { return {value, type}; }

  /// Into the call's results.
  void finish(Fold how) const {
    const Tensor first = with_all_dims(call_.out[0]);
    const Tensor last = with_all_dims(call_.outs().back());
    run(call_.out_count == 1 ? Outs{&first} : Outs{&first, &last}, std::move(how));
  }
  /// Into a tensor for the next pass.
  Tensor prepare(Fold how) const {
    Tensor result = with_all_dims(launcher_.temporary(shape(), type));
    run({&result}, std::move(how));
    return result;
  }

  const DType type;
  const Input x;

 private:
  void run(const Outs& outs, Fold how) const {
    if (how.inputs.empty()) how.inputs = {x};
    how.dims = dims;
    fold(call_, launcher_, outs, how);
  }

  const Call& call_;
  const tl::Launcher& launcher_;
};

Fold mean_by(const Folder& folder) {
  return {.finish = {"mean", [](const Values& x) { return tl::div_rn(x[0], x[1]); }},
          .extras = {folder.number(folder.length())}};
}

/// From the sums of the deviations' squares and of themselves, the rough mean, the count and the
/// divisor.
Values variance_and_mean(const Values& x) {
  const Value error = x[1] / x[3];
  return {tl::abs(x[0] - x[1] * error) / x[4],
          tl::where(tl::abs(x[2]) < tl::inf, x[2] + error, x[2])};
}

Value finite_or_zero(const Value& x) { return tl::where(tl::abs(x) < tl::inf, x, 0); }

}  // namespace

void total_generic(Combine combine, const Call& call, const tl::Launcher& launcher) {
  Folder(call, launcher).finish({.combine = combine});
}

void mean_generic(const Call& call, const tl::Launcher& launcher) {
  const Folder folder(call, launcher);
  folder.finish(mean_by(folder));
}

void extreme_generic(Combine combine, Gives gives, const Call& call, const tl::Launcher& launcher) {
  Fold how{.combine = combine, .finds = gives == Gives::position || call.out_count == 2};
  if (gives == Gives::position) how.finish = {"position", [](const Values& x) { return x[1]; }};
  Folder(call, launcher).finish(how);
}

void truth_generic(Combine combine, const Call& call, const tl::Launcher& launcher) {
  Folder(call, launcher)
      .finish({.inputs = {{call.tensor(0), DType::i32, DType::boolean}}, .combine = combine});
}

// The mean of the squares less the square of the mean would cancel, so the first pass finds a rough
// mean. The second also finds its error.
void variance_generic(bool takes_root, const Call& call, const tl::Launcher& launcher) {
  const Folder folder(call, launcher);
  const Tensor rough = folder.prepare(mean_by(folder));
  const auto count = static_cast<double>(folder.length());
  const Function deviations{"deviations", [](const Values& x) {
                              const Value deviation = x[0] - x[1];
                              return Values{deviation * deviation, deviation};
                            }};
  const Function deviation{"deviation",
                           [](const Values& x) { return tl::sqrt(variance_and_mean(x)[0]); }};
  folder.finish(
      {.inputs = {folder.x, {rough, folder.type}},
       .terms = deviations,
       .term_count = 2,
       .finish = takes_root ? deviation : Function("variance_and_mean", variance_and_mean),
       .extras = {{rough, folder.type},
                  folder.number(count),
                  folder.number(std::max(count - call.real(2), 0.0))}});
}

void norm_generic(const Call& call, const tl::Launcher& launcher) {
  const Folder folder(call, launcher);
  const double order = call.real(1);
  Fold how{.terms = {"abs", [](const Values& x) { return tl::abs(x[0]); }}};
  if (std::isinf(order) || (folder.length() == 1 && order != 0)) {
    how.combine = order > 0 ? Combine::max : Combine::min;
  } else if (order == 0) {
    how.terms = {"nonzero", [](const Values& x) { return x[0] != 0; }};
  } else if (order == 2) {
    how.terms = {"square", [](const Values& x) { return x[0] * x[0]; }};
    how.finish = {"sqrt", [](const Values& x) { return tl::sqrt(x[0]); }};
  } else if (order != 1) {
    how.inputs = {folder.x, folder.number(order)};
    how.terms = how.finish = {
        "power", [](const Values& x) { return tl::libdevice("pow", {tl::abs(x[0]), x[1]}); }};
    how.extras = {folder.number(1 / order)};
  }
  folder.finish(how);
}

void logsumexp_generic(const Call& call, const tl::Launcher& launcher) {
  const Folder folder(call, launcher);
  const Tensor peak = folder.prepare(
      {.combine = Combine::max,
       .finish = {"finite_or_zero", [](const Values& x) { return finite_or_zero(x[0]); }}});
  folder.finish({.inputs = {folder.x, {peak, folder.type}},
                 .terms = {"shifted_exp", [](const Values& x) { return tl::exp(x[0] - x[1]); }},
                 .finish = {"shifted_log", [](const Values& x) { return tl::log(x[0]) + x[1]; }},
                 .extras = {{peak, folder.type}}});
}

void running_generic(Combine combine, const Call& call, const tl::Launcher& launcher) {
  const Tensor& input = call.tensor(0);
  scan(call, launcher, *call.out, {input, widened(call.type), call.type},
       DimSet().set(dim_at(call, 1, input)), combine);
}

}  // namespace gems::ops::reduction
