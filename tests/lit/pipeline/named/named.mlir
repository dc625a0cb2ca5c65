// RUN: mlird-opt %s --pass-pipeline=settle | FileCheck %s
// RUN: mlird-opt %s --settle | FileCheck %s
// RUN: mlird-opt %s --fixpoint=stages=flatten | FileCheck %s
// RUN: mlird-opt %s --pass-pipeline='flatten,if-available{stage=flatten}' | FileCheck %s
// RUN: not mlird-opt %s --pass-pipeline=ping 2>&1 | FileCheck %s --check-prefix=CYCLE
// RUN: not mlird-opt %s --pass-pipeline=setle 2>&1 | FileCheck %s --check-prefix=TYPO

// CHECK-NOT: affine.for
// CHECK-COUNT-4: affine.store
// CYCLE: mlird.json:7: warning: the named pipelines form a cycle
// CYCLE: error: the named pipelines form a cycle: ping -> pong -> ping
// TYPO: error: unknown pass 'setle'; did you mean 'settle'?
func.func @fill(%m: memref<2x2xi32>, %x: i32) {
  affine.for %i = 0 to 2 {
    affine.for %j = 0 to 2 {
      affine.store %x, %m[%i, %j] : memref<2x2xi32>
    }
  }
  return
}
