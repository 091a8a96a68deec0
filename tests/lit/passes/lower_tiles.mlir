// How addresses are classified, and what takes scratch memory.
// RUN: split-file %s %t
// DEFINE: %{case} =
// DEFINE: %{check} = cat %t/prelude %t/%{case} | %compiler --pass lower-tiles \
// DEFINE:     | FileCheck %t/%{case}
// REDEFINE: %{case} = indices
// RUN: %{check}
// REDEFINE: %{case} = uniform
// RUN: %{check}
// REDEFINE: %{case} = strided
// RUN: %{check}
// REDEFINE: %{case} = runs
// RUN: %{check}
// REDEFINE: %{case} = reversed
// RUN: %{check}
// REDEFINE: %{case} = transposed
// RUN: %{check}

//--- prelude
!ints = tensor<256xi32>
!pointers = tensor<256x!tt.ptr<i32>>
// Each case goes on from here, and ends the function.
tt.func @f(%p: !tt.ptr<i32>, %n: i32) {
  %i = tt.make_range {start = 0 : i32, end = 256 : i32} : !ints
  %ns = tt.splat %n : i32 -> !ints
  %ps = tt.splat %p : !tt.ptr<i32> -> !pointers
  %at = tt.addptr %ps, %i : !pointers, !ints

//--- indices
  // Index arithmetic is done again for each use.
  // CHECK: gems.scratch = 0
  %product = arith.muli %i, %ns : !ints
  %quotient = arith.divsi %product, %ns : !ints
  tt.store %at, %quotient : !pointers
  %further = tt.addptr %at, %ns : !pointers, !ints
  tt.store %further, %quotient : !pointers
  tt.return
}

//--- uniform
  // CHECK-NOT: gather
  // CHECK: llvm.load {{.*}} -> i32
  // CHECK-NOT: gather
  %same = tt.addptr %ps, %ns : !pointers, !ints
  %x = tt.load %same : !pointers
  tt.store %at, %x : !pointers
  tt.return
}

//--- strided
  // Evenly spaced lanes need no vector of addresses to be read, and every other one is a shuffle.
  // CHECK-NOT: gather
  // CHECK: llvm.shufflevector {{.*}} [0, 2, 4, 6, 8, 10, 12, 14, 17, 19, 21, 23, 25, 27, 29, 31]
  // CHECK-COUNT-16: llvm.load {{.*}} -> i32
  // CHECK-NOT: gather
  // CHECK: llvm.intr.masked.scatter
  %apart = arith.muli %i, %ns : !ints
  %from = tt.addptr %ps, %apart : !pointers, !ints
  %x = tt.load %from : !pointers
  tt.store %from, %x : !pointers
  tt.return
}

//--- runs
  // Between multiples of n, i % n is contiguous, and one scalar division serves all its vectors.
  // CHECK: arith.remsi {{.*}} : i32
  // CHECK: scf.for
  // CHECK-NOT: {{remsi|gather}}
  // CHECK: llvm.load {{.*}} -> vector<16xi32>
  %column = arith.remsi %i, %ns : !ints
  %from = tt.addptr %ps, %column : !pointers, !ints
  %x = tt.load %from : !pointers
  tt.store %at, %x : !pointers
  tt.return
}

//--- reversed
  // The store may overwrite what is still to be loaded, so the whole tile is loaded first.
  // CHECK: gems.scratch = 1024
  // CHECK: llvm.load {{.*}} -> vector<32xi32>
  // CHECK-NOT: scatter
  // CHECK: scf.for
  // CHECK: scatter
  %back = arith.subi %ns, %i : !ints
  %to = tt.addptr %ps, %back : !pointers, !ints
  %x = tt.load %at : !pointers
  tt.store %to, %x : !pointers
  tt.return
}

//--- transposed
  // CHECK-NOT: {{gather|scatter}}
  // CHECK: llvm.shufflevector
  // CHECK-NOT: {{gather|scatter}}
  %x = tt.load %at : !pointers
  %square = tt.reshape %x : !ints -> tensor<16x16xi32>
  %turned = tt.trans %square {order = array<i32: 1, 0>} : tensor<16x16xi32> -> tensor<16x16xi32>
  %flat = tt.reshape %turned : tensor<16x16xi32> -> !ints
  tt.store %at, %flat : !pointers
  tt.return
}
