// Integers that are data are kept like reals, so that each reader does not repeat their history.
// RUN: %compiler %s --pass lower-tiles | FileCheck %s

// CHECK-COUNT-2: arith.divsi
// CHECK-NOT:     arith.divsi
tt.func @f(%p: !tt.ptr<i32>) {
  %i = tt.make_range {start = 0 : i32, end = 4 : i32} : tensor<4xi32>
  %ps = tt.splat %p : !tt.ptr<i32> -> tensor<4x!tt.ptr<i32>>
  %at = tt.addptr %ps, %i : tensor<4x!tt.ptr<i32>>, tensor<4xi32>
  %x = tt.load %at : tensor<4x!tt.ptr<i32>>
  %once = arith.divsi %x, %i : tensor<4xi32>
  %twice = arith.divsi %once, %i : tensor<4xi32>
  %sum = "tt.reduce"(%twice) <{axis = 0 : i32}> ({
  ^bb0(%a: i32, %b: i32):
    %c = arith.addi %a, %b : i32
    tt.reduce.return %c : i32
  }) : (tensor<4xi32>) -> i32
  %sums = tt.splat %sum : i32 -> tensor<4xi32>
  %most = arith.maxsi %sums, %twice : tensor<4xi32>
  tt.store %at, %most : tensor<4x!tt.ptr<i32>>
  tt.return
}
