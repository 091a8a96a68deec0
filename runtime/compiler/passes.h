// Every pass, by the name that `gems-compiler --pass` takes. pipeline.cpp has their order.
#pragma once

#include <mlir/Pass/Pass.h>

#include <memory>
#include <vector>

#include "runtime/compiler/cpu/machine.h"
#include "runtime/kernel/report_format.h"

namespace gems::compiler {

struct Gpu;

/// inline-calls: leaves only the public function, and drops unreachable blocks. A callee of several
/// blocks becomes an `scf.execute_region`.
std::unique_ptr<mlir::Pass> inline_calls();

/// check-kernel: refuses, with its line, whatever the later passes cannot compile. It drops the
/// module's attributes. The later passes count on it, and may crash on what it would refuse.
std::unique_ptr<mlir::Pass> check_kernel();

/// expand-operations: spells out the operations that no target has a better way for.
std::unique_ptr<mlir::Pass> expand_operations();

/// hoist-assertions: moves each assertion in a combiner to after its reduction or scan.
std::unique_ptr<mlir::Pass> hoist_assertions();

/// What lower-reports is asked for, and what it has found in the last kernel.
struct Reports {
  bool check_bounds = false;
  std::vector<report::Site> sites;
};

/// lower-reports: turns prints, assertions and bounds checks into work on a new last parameter.
std::unique_ptr<mlir::Pass> lower_reports(Reports& reports);

/// widen-sums: a reduction or scan that only adds or multiplies narrow reals does so in f32, and
/// rounds each result once.
std::unique_ptr<mlir::Pass> widen_sums();

/// expand-fp8: keeps 8-bit reals as bits, and converts with integer arithmetic. Rounding toward
/// zero is done in the same way.
std::unique_ptr<mlir::Pass> expand_fp8();

/// split-carried-offsets: a tile of pointers or offsets that a loop advances by the same amount in
/// every lane becomes a fixed tile plus a carried scalar, so that its lanes can be classified.
std::unique_ptr<mlir::Pass> split_carried_offsets();

/// lower-tiles: turns the kernel into loops over native vectors.
std::unique_ptr<mlir::Pass> lower_tiles(const Machine& machine);

/// expand-halves: keeps f16 and bf16 as bits, and computes on them in f32.
std::unique_ptr<mlir::Pass> expand_halves(Instructions has);

/// expand-math: inlines the common f32 functions, and calls SLEEF for the rest.
std::unique_ptr<mlir::Pass> expand_math(const Machine& machine);

/// convert-to-llvm: leaves only the LLVM dialect.
std::unique_ptr<mlir::Pass> convert_to_llvm();

/// lower-to-threads: spreads each tile over the threads of a work-group. It marks their accesses to
/// memory with `tt.touch`, and calls the functions of simt/gpu.h.
std::unique_ptr<mlir::Pass> lower_to_threads(const Gpu& gpu);

/// call-math: inlines the common f32 functions, and calls the rest by their names in OpenCL C.
std::unique_ptr<mlir::Pass> call_math(const Gpu& gpu);

/// place-barriers: puts a barrier between any two `tt.touch` by which one thread may meet another.
/// It works on blocks, and so comes after convert-to-llvm.
std::unique_ptr<mlir::Pass> place_barriers();

/// On the module once its tiles are lowered: the bytes of scratch or shared memory that one program
/// needs, and on a GPU its threads.
inline constexpr llvm::StringLiteral kThreadsAttr = "gems.threads";
inline constexpr llvm::StringLiteral kScratchAttr = "gems.scratch";

}  // namespace gems::compiler
