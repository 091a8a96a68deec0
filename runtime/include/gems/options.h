#pragma once

#include <optional>
#include <string_view>

#include "gems/export.h"

namespace gems {

/// What happens when a call must take the `host` or `reference` route, and when the CPU must stand
/// in for a detected vendor.
enum class Fallback {
  allow,
  warn,  ///< Once per operator and reason.
  error,
};

/// The least precision that a product of f32 matrices may work in, as in PyTorch.
enum class MatmulPrecision {
  highest,  ///< f32.
  high,     ///< TF32.
  medium,   ///< bf16.
};

/// What a program can change while it runs.
struct Options {
  /// Threads for one launch, the caller included. 0: what the affinity mask and the cgroup allow.
  std::optional<int> threads = {};
  /// Threads that run independent streams. 0: half the CPUs, from 1 to 8.
  std::optional<int> inter_op_threads = {};
  std::optional<Fallback> fallback = {};
  /// Two views of one setting: TF32 is allowed unless the precision is `highest`.
  std::optional<bool> allow_tf32 = {};
  std::optional<MatmulPrecision> matmul_precision = {};
  /// Results are bit-equal across runs and thread counts: nothing is chosen by timing, an
  /// implementation that says it is nondeterministic declines, and a kernel that adds reals
  /// atomically is refused.
  std::optional<bool> deterministic = {};
  /// Whether the first call of each kind waits while its candidates are timed, unless
  /// `deterministic`. What has been tuned before is used either way.
  std::optional<bool> autotune = {};
  /// For debugging: a kernel that reads or writes outside the tensors passed to it throws
  /// `kernel_fault`. Kernels are compiled again for this, and run several times slower.
  std::optional<bool> check_bounds = {};

  bool operator==(const Options&) const = default;
};

/// The options in force, all of them set. Throws `bad_setting` if a variable has a bad value; but
/// `GEMS_DEVICE` and `GEMS_CPU_ARCH` are checked only when they are needed.
GEMS_API Options options();

/// Applies those that are set to all later calls, on every thread. A bad value changes nothing.
GEMS_API void configure(const Options& options);

/// For `configure`: speed before the last digits.
constexpr Options training_options() {
  return {.allow_tf32 = true, .matmul_precision = MatmulPrecision::high, .autotune = true};
}

enum class RunPolicy { seq, mpi };

/// "seq" or "mpi".
GEMS_API std::string_view to_string(RunPolicy policy);

/// This process's place in its job, as the launcher's variables and `GEMS_MPI` have it.
struct Placement {
  RunPolicy policy = RunPolicy::seq;
  int rank = 0;
  int size = 1;
  /// Among the ranks on this machine.
  int local_rank = 0;
  int local_size = 1;

  bool operator==(const Placement&) const = default;
};

/// Needs no MPI library. Throws `bad_setting`.
GEMS_API Placement placement();

}  // namespace gems
