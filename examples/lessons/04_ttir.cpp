// Lesson 4: Triton IR.
//
// Every kernel reaches the compiler as this text. Triton, TorchInductor and XLA write it already,
// and your compiler can. docs/triton-ir.md lists what it may hold.

#include <gems/gems.h>

#include <string>

#include "check.h"

// x[i] *= factor, for i under n. A program takes 256 elements.
constexpr const char* kScale = R"(
tt.func public @scale(%x: !tt.ptr<f32> {tt.divisibility = 16 : i32}, %factor: f32, %n: i32) {
  %block = arith.constant 256 : i32
  %program = tt.get_program_id x : i32
  %start = arith.muli %program, %block : i32
  %starts = tt.splat %start : i32 -> tensor<256xi32>
  %lanes = tt.make_range {start = 0 : i32, end = 256 : i32} : tensor<256xi32>
  %i = arith.addi %starts, %lanes : tensor<256xi32>

  %ns = tt.splat %n : i32 -> tensor<256xi32>
  %inside = arith.cmpi slt, %i, %ns : tensor<256xi32>
  %xs = tt.splat %x : !tt.ptr<f32> -> tensor<256x!tt.ptr<f32>>
  %places = tt.addptr %xs, %i : tensor<256x!tt.ptr<f32>>, tensor<256xi32>

  %old = tt.load %places, %inside : tensor<256x!tt.ptr<f32>>
  %factors = tt.splat %factor : f32 -> tensor<256xf32>
  %new = arith.mulf %old, %factors : tensor<256xf32>
  tt.store %places, %new, %inside : tensor<256x!tt.ptr<f32>>
  tt.return
})";

int main() {
  // This finds the code in a cache, or compiles it, and loads it on the default device.
  const gems::CompiledKernel scale(kScale);

  // Arguments come in the order of the tt.func: a tensor for a pointer, and a number for the rest.
  const gems::Tensor x = gems::full({1000}, 2.0);
  scale.launch({4}, {x, 1.5, 999});
  check(near(x.at({998}), 3), "the kernel has scaled the elements under n");
  check(near(x.at({999}), 2), "and its mask has spared the last");

  // tt.divisibility promises an aligned address, which the code relies on. So Gems checks it.
  const auto launch_unaligned = [&] { scale.launch({4}, {x.slice(0, 1, 1000), 1.5, 999}); };
  check(fails_with(gems::ErrorCode::invalid_argument, launch_unaligned),
        "a broken promise is refused");

  // The compiler is another process, so no text can crash ours.
  const auto compile_bad = [] { gems::compile("tt.func public @bad() {\n tt.retrun\n}", "cpu"); };
  check(fails_with(gems::ErrorCode::compile_failed, compile_bad), "a mistake names its line");

  // The same text compiles for any target, with no such device here.
  check(gems::compile(kScale, "cuda:sm_90").find(".target sm_90") != std::string::npos,
        "for an H100 it gives PTX");
}
