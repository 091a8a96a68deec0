// RUN: split-file --leading-lines %s %t
// RUN: %compiler %t/nested --pass inline-calls | FileCheck %t/nested --implicit-check-not=tt.call
// RUN: %compiler %t/early --pass inline-calls | FileCheck %t/early --implicit-check-not=tt.call
// RUN: not %compiler %t/recursive --pass inline-calls 2>&1 | FileCheck %t/recursive

//--- nested
// CHECK:      tt.func public @kernel(%[[P:.*]]: !tt.ptr<f32>, %[[X:.*]]: f32)
// CHECK-NEXT: %[[SQUARE:.*]] = arith.mulf %[[X]], %[[X]]
// CHECK-NEXT: %[[FOURTH:.*]] = arith.mulf %[[SQUARE]], %[[SQUARE]]
// CHECK-NEXT: tt.store %[[P]], %[[FOURTH]]
// CHECK-NOT:  tt.func
tt.func public @kernel(%p: !tt.ptr<f32>, %x: f32) {
  %0 = tt.call @fourth(%x) : (f32) -> f32
  tt.store %p, %0 : !tt.ptr<f32>
  tt.return
}
tt.func private @fourth(%x: f32) -> f32 {
  %0 = tt.call @square(%x) : (f32) -> f32
  %1 = tt.call @square(%0) : (f32) -> f32
  tt.return %1 : f32
}
tt.func private @square(%x: f32) -> f32 {
  %0 = arith.mulf %x, %x : f32
  tt.return %0 : f32
}

//--- early
// A return leaves the callee, and not the kernel.
// CHECK:         %[[CHOSEN:.*]] = scf.execute_region
// CHECK-COUNT-2: scf.yield
// CHECK:         tt.store %{{.*}}, %[[CHOSEN]]
tt.func public @kernel(%p: !tt.ptr<f32>, %c: i1, %x: f32, %y: f32) {
  %0 = tt.call @choose(%c, %x, %y) : (i1, f32, f32) -> f32
  tt.store %p, %0 : !tt.ptr<f32>
  tt.return
}
tt.func private @choose(%c: i1, %x: f32, %y: f32) -> f32 {
  cf.cond_br %c, ^first, ^second
^first:
  tt.return %x : f32
^second:
  tt.return %y : f32
}

//--- recursive
tt.func public @kernel() {
  tt.call @again() : () -> ()
  tt.return
}
tt.func private @again() {
  // CHECK: TTIR:[[@LINE+1]]:{{.*}} is recursive
  tt.call @again() : () -> ()
  tt.return
}
