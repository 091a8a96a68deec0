// DEFINE: %{expand} = %compiler %s --pass expand-halves --target
// RUN: %{expand} cpu:x86-64 | FileCheck %s --check-prefixes=CHECK,BITS --implicit-check-not=f16
// RUN: %{expand} cpu:x86-64-v3 | FileCheck %s --check-prefixes=CHECK,F16C --implicit-check-not=bf16

// CHECK-LABEL: @brain
llvm.func @brain(%p: !llvm.ptr) {
  // CHECK: llvm.load {{.*}} -> vector<8xi16>
  // CHECK: arith.mulf {{.*}} : vector<8xf32>
  // CHECK: llvm.store {{.*}} : vector<8xi16>
  %x = llvm.load %p : !llvm.ptr -> vector<8xbf16>
  %y = arith.mulf %x, %x : vector<8xbf16>
  llvm.store %y, %p : vector<8xbf16>, !llvm.ptr
  llvm.return
}

// CHECK-LABEL: @half
llvm.func @half(%p: !llvm.ptr) {
  // CHECK: llvm.load {{.*}} -> vector<8xi16>
  // F16C: arith.extf {{.*}} : vector<8xf16> to vector<8xf32>
  // BITS-NOT: arith.extf
  // CHECK: math.sqrt {{.*}} : vector<8xf32>
  // F16C: arith.truncf {{.*}} : vector<8xf32> to vector<8xf16>
  // BITS-NOT: arith.truncf
  // CHECK: llvm.store {{.*}} : vector<8xi16>
  %x = llvm.load %p : !llvm.ptr -> vector<8xf16>
  %y = math.sqrt %x : vector<8xf16>
  llvm.store %y, %p : vector<8xf16>, !llvm.ptr
  llvm.return
}

// What is only moved is not converted.
// CHECK-LABEL: @choice
llvm.func @choice(%p: !llvm.ptr, %c: i1) {
  // CHECK-NEXT: arith.constant 16256 : i16
  // CHECK-NEXT: llvm.load
  // CHECK-NEXT: arith.select {{.*}} : i16
  // CHECK-NEXT: llvm.store
  %one = arith.constant 1.0 : bf16
  %x = llvm.load %p : !llvm.ptr -> bf16
  %y = arith.select %c, %x, %one : bf16
  llvm.store %y, %p : bf16, !llvm.ptr
  llvm.return
}
