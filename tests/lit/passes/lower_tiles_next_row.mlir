// Where the second pass over a row is the one that stores, that one asks for the next row.
// RUN: %compiler %s --pass canonicalize,cse,lower-tiles | FileCheck %s

// CHECK-NOT: prefetch
// CHECK:     arith.addf
// CHECK:     llvm.intr.prefetch
// CHECK:     arith.mulf
tt.func public @scale_by_sum(%x: !tt.ptr<f32>, %y: !tt.ptr<f32>) {
  %i = tt.make_range {start = 0 : i32, end = 1024 : i32} : tensor<1024xi32>
  %xs = tt.splat %x : !tt.ptr<f32> -> tensor<1024x!tt.ptr<f32>>
  %from = tt.addptr %xs, %i : tensor<1024x!tt.ptr<f32>>, tensor<1024xi32>
  %row = tt.load %from : tensor<1024x!tt.ptr<f32>>
  %sum = "tt.reduce"(%row) <{axis = 0 : i32}> ({
  ^bb0(%a: f32, %b: f32):
    %both = arith.addf %a, %b : f32
    tt.reduce.return %both : f32
  }) : (tensor<1024xf32>) -> f32
  %factor = tt.splat %sum : f32 -> tensor<1024xf32>
  %scaled = arith.mulf %row, %factor : tensor<1024xf32>
  %ys = tt.splat %y : !tt.ptr<f32> -> tensor<1024x!tt.ptr<f32>>
  %to = tt.addptr %ys, %i : tensor<1024x!tt.ptr<f32>>, tensor<1024xi32>
  tt.store %to, %scaled : tensor<1024x!tt.ptr<f32>>
  tt.return
}
