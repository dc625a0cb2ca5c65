// RUN: mlird-opt %s --mlird-hoist-invariants | FileCheck %s
// RUN: mlird-opt %s --pass-pipeline='builtin.module(func.func(mlird-hoist-invariants{explain}))' --verify-diagnostics

func.func private @pure(%x: i32) -> i32 {
  return %x : i32
}

// A nested pass must not read other functions, which other threads may modify.
// CHECK-LABEL: @calls
// CHECK-NEXT: call @pure
// CHECK-NEXT: affine.load
// CHECK-NEXT: affine.for
func.func @calls(%a: memref<i32>, %x: i32) {
  // expected-remark @+1 {{hoist-invariants: %1 must stay: the call to @pure may write %arg0}}
  affine.for %i = 0 to 8 {
    %y = func.call @pure(%x) : (i32) -> i32
    %z = affine.load %a[] : memref<i32>
  }
  return
}
