// RUN: split-file %s %t
// RUN: %compiler %t/combiner.mlir --pass hoist-assertions | FileCheck %t/combiner.mlir
// RUN: not %compiler %t/refused.mlir 2>&1 | FileCheck %t/refused.mlir

//--- combiner.mlir
// CHECK: %[[SUM:[0-9]+]]:2 = "tt.reduce"(%arg0, %{{[a-z0-9_]+}})
// CHECK-NOT: tt.assert
// CHECK:   scf.execute_region -> (f32, i32)
// CHECK-NOT: tt.assert
// CHECK:   tt.reduce.return {{.*}} : f32, i32
// CHECK: %[[FINE:[0-9]+]] = arith.cmpi ne, %[[SUM]]#1
// CHECK-NEXT: tt.assert %[[FINE]], "ordered" : tensor<4xi1>
tt.func @combiner(%x: tensor<4x8xf32>, %checks: i1) {
  %sum = "tt.reduce"(%x) <{axis = 1 : i32}> ({
  ^bb0(%a: f32, %b: f32):
    %c = scf.execute_region -> f32 {
      cf.cond_br %checks, ^check, ^add
    ^check:
      %fine = arith.cmpf ord, %a, %b : f32
      tt.assert %fine, "ordered" : i1
      cf.br ^add
    ^add:
      %d = arith.addf %a, %b : f32
      scf.yield %d : f32
    }
    tt.reduce.return %c : f32
  }) : (tensor<4x8xf32>) -> tensor<4xf32>
  tt.return
}

//--- refused.mlir
tt.func @refused() {
  %x = arith.constant dense<1> : tensor<8xi32>
  %first = "tt.reduce"(%x) <{axis = 0 : i32}> ({
  ^bb0(%a: i32, %b: i32):
    // CHECK: TTIR:[[@LINE+1]]:5: 'tt.print' op is not supported in a combiner
    tt.print "a" {hex = false, isSigned = array<i32: 1>} : %a : i32
    tt.reduce.return %a : i32
  }) : (tensor<8xi32>) -> i32
  tt.return
}
