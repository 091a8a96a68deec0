// RUN: split-file --leading-lines %s %t
// RUN: %compiler %t/move --pass expand-fp8 | FileCheck %t/move --implicit-check-not=f8E
// RUN: %compiler %t/compute --pass expand-fp8 | FileCheck %t/compute --implicit-check-not=f8E
// RUN: not %compiler %t/atomic --pass expand-fp8 2>&1 | FileCheck %t/atomic

//--- move
// What only moves is never converted.
// CHECK:      @f(%[[P:.*]]: !tt.ptr<i8>, %[[C:.*]]: i1)
// CHECK-NEXT: %[[ONE:.*]] = arith.constant 60 : i8
// CHECK-NEXT: %[[X:.*]] = tt.load %[[P]], %[[C]], %[[ONE]]
// CHECK-NEXT: tt.store %[[P]], %[[X]]
tt.func @f(%p: !tt.ptr<f8E5M2>, %c: i1) {
  %one = arith.constant 1.0 : f8E5M2
  %x = tt.load %p, %c, %one : !tt.ptr<f8E5M2>
  tt.store %p, %x : !tt.ptr<f8E5M2>
  tt.return
}

//--- compute
// CHECK: arith.divf {{.*}} : f32
// CHECK: tt.store {{.*}} : !tt.ptr<i8>
tt.func @f(%p: !tt.ptr<f8E4M3FN>) {
  %x = tt.load %p : !tt.ptr<f8E4M3FN>
  %y = arith.divf %x, %x : f8E4M3FN
  tt.store %p, %y : !tt.ptr<f8E4M3FN>
  tt.return
}

//--- atomic
tt.func @f(%p: !tt.ptr<f8E5M2>, %x: f8E5M2) {
  // CHECK: TTIR:[[@LINE+1]]:{{.*}} cannot add 8-bit reals
  %0 = tt.atomic_rmw fadd, relaxed, gpu, %p, %x : (!tt.ptr<f8E5M2>, f8E5M2) -> f8E5M2
  tt.return
}
