// gems-compiler, from libgems' side. Compilers are started when needed and kept for the next
// kernel; threads that compile at the same time each get their own, up to `most_compilers`.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "gems/error.h"
#include "runtime/kernel/protocol.h"

namespace gems {

/// A kernel cannot be had. Unlike other errors, this one lets an operator fall back.
struct NoKernel : Error {
  /// It is in no cache, and may not or cannot be compiled.
  explicit NoKernel(const std::string& cause, const std::string& absent = "not cached")
      : Error(ErrorCode::unavailable,
              "[compile] The kernel is " + absent + ", and " + cause + ". " + kRemedy + "."),
        reason("its kernel is " + absent + ", and " + cause) {}
  /// It holds a type that the device lacks.
  NoKernel(const std::string& kernel, const std::string& type, const std::string& device)
      : Error(ErrorCode::invalid_argument, "[" + kernel + "] The kernel uses " + type + ", which " +
                                               device + " does not have. Use another type."),
        reason("its kernel uses " + type + ", which " + device + " does not have") {}

  bool is_for_a_type() const { return code() == ErrorCode::invalid_argument; }

  static constexpr const char* kRemedy =
      "Record the workload with GEMS_RECORD and load what `gems bundle` makes of it, or run it "
      "once "
      "where it can be compiled";

  std::string reason;
};

/// `GEMS_COMPILER`, or the program that was installed with libgems. It need not exist.
std::filesystem::path compiler_path();

/// How many may be at work at once. Further threads wait.
int most_compilers();

/// Why nothing can be compiled now, as a clause. Empty if the compiler is there and allowed.
std::string compiler_obstacle();

/// Throws `NoKernel`, or `compile_failed` for a bad kernel or a compiler that dies or hangs.
KernelBinary run_compiler(const KernelSource& source, const std::string& target,
                          const std::string& key);

/// Ends the compilers that are not at work.
void stop_compilers();

}  // namespace gems
