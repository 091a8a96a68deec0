// RUN: split-file --leading-lines %s %t
// RUN: %compiler %t/known --pass expand-operations | FileCheck %t/known
// RUN: %compiler %t/power --pass expand-operations | FileCheck %t/power
// RUN: not %compiler %t/unknown --pass expand-operations 2>&1 | FileCheck %t/unknown
// RUN: not %compiler %t/types --pass expand-operations 2>&1 | FileCheck %t/types
// RUN: not %compiler %t/formats --pass expand-operations 2>&1 | FileCheck %t/formats

//--- known
tt.func @f(%x: f32, %y: f32, %t: tensor<4xf32>, %p: !tt.ptr<f32>, %flag: !tt.ptr<i32>, %n: i32) {
  // CHECK:      arith.maxnumf
  // CHECK-NEXT: arith.minnumf
  // CHECK-NEXT: arith.maximumf
  // CHECK-NEXT: arith.minimumf
  %0 = tt.clampf %x, %y, %y, propagateNan = none : f32
  %1 = tt.clampf %x, %y, %y, propagateNan = all : f32

  // CHECK-NEXT: tt.join
  // CHECK-NEXT: tt.trans {{.*}} -> tensor<2x4xf32>
  // CHECK-NEXT: tt.reshape {{.*}} -> tensor<8xf32>
  %2 = tt.cat %t, %t : tensor<4xf32> -> tensor<8xf32>

  // CHECK-NEXT: math.tanh
  // CHECK-NEXT: tt.extern_elementwise {{.*}}symbol = "lgamma"
  %3 = tt.extern_elementwise %x {symbol = "__nv_tanhf"} : (f32) -> f32
  %4 = tt.extern_elementwise %x {symbol = "gems_lgamma"} : (f32) -> f32

  // CHECK: tt.atomic_rmw or, acquire, gpu, {{.*}} -> i32
  // CHECK: tt.atomic_rmw exch, release, gpu, {{.*}} -> f32
  %5 = tt.atomic_load acquire, gpu, %p : (!tt.ptr<f32>) -> f32
  tt.atomic_store release, gpu, %p, %x : !tt.ptr<f32>

  // CHECK: scf.while
  // CHECK: tt.atomic_rmw or, acquire, sys
  // CHECK: scf.condition
  %6 = tt.atomic_poll acquire, sys, %flag, %n : !tt.ptr<i32>, i32 -> i1
  tt.return
}

//--- power
tt.func @f(%x: f16, %n: i32, %p: !tt.ptr<f16>) {
  // CHECK: arith.sitofp {{.*}} : i32 to f32
  // CHECK: math.copysign
  %0 = tt.extern_elementwise %x, %n {symbol = "gems_pow"} : (f16, i32) -> f16
  tt.store %p, %0 : !tt.ptr<f16>
  tt.return
}

//--- unknown
tt.func @f(%x: f32) {
  // CHECK: TTIR:[[@LINE+1]]:{{.*}} calls 'system', which the math library of Gems does not have
  %0 = tt.extern_elementwise %x {symbol = "system"} : (f32) -> f32
  tt.return
}

//--- types
tt.func @f(%n: i32) {
  // CHECK: TTIR:[[@LINE+1]]:{{.*}} calls 'gems_sin' with types that it does not take
  %0 = tt.extern_elementwise %n {symbol = "gems_sin"} : (i32) -> i32
  tt.return
}

//--- formats
tt.func @f(%t: tensor<4x4xf32>) {
  // CHECK: TTIR:[[@LINE+1]]:{{.*}} has factors, formats and scales that do not fit each other
  %0 = tt.dot_scaled %t, %t, %t lhs = e2m1 rhs = e2m1
      : tensor<4x4xf32> * tensor<4x4xf32> -> tensor<4x4xf32>
  tt.return
}
