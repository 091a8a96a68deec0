// Each rule of the dialect, and the line that breaks it.
// RUN: split-file --leading-lines %s %t
// RUN: not %compiler %t/range --pass cse 2>&1 | FileCheck %t/range
// RUN: not %compiler %t/broadcast --pass cse 2>&1 | FileCheck %t/broadcast
// RUN: not %compiler %t/expand --pass cse 2>&1 | FileCheck %t/expand
// RUN: not %compiler %t/order --pass cse 2>&1 | FileCheck %t/order
// RUN: not %compiler %t/trans --pass cse 2>&1 | FileCheck %t/trans
// RUN: not %compiler %t/reshape --pass cse 2>&1 | FileCheck %t/reshape
// RUN: not %compiler %t/bitcast --pass cse 2>&1 | FileCheck %t/bitcast
// RUN: not %compiler %t/load --pass cse 2>&1 | FileCheck %t/load
// RUN: not %compiler %t/store --pass cse 2>&1 | FileCheck %t/store
// RUN: not %compiler %t/atomic --pass cse 2>&1 | FileCheck %t/atomic
// RUN: not %compiler %t/axis --pass cse 2>&1 | FileCheck %t/axis
// RUN: not %compiler %t/result --pass cse 2>&1 | FileCheck %t/result
// RUN: not %compiler %t/combiner --pass cse 2>&1 | FileCheck %t/combiner
// RUN: not %compiler %t/depth --pass cse 2>&1 | FileCheck %t/depth
// RUN: not %compiler %t/sum --pass cse 2>&1 | FileCheck %t/sum
// RUN: not %compiler %t/call --pass cse 2>&1 | FileCheck %t/call
// RUN: not %compiler %t/unsplat --pass cse 2>&1 | FileCheck %t/unsplat
// RUN: not %compiler %t/cat --pass cse 2>&1 | FileCheck %t/cat
// RUN: not %compiler %t/join --pass cse 2>&1 | FileCheck %t/join
// RUN: not %compiler %t/split --pass cse 2>&1 | FileCheck %t/split
// RUN: not %compiler %t/gather --pass cse 2>&1 | FileCheck %t/gather
// RUN: not %compiler %t/print --pass cse 2>&1 | FileCheck %t/print
// RUN: not %compiler %t/return --pass cse 2>&1 | FileCheck %t/return
// RUN: not %compiler %t/callee --pass cse 2>&1 | FileCheck %t/callee
// RUN: not %compiler %t/results --pass cse 2>&1 | FileCheck %t/results
// RUN: not %compiler %t/pack --pass cse 2>&1 | FileCheck %t/pack
// RUN: not %compiler %t/space --pass cse 2>&1 | FileCheck %t/space

//--- range
tt.func @f() {
  // CHECK: TTIR:[[@LINE+1]]:{{.*}} gives the shape [6]
  %0 = tt.make_range {start = 2 : i32, end = 8 : i32} : tensor<8xi32>
  tt.return
}

//--- broadcast
tt.func @f(%t: tensor<2x4xf32>) {
  // CHECK: TTIR:[[@LINE+1]]:{{.*}} may only stretch dimensions of size 1
  %0 = tt.broadcast %t : tensor<2x4xf32> -> tensor<4x4xf32>
  tt.return
}

//--- expand
tt.func @f(%t: tensor<4xf32>) {
  // CHECK: TTIR:[[@LINE+1]]:{{.*}} names an axis that its result lacks
  %0 = tt.expand_dims %t {axis = -1 : i32} : tensor<4xf32> -> tensor<4x1xf32>
  tt.return
}

//--- order
tt.func @f(%t: tensor<2x4xf32>) {
  // CHECK: TTIR:[[@LINE+1]]:{{.*}} names each dimension once
  %0 = tt.trans %t {order = array<i32: 1, 1>} : tensor<2x4xf32> -> tensor<4x4xf32>
  tt.return
}

//--- trans
tt.func @f(%t: tensor<2x4xf32>) {
  // CHECK: TTIR:[[@LINE+1]]:{{.*}} gives the shape [4, 2]
  %0 = tt.trans %t {order = array<i32: 1, 0>} : tensor<2x4xf32> -> tensor<2x4xf32>
  tt.return
}

//--- reshape
tt.func @f(%t: tensor<2x4xf32>) {
  // CHECK: TTIR:[[@LINE+1]]:{{.*}} must keep the number of elements
  %0 = tt.reshape %t : tensor<2x4xf32> -> tensor<16xf32>
  tt.return
}

//--- bitcast
tt.func @f(%x: f32) {
  // CHECK: TTIR:[[@LINE+1]]:{{.*}} two numbers of one width
  %0 = tt.bitcast %x : f32 -> i64
  tt.return
}

//--- load
tt.func @f(%x: i64) {
  // CHECK: TTIR:[[@LINE+1]]:{{.*}} must be pointer
  %0 = tt.load %x : i64
  tt.return
}

//--- store
tt.func @f(%p: !tt.ptr<f32>, %x: f16) {
  // CHECK: TTIR:[[@LINE+1]]:{{.*}} value is what the pointer points to
  "tt.store"(%p, %x) : (!tt.ptr<f32>, f16) -> ()
  tt.return
}

//--- atomic
tt.func @f(%p: !tt.ptr<f32>, %x: f32) {
  // CHECK: TTIR:[[@LINE+1]]:{{.*}} cannot max elements of type 'f32'
  %0 = tt.atomic_rmw max, relaxed, gpu, %p, %x : (!tt.ptr<f32>, f32) -> f32
  tt.return
}

//--- axis
tt.func @f(%t: tensor<4xf32>) {
  // CHECK: TTIR:[[@LINE+1]]:{{.*}} names an axis that its sources lack
  %0 = "tt.reduce"(%t) <{axis = 1 : i32}> ({
  ^bb0(%a: f32, %b: f32):
    tt.reduce.return %a : f32
  }) : (tensor<4xf32>) -> f32
  tt.return
}

//--- result
tt.func @f(%t: tensor<4xf32>) {
  // CHECK: TTIR:[[@LINE+1]]:{{.*}} must give the element types of its sources
  %0 = "tt.reduce"(%t) <{axis = 0 : i32}> ({
  ^bb0(%a: f32, %b: f32):
    tt.reduce.return %a : f32
  }) : (tensor<4xf32>) -> f64
  tt.return
}

//--- combiner
tt.func @f(%t: tensor<4xf32>) {
  // CHECK: TTIR:[[@LINE+1]]:{{.*}} takes each element type twice
  %0 = "tt.reduce"(%t) <{axis = 0 : i32}> ({
  ^bb0(%a: f32):
    tt.reduce.return %a : f32
  }) : (tensor<4xf32>) -> f32
  tt.return
}

//--- depth
tt.func @f(%t: tensor<2x4xf32>) {
  // CHECK: TTIR:[[@LINE+1]]:{{.*}} needs an MxK and a KxN matrix
  %0 = tt.dot %t, %t, %t : tensor<2x4xf32> * tensor<2x4xf32> -> tensor<2x4xf32>
  tt.return
}

//--- sum
tt.func @f(%t: tensor<4x4xf32>, %c: tensor<4x4xf16>) {
  // CHECK: TTIR:[[@LINE+1]]:{{.*}} a sum of the same kind that is as wide
  %0 = tt.dot %t, %t, %c : tensor<4x4xf32> * tensor<4x4xf32> -> tensor<4x4xf16>
  tt.return
}

//--- call
tt.func @f(%x: f32) {
  // CHECK: TTIR:[[@LINE+1]]:{{.*}} does not fit its callee's type
  tt.call @g(%x) : (f32) -> ()
  tt.return
}
tt.func private @g(%x: i32) { tt.return }

//--- unsplat
tt.func @f(%t: tensor<2xf32>) {
  // CHECK: TTIR:[[@LINE+1]]:{{.*}} needs a tile of one element
  %0 = tt.unsplat %t : tensor<2xf32>
  tt.return
}

//--- cat
tt.func @f(%t: tensor<4xf32>) {
  // CHECK: TTIR:[[@LINE+1]]:{{.*}} gives the shape [8]
  %0 = tt.cat %t, %t : tensor<4xf32> -> tensor<4xf32>
  tt.return
}

//--- join
tt.func @f(%t: tensor<4xf32>) {
  // CHECK: TTIR:[[@LINE+1]]:{{.*}} gives the shape [4, 2]
  %0 = tt.join %t, %t : tensor<4xf32> -> tensor<2x4xf32>
  tt.return
}

//--- split
tt.func @f(%t: tensor<2x4xf32>) {
  // CHECK: TTIR:[[@LINE+1]]:{{.*}} a last dimension of 2
  %0:2 = tt.split %t : tensor<2x4xf32> -> tensor<4xf32>
  tt.return
}

//--- gather
tt.func @f(%t: tensor<2x4xf32>, %i: tensor<4xi32>) {
  // CHECK: TTIR:[[@LINE+1]]:{{.*}} a source and indices of one rank
  %0 = tt.gather %t[%i] {axis = 0 : i32} : (tensor<2x4xf32>, tensor<4xi32>) -> tensor<4xf32>
  tt.return
}

//--- print
tt.func @f(%x: i32) {
  // CHECK: TTIR:[[@LINE+1]]:{{.*}} needs an entry in isSigned for each operand
  tt.print "x" {hex = false, isSigned = array<i32>} : %x : i32
  tt.return
}

//--- return
tt.func @f(%x: i32) -> f32 {
  // CHECK: TTIR:[[@LINE+1]]:{{.*}} must give the types that its function declares
  tt.return %x : i32
}

//--- callee
tt.func @f() {
  // CHECK: TTIR:[[@LINE+1]]:{{.*}} names no tt.func that has a body
  tt.call @g() : () -> ()
  tt.return
}
tt.func private @g()

//--- results
tt.func @f(%t: tensor<4xf32>) {
  // CHECK: TTIR:[[@LINE+1]]:{{.*}} needs at least one source, and one result for each
  %0:2 = "tt.reduce"(%t) <{axis = 0 : i32}> ({
  ^bb0(%a: f32, %b: f32):
    tt.reduce.return %a : f32
  }) : (tensor<4xf32>) -> (f32, f32)
  tt.return
}

//--- pack
tt.func @f(%t: tensor<4xf32>) {
  // CHECK: TTIR:[[@LINE+1]]:{{.*}} takes and gives `pack` of each element type
  %0 = "tt.map_elementwise"(%t) <{pack = 2 : i32}> ({
  ^bb0(%a: f32):
    tt.map_elementwise.return %a : f32
  }) : (tensor<4xf32>) -> tensor<4xf32>
  tt.return
}

//--- space
// CHECK: TTIR:[[@LINE+1]]:{{.*}} unknown address space 'shared'
tt.func @f(%p: !tt.ptr<f32, "shared">) { tt.return }
