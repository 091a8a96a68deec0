// Each operation prints as Triton spells it, and what is printed parses to the same.
// RUN: %compiler %s --pass check-kernel > %t
// RUN: FileCheck %s < %t
// RUN: %compiler %t --pass check-kernel | diff %t -

// CHECK: tt.func public @all(%arg0: !tt.ptr<f32> {tt.divisibility = 16 : i32}, %arg1: f32)
tt.func public @all(%p: !tt.ptr<f32, 1> {tt.divisibility = 16 : i32}, %x: f32) {
  // CHECK: tt.get_program_id y : i32
  // CHECK: tt.get_num_programs z : i32
  %id = tt.get_program_id y : i32
  %count = tt.get_num_programs z : i32

  // CHECK: tt.make_range {end = 8 : i32, start = 4 : i32} : tensor<4xi32>
  // CHECK: tt.splat %arg1 : f32 -> tensor<4xf32>
  // CHECK: tt.expand_dims %{{.*}} {axis = 1 : i32} : tensor<4xf32> -> tensor<4x1xf32>
  // CHECK: tt.broadcast %{{.*}} : tensor<4x1xf32> -> tensor<4x4xf32>
  // CHECK: tt.trans %{{.*}} {order = array<i32: 1, 0>} : tensor<4x4xf32> -> tensor<4x4xf32>
  // CHECK: tt.reshape %{{.*}} allow_reorder : tensor<4x4xf32> -> tensor<16xf32>
  %i = tt.make_range {start = 4 : i32, end = 8 : i32} : tensor<4xi32>
  %xs = tt.splat %x : f32 -> tensor<4xf32>
  %column = tt.expand_dims %xs {axis = 1 : i32} : tensor<4xf32> -> tensor<4x1xf32>
  %square = tt.broadcast %column : tensor<4x1xf32> -> tensor<4x4xf32>
  %turned = tt.trans %square {order = array<i32: 1, 0>} : tensor<4x4xf32> -> tensor<4x4xf32>
  %flat = tt.reshape %turned allow_reorder : tensor<4x4xf32> -> tensor<16xf32>

  // CHECK: tt.cat %{{.*}} : tensor<4xf32> -> tensor<8xf32>
  // CHECK: tt.join %{{.*}} : tensor<4xf32> -> tensor<4x2xf32>
  // CHECK: tt.split %{{.*}} : tensor<4x2xf32> -> tensor<4xf32>
  // CHECK: tt.gather %{{.*}}[%{{.*}}] {axis = 0 : i32} : (tensor<8xf32>, tensor<4xi32>) ->
  // CHECK: tt.histogram %{{.*}} : tensor<4xi32> -> tensor<8xi32>
  %long = tt.cat %xs, %xs : tensor<4xf32> -> tensor<8xf32>
  %pairs = tt.join %xs, %xs : tensor<4xf32> -> tensor<4x2xf32>
  %halves:2 = tt.split %pairs : tensor<4x2xf32> -> tensor<4xf32>
  %picked = tt.gather %long[%i] {axis = 0 : i32} : (tensor<8xf32>, tensor<4xi32>) -> tensor<4xf32>
  %counts = tt.histogram %i : tensor<4xi32> -> tensor<8xi32>

  // CHECK: tt.fp_to_fp %arg1, rounding = rtz : f32 -> f8E5M2
  // CHECK: tt.clampf %arg1, %arg1, %arg1, propagateNan = all : f32
  // CHECK: tt.print "x" {hex = true, isSigned = array<i32: 0>} : %arg1 : f32
  %small = tt.fp_to_fp %x, rounding = rtz : f32 -> f8E5M2
  %clamped = tt.clampf %x, %x, %x, propagateNan = all : f32
  tt.print "x" {hex = true, isSigned = array<i32: 0>} : %x : f32

  // CHECK: tt.addptr %arg0, %{{.*}} : !tt.ptr<f32>, i32
  // CHECK: tt.bitcast %{{.*}} : !tt.ptr<f32> -> !tt.ptr<i8>
  // CHECK: tt.ptr_to_int %{{.*}} : !tt.ptr<i8> -> i64
  // CHECK: tt.int_to_ptr %{{.*}} : i64 -> !tt.ptr<f32>
  %moved = tt.addptr %p, %id : !tt.ptr<f32>, i32
  %bytes = tt.bitcast %moved : !tt.ptr<f32> -> !tt.ptr<i8>
  %address = tt.ptr_to_int %bytes : !tt.ptr<i8> -> i64
  %again = tt.int_to_ptr %address : i64 -> !tt.ptr<f32>

  // CHECK: tt.load %arg0, %true, %arg1 cacheModifier = cg evictionPolicy = evict_last :
  // CHECK: tt.load %arg0 {isVolatile = true} : !tt.ptr<f32>
  // CHECK: tt.store %arg0, %arg1, %true cacheModifier = wt : !tt.ptr<f32>
  // CHECK: tt.atomic_rmw fadd, relaxed, cta, %arg0, %arg1, %true : (!tt.ptr<f32>, f32, i1) -> f32
  // CHECK: tt.atomic_cas acquire, sys, %arg0, %arg1, %arg1 : (!tt.ptr<f32>, f32, f32) -> f32
  %true = arith.constant true
  %a = tt.load %p, %true, %x evictionPolicy = evict_last cacheModifier = cg : !tt.ptr<f32>
  %b = tt.load %p {isVolatile = true} : !tt.ptr<f32>
  tt.store %p, %x, %true cacheModifier = wt : !tt.ptr<f32>
  %c = tt.atomic_rmw fadd, relaxed, cta, %p, %x, %true : (!tt.ptr<f32>, f32, i1) -> f32
  %d = tt.atomic_cas acquire, sys, %p, %x, %x : (!tt.ptr<f32>, f32, f32) -> f32

  // CHECK: tt.dot %{{.*}}, inputPrecision = tf32 : tensor<4x4xf32> * tensor<4x4xf32> ->
  %product = tt.dot %square, %turned, %square, inputPrecision = tf32
      : tensor<4x4xf32> * tensor<4x4xf32> -> tensor<4x4xf32>

  // CHECK: "tt.reduce"(%{{.*}}) <{axis = 0 : i32}>
  // CHECK: tt.reduce.return %{{.*}} : i32
  %sum = "tt.reduce"(%i) <{axis = 0 : i32}> ({
  ^bb0(%l: i32, %r: i32):
    %s = arith.addi %l, %r : i32
    tt.reduce.return %s : i32
  }) : (tensor<4xi32>) -> i32
  // CHECK: "tt.scan"(%{{.*}}) <{axis = 0 : i32, reverse = true}>
  // CHECK: tt.scan.return %{{.*}} : i32
  %sums = "tt.scan"(%i) <{axis = 0 : i32, reverse = true}> ({
  ^bb0(%l: i32, %r: i32):
    %s = arith.addi %l, %r : i32
    tt.scan.return %s : i32
  }) : (tensor<4xi32>) -> tensor<4xi32>
  tt.return
}
