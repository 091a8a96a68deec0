// Rows are read again, not copied, however much work goes into finding where each starts.
// RUN: %compiler %s --pass lower-tiles | FileCheck %s

// CHECK: gems.scratch = 0
tt.func @f(%p: !tt.ptr<f32>, %stride: i32) attributes {gems.lanewise} {
  %id = tt.get_program_id x : i32
  %ids = tt.splat %id : i32 -> tensor<1x1xi32>
  %strides = tt.splat %stride : i32 -> tensor<1x1xi32>
  %batch = arith.divsi %ids, %strides : tensor<1x1xi32>
  %head = arith.remsi %ids, %strides : tensor<1x1xi32>
  %start = arith.muli %batch, %head : tensor<1x1xi32>
  %starts = tt.broadcast %start : tensor<1x1xi32> -> tensor<1x64xi32>
  %i = tt.make_range {start = 0 : i32, end = 64 : i32} : tensor<64xi32>
  %columns = tt.expand_dims %i {axis = 0 : i32} : tensor<64xi32> -> tensor<1x64xi32>
  %offsets = arith.addi %starts, %columns : tensor<1x64xi32>
  %ps = tt.splat %p : !tt.ptr<f32> -> tensor<1x64x!tt.ptr<f32>>
  %at = tt.addptr %ps, %offsets : tensor<1x64x!tt.ptr<f32>>, tensor<1x64xi32>
  %x = tt.load %at : tensor<1x64x!tt.ptr<f32>>
  %sum = "tt.reduce"(%x) <{axis = 1 : i32}> ({
  ^bb0(%a: f32, %b: f32):
    %c = arith.addf %a, %b : f32
    tt.reduce.return %c : f32
  }) : (tensor<1x64xf32>) -> tensor<1xf32>
  %total = tt.expand_dims %sum {axis = 1 : i32} : tensor<1xf32> -> tensor<1x1xf32>
  %totals = tt.broadcast %total : tensor<1x1xf32> -> tensor<1x64xf32>
  %y = arith.subf %x, %totals : tensor<1x64xf32>
  tt.store %at, %y : tensor<1x64x!tt.ptr<f32>>
  tt.return
}
