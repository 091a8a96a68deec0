// A tile of partial results that is only reduced becomes one number, which needs no scratch memory.
// RUN: sed s/SIZE/1024/g %s > %t
// RUN: %compiler %t --pass lower-tiles | FileCheck %s --check-prefix=LONG
// RUN: sed s/SIZE/128/g %s > %t
// RUN: %compiler %t --pass lower-tiles | FileCheck %s --check-prefix=SHORT

// LONG: gems.scratch = 0 :
// LONG: arith.addf {{.*}} : f64
// SHORT-NOT: f64
tt.func @sum(%x: !tt.ptr<f32>, %n: i32) {
  %start = arith.constant 0 : i32
  %step = arith.constant SIZE : i32
  %zeros = arith.constant dense<0.0> : tensor<SIZExf32>
  %lanes = tt.make_range {start = 0 : i32, end = SIZE : i32} : tensor<SIZExi32>
  %sums = scf.for %i = %start to %n step %step iter_args(%sum = %zeros) -> tensor<SIZExf32> : i32 {
    %first = tt.addptr %x, %i : !tt.ptr<f32>, i32
    %firsts = tt.splat %first : !tt.ptr<f32> -> tensor<SIZEx!tt.ptr<f32>>
    %places = tt.addptr %firsts, %lanes : tensor<SIZEx!tt.ptr<f32>>, tensor<SIZExi32>
    %terms = tt.load %places : tensor<SIZEx!tt.ptr<f32>>
    %next = arith.addf %sum, %terms : tensor<SIZExf32>
    scf.yield %next : tensor<SIZExf32>
  }
  %total = "tt.reduce"(%sums) <{axis = 0 : i32}> ({
  ^bb0(%a: f32, %b: f32):
    %c = arith.addf %a, %b : f32
    tt.reduce.return %c : f32
  }) : (tensor<SIZExf32>) -> f32
  tt.store %x, %total : !tt.ptr<f32>
  tt.return
}
