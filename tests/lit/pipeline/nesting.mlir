// A flat pass list is nested implicitly, for op passes and interface passes at any depth.
// RUN: mlird-opt %s --pass-pipeline='affine-loop-unroll{unroll-factor=2}, affine-scalrep, canonicalize' | FileCheck %s
// RUN: mlird-opt %s --pass-pipeline='builtin.module(affine-loop-unroll{unroll-factor=2},affine-scalrep,canonicalize)' | FileCheck %s

// Explicit nesting has the same semantics as in mlir-opt.
// RUN: mlird-opt %s --pass-pipeline='builtin.module(func.func(affine-loop-unroll{unroll-factor=2}),cse)' > %t.ours
// RUN: mlir-opt %s --pass-pipeline='builtin.module(func.func(affine-loop-unroll{unroll-factor=2}),cse)' | diff - %t.ours
// RUN: mlird-opt %s --pass-pipeline='func.func(affine-loop-unroll{unroll-factor=2}),cse' | diff - %t.ours

// CHECK-LABEL: func.func @outer
// CHECK-NOT: affine.for
// CHECK-COUNT-2: affine.store
func.func @outer(%m: memref<2xi32>, %x: i32) {
  affine.for %i = 0 to 2 {
    affine.store %x, %m[%i] : memref<2xi32>
  }
  return
}

// CHECK-LABEL: func.func @inner
// CHECK-NOT: affine.for
// CHECK-COUNT-2: affine.store
module {
  func.func @inner(%m: memref<2xi32>, %x: i32) {
    affine.for %i = 0 to 2 {
      affine.store %x, %m[%i] : memref<2xi32>
    }
    return
  }
}
