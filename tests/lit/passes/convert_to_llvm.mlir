// RUN: %compiler %s --pass convert-to-llvm \
// RUN:     | FileCheck %s --implicit-check-not='{{(arith|math|scf|cf)\.}}'

// CHECK-LABEL: llvm.func @f
// CHECK: llvm.sdiv
// CHECK: llvm.cond_br
// CHECK: llvm.intr.sqrt
// CHECK: llvm.return
llvm.func @f(%x: vector<4xf32>, %n: i64, %step: i64) -> vector<4xf32> {
  %end = arith.ceildivsi %n, %step : i64
  %y = scf.for %i = %step to %end step %step iter_args(%t = %x) -> vector<4xf32> : i64 {
    %root = math.sqrt %t : vector<4xf32>
    scf.yield %root : vector<4xf32>
  }
  llvm.return %y : vector<4xf32>
}
