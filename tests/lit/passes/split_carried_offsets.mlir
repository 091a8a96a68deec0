// RUN: %compiler %s --pass split-carried-offsets | FileCheck %s

!pointers = tensor<8x!tt.ptr<f32>>
!ints = tensor<8xi32>

// CHECK-LABEL: @uniform_steps
// CHECK-SAME: (%[[START:[a-z0-9]+]]: tensor<8x!tt.ptr<f32>>,
tt.func @uniform_steps(%start: !pointers, %offsets: !ints, %n: i32) {
  %step = tt.splat %n : i32 -> !ints
  // CHECK: %[[LOOP:[a-z0-9]+]]:2 = scf.for
  // CHECK-SAME: iter_args(%[[MOVED:[a-z0-9]+]] = {{.*}}) -> (i64, i32)
  // CHECK:   %[[SPLAT:[a-z0-9]+]] = tt.splat %[[MOVED]]
  // CHECK:   %[[AT:[a-z0-9]+]] = tt.addptr %[[START]], %[[SPLAT]]
  // CHECK:   tt.load %[[AT]]
  // CHECK:   %[[STEP:[a-z0-9]+]] = arith.extsi
  // CHECK:   arith.addi %[[MOVED]], %[[STEP]] : i64
  %end:2 = scf.for %k = %n to %n step %n iter_args(%at = %start, %i = %offsets)
      -> (!pointers, !ints) : i32 {
    %x = tt.load %at : !pointers
    %next_at = tt.addptr %at, %step : !pointers, !ints
    %next_i = arith.addi %step, %i : !ints
    scf.yield %next_at, %next_i : !pointers, !ints
  }
  // CHECK: %[[SPLAT:[a-z0-9]+]] = tt.splat %[[LOOP]]#0
  // CHECK: %[[END:[a-z0-9]+]] = tt.addptr %[[START]], %[[SPLAT]]
  // CHECK: tt.load %[[END]]
  %last = tt.load %end#0 : !pointers
  tt.return
}

// CHECK-LABEL: @nested
tt.func @nested(%start: !pointers, %n: i32) {
  %step = arith.constant dense<8> : !ints
  // CHECK-COUNT-2: scf.for {{.*}} -> (i64)
  %outer = scf.for %j = %n to %n step %n iter_args(%row = %start) -> !pointers : i32 {
    %inner = scf.for %k = %n to %n step %n iter_args(%at = %row) -> !pointers : i32 {
      %next = tt.addptr %at, %step : !pointers, !ints
      scf.yield %next : !pointers
    }
    scf.yield %inner : !pointers
  }
  tt.return
}

// CHECK-LABEL: @varying_step
tt.func @varying_step(%start: !pointers, %step: !ints, %n: i32) {
  // CHECK: scf.for {{.*}} -> (tensor<8x!tt.ptr<f32>>)
  %end = scf.for %k = %n to %n step %n iter_args(%at = %start) -> !pointers : i32 {
    %next = tt.addptr %at, %step : !pointers, !ints
    scf.yield %next : !pointers
  }
  tt.return
}
