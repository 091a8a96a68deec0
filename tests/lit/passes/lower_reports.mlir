// RUN: split-file %s %t
// RUN: %compiler %t/assert.mlir --pass lower-reports | FileCheck %t/assert.mlir
// RUN: %compiler %t/print.mlir --pass lower-reports | FileCheck %t/print.mlir
// RUN: %compiler %t/bounds.mlir --pass lower-reports --check-bounds | FileCheck %t/bounds.mlir
// RUN: %compiler %t/bounds.mlir --pass lower-reports | FileCheck %t/bounds.mlir --check-prefix OFF

//--- assert.mlir
// While it holds, it is one reduction, from before the broadcast, and one branch.
// CHECK-LABEL: @assertion
// CHECK-SAME: %[[BUFFER:[a-z0-9]+]]: !tt.ptr<i8>)
// CHECK-NOT: tt.load
// CHECK: "tt.reduce"
// CHECK: (tensor<1x8xi32>) -> tensor<1xi32>
// CHECK-NOT: tt.store
// CHECK: scf.if
// CHECK:   tt.addptr %[[BUFFER]]
// CHECK:   tt.halt
// CHECK-NEXT: }
// CHECK-NEXT: scf.while
// CHECK:   tt.load {{.*}}isVolatile = true
// CHECK:   scf.if
// CHECK-NEXT: tt.halt
// CHECK:   tt.load %arg1
// A loop that reads no memory waits for no one.
// CHECK: scf.while
// CHECK-NEXT: scf.condition
tt.func @assertion(%row: tensor<1x8xi1>, %flag: !tt.ptr<i1>, %again: i1) {
  %all = tt.broadcast %row : tensor<1x8xi1> -> tensor<4x8xi1>
  tt.assert %all, "holds" : tensor<4x8xi1>
  scf.while : () -> () {
    %waits = tt.load %flag : !tt.ptr<i1>
    scf.condition(%waits)
  } do {
    scf.yield
  }
  scf.while : () -> () {
    scf.condition(%again)
  } do {
    scf.yield
  }
  tt.return
}

//--- print.mlir
// The record has 16 bytes, and 4 for each lane.
// CHECK-LABEL: @print
// CHECK: %[[SIZE:[a-z0-9_]+]] = arith.constant 48 : i32
// CHECK: %[[START:[0-9]+]] = tt.atomic_rmw add, {{.*}}, %[[SIZE]]
// CHECK: arith.cmpi ule, %[[START]]
// CHECK: scf.if
// CHECK:   %[[WIDE:[0-9]+]] = arith.extf %arg0
// CHECK:   tt.store %{{[0-9]+}}, %[[WIDE]]
// CHECK: } else {
// CHECK-NOT: tt.print
// CHECK-NOT: tt.halt
tt.func @print(%x: tensor<8xf16>) {
  tt.print "x" {hex = false, isSigned = array<i32: 0>} : %x : tensor<8xf16>
  tt.return
}

//--- bounds.mlir
// CHECK-LABEL: @bounds
// CHECK: tt.ptr_to_int %arg0
// CHECK: tt.ptr_to_int %arg1
// CHECK-COUNT-2: arith.cmpi ult
// CHECK: tt.halt
// CHECK-NEXT: }
// CHECK-NEXT: tt.load %arg0, %arg2
// CHECK-COUNT-2: arith.cmpi ult
// CHECK: tt.halt
// CHECK-NEXT: }
// CHECK-NEXT: tt.store %arg1
// With nothing to report there is no buffer.
// OFF: %arg2: i1)
// OFF-NOT: scf.if
tt.func @bounds(%from: !tt.ptr<f32>, %to: !tt.ptr<f32>, %mask: i1) {
  %true = arith.constant true
  tt.assert %true, "always" : i1
  %x = tt.load %from, %mask : !tt.ptr<f32>
  tt.store %to, %x : !tt.ptr<f32>
  tt.return
}
