// Valid IR that is no kernel, or that the later passes cannot compile.
// RUN: split-file --leading-lines %s %t
// RUN: not %compiler %t/two --pass check-kernel 2>&1 | FileCheck %t/two
// RUN: not %compiler %t/tile --pass check-kernel 2>&1 | FileCheck %t/tile
// RUN: not %compiler %t/op --pass check-kernel 2>&1 | FileCheck %t/op
// RUN: not %compiler %t/type --pass check-kernel 2>&1 | FileCheck %t/type
// RUN: not %compiler %t/size --pass check-kernel 2>&1 | FileCheck %t/size
// RUN: not %compiler %t/large --pass check-kernel 2>&1 | FileCheck %t/large
// RUN: not %compiler %t/rounding --pass check-kernel 2>&1 | FileCheck %t/rounding
// RUN: not %compiler %t/constant --pass check-kernel 2>&1 | FileCheck %t/constant
// RUN: not %compiler %t/combiner --pass check-kernel 2>&1 | FileCheck %t/combiner
// RUN: not %compiler %t/cycle --pass check-kernel 2>&1 | FileCheck %t/cycle
// RUN: not %compiler %t/assembly --pass check-kernel 2>&1 | FileCheck %t/assembly
// RUN: not %compiler %t/layout --pass check-kernel 2>&1 | FileCheck %t/layout
// RUN: not %compiler %t/space --pass check-kernel 2>&1 | FileCheck %t/space
// RUN: not %compiler %t/halt --pass check-kernel 2>&1 | FileCheck %t/halt
// RUN: not %compiler %t/nowhere --pass check-kernel 2>&1 | FileCheck %t/nowhere
// RUN: %compiler %t/dropped --pass inline-calls,check-kernel | FileCheck %t/dropped
// RUN: not %compiler %t/map --pass check-kernel 2>&1 | FileCheck %t/map

//--- two
// CHECK: TTIR:[[@LINE+2]]:{{.*}} a module with one public tt.func and private ones
tt.func @f() { tt.return }
tt.func @g() { tt.return }

//--- tile
// CHECK: take only scalars and pointers
tt.func @f(%t: tensor<4xf32>) { tt.return }

//--- op
tt.func @f(%c: i1) {
  // CHECK: TTIR:[[@LINE+1]]:{{.*}} 'cf.assert' op is not supported in a kernel
  cf.assert %c, "no"
  tt.return
}

//--- type
tt.func @f(%x: f32) {
  // CHECK: TTIR:[[@LINE+1]]:{{.*}} uses the unsupported type 'f8E3M4'
  %0 = arith.truncf %x : f32 to f8E3M4
  tt.return
}

//--- size
tt.func @f(%x: f32) {
  // CHECK: TTIR:[[@LINE+1]]:{{.*}} a tile's sizes are powers of two
  %0 = tt.splat %x : f32 -> tensor<4x3xf32>
  tt.return
}

//--- large
tt.func @f(%x: f32) {
  // CHECK: TTIR:[[@LINE+1]]:{{.*}} at most 1048576 elements. Lower the block size
  %0 = tt.splat %x : f32 -> tensor<2048x1024xf32>
  tt.return
}

//--- rounding
tt.func @f(%x: f32) {
  // CHECK: TTIR:[[@LINE+1]]:{{.*}} can only round to nearest even
  %0 = arith.truncf %x toward_zero : f32 to bf16
  tt.return
}

//--- constant
tt.func @f() {
  // CHECK: TTIR:[[@LINE+1]]:{{.*}} must have the same value in every lane
  %0 = arith.constant dense<[1, 2]> : tensor<2xi32>
  tt.return
}

//--- combiner
tt.func @f(%x: f32, %p: !tt.ptr<f32>) {
  %t = tt.splat %x : f32 -> tensor<4xf32>
  %0 = "tt.reduce"(%t) <{axis = 0 : i32}> ({
  ^bb0(%a: f32, %b: f32):
  // CHECK: TTIR:[[@LINE+1]]:{{.*}} is not supported in a combiner
  %c = tt.load %p : !tt.ptr<f32>
  tt.reduce.return %c : f32
  }) : (tensor<4xf32>) -> f32
  tt.return
}

//--- cycle
tt.func @f(%x: f32, %c: i1) {
  %t = tt.splat %x : f32 -> tensor<4xf32>
  // CHECK: TTIR:[[@LINE+1]]:{{.*}} carries a tile round a cycle of blocks
  cf.br ^turn(%t : tensor<4xf32>)
^turn(%u: tensor<4xf32>):
  cf.cond_br %c, ^turn(%u : tensor<4xf32>), ^end
^end:
  tt.return
}

//--- assembly
tt.func @f(%x: f32) {
  // CHECK: model.py:7:3: 'tt.elementwise_inline_asm' op is not supported: inline assembly
  %0 = tt.elementwise_inline_asm "mov.b32 $0, $1;" %x : f32 -> f32 loc("model.py":7:3)
  tt.return
}

//--- layout
tt.func @f(%x: f32) {
  // CHECK: TTIR:[[@LINE+1]]:{{.*}} a tile has no layout
  %0 = tt.splat %x : f32 -> tensor<4xf32, "blocked">
  tt.return
}

//--- space
// CHECK: TTIR:[[@LINE+1]]:{{.*}} uses the unsupported type '!tt.ptr<f32, 3>'
tt.func @f(%p: !tt.ptr<f32, 3>) { tt.return }

//--- halt
tt.func @f() {
  // CHECK: TTIR:[[@LINE+1]]:{{.*}} 'tt.halt' op is not supported
  tt.halt
  tt.return
}

//--- nowhere
// CHECK: TTIR:[[@LINE+1]]:{{.*}} 'math.ipowi' op is not supported
tt.func @f(%n: i32) {
  %0 = math.ipowi %n, %n : i32 loc(unknown)
  tt.return
}

//--- dropped
// CHECK:      module {
// CHECK-NEXT: tt.func @f
// CHECK-NEXT: tt.return
// CHECK-NEXT: }
module attributes {llvm.module_asm = ["nonsense"]} {
  tt.func @f() {
    tt.return
  ^never:
    %itself = tt.broadcast %itself : tensor<4xi1> -> tensor<4xi1>
    tt.assert %itself, "x" : tensor<4xi1>
    tt.return
  }
}

//--- map
tt.func @f(%x: f32, %p: !tt.ptr<f32>) {
  %t = tt.splat %x : f32 -> tensor<4xf32>
  %0 = "tt.map_elementwise"(%t) <{pack = 1 : i32}> ({
  ^bb0(%a: f32):
    // CHECK: TTIR:[[@LINE+1]]:{{.*}} is not supported in a map
    tt.store %p, %a : !tt.ptr<f32>
    tt.map_elementwise.return %a : f32
  }) : (tensor<4xf32>) -> tensor<4xf32>
  tt.return
}
