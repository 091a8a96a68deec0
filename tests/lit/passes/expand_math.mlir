// RUN: %compiler %s --pass expand-math --target cpu:x86-64-v3 | FileCheck %s

// CHECK-LABEL: @inline
// CHECK-NOT: {{llvm.call |math.(exp|log|tanh|erf)}}
llvm.func @inline(%x: vector<8xf32>) -> vector<8xf32> {
  %0 = math.exp %x : vector<8xf32>
  %1 = math.exp2 %0 : vector<8xf32>
  %2 = math.log %1 : vector<8xf32>
  %3 = math.tanh %2 : vector<8xf32>
  %4 = math.erf %3 : vector<8xf32>
  llvm.return %4 : vector<8xf32>
}

// Only a vector with a large argument goes to the library.
// CHECK-LABEL: @sine
// CHECK: arith.cmpf ogt
// CHECK: {{scf.if|cf.cond_br}}
// CHECK: llvm.call @Sleef_sinf8_u10avx2(
llvm.func @sine(%x: vector<8xf32>) -> vector<8xf32> {
  %0 = math.sin %x : vector<8xf32>
  llvm.return %0 : vector<8xf32>
}

// Eight doubles take two registers.
// CHECK-LABEL: @doubles
// CHECK-COUNT-2: llvm.call @Sleef_expd4_u10avx2(
// CHECK-NOT: llvm.call
llvm.func @doubles(%x: vector<8xf64>) -> vector<8xf64> {
  %0 = math.exp %x : vector<8xf64>
  llvm.return %0 : vector<8xf64>
}

// CHECK-LABEL: @scalar
// CHECK: llvm.call @Sleef_powf8_u10avx2(
// CHECK: llvm.extractelement
// CHECK: math.sqrt
llvm.func @scalar(%x: f32) -> f32 {
  %0 = math.powf %x, %x : f32
  %1 = math.sqrt %0 : f32
  llvm.return %1 : f32
}
