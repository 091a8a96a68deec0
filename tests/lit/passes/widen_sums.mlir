// RUN: %compiler %s --pass widen-sums | FileCheck %s

tt.func public @k(%out: !tt.ptr<bf16>, %in: !tt.ptr<bf16>) {
  %at = tt.splat %in : !tt.ptr<bf16> -> tensor<64x!tt.ptr<bf16>>
  %x = tt.load %at : tensor<64x!tt.ptr<bf16>>

  // Of three sources, only the first is a plain sum. The third reads the second.
  // CHECK: %[[WIDE:.*]] = arith.extf %[[X:.*]] : tensor<64xbf16> to tensor<64xf32>
  // CHECK: %[[TOTALS:.*]]:3 = "tt.reduce"(%[[WIDE]], %[[X]], %[[X]])
  // CHECK: arith.addf {{.*}} : f32
  // CHECK: arith.addf {{.*}} : bf16
  // CHECK: arith.mulf {{.*}} : bf16
  // CHECK: -> (f32, bf16, bf16)
  // CHECK: %[[SUM:.*]] = arith.truncf %[[TOTALS]]#0 : f32 to bf16
  // CHECK: tt.store %{{.*}}, %[[SUM]]
  %totals:3 = "tt.reduce"(%x, %x, %x) <{axis = 0 : i32}> ({
  ^bb0(%a0: bf16, %a1: bf16, %a2: bf16, %b0: bf16, %b1: bf16, %b2: bf16):
    %c0 = arith.addf %b0, %a0 : bf16
    %c1 = arith.addf %a1, %b1 : bf16
    %c2 = arith.mulf %a2, %b1 : bf16
    tt.reduce.return %c0, %c1, %c2 : bf16, bf16, bf16
  }) : (tensor<64xbf16>, tensor<64xbf16>, tensor<64xbf16>) -> (bf16, bf16, bf16)
  tt.store %out, %totals#0 : !tt.ptr<bf16>
  tt.return
}
