// Each fixpoint iteration unrolls one more loop of the nest.
// RUN: mlird-opt %s --pass-pipeline='fixpoint{stages="affine-loop-unroll{unroll-factor=-1}, canonicalize"}' 2>&1 | FileCheck %s --check-prefix=DONE
// RUN: mlird-opt %s --fixpoint='stages="affine-loop-unroll{unroll-factor=-1},canonicalize"' 2>&1 | FileCheck %s --check-prefix=DONE
// RUN: mlird-opt %s --pass-pipeline='func.func(fixpoint{stages="fixpoint{stages="cse, canonicalize" max=5}, affine-loop-unroll{unroll-factor=-1}" max=5})' 2>&1 | FileCheck %s --check-prefix=DONE
// RUN: mlird-opt %s --pass-pipeline='fixpoint{stages="affine-loop-unroll{unroll-factor=-1}" max=2}' 2>&1 | FileCheck %s --check-prefix=CAPPED

// DONE-NOT: {{warning|affine.for}}
// DONE-COUNT-8: affine.store

// CAPPED: warning: fixpoint did not converge: 'affine-loop-unroll{unroll-factor=-1}' still changed the IR in iteration 2 of 2
// CAPPED: affine.for
// CAPPED-NOT: affine.for
func.func @fill(%m: memref<2x2x2xi32>, %x: i32) {
  affine.for %i = 0 to 2 {
    affine.for %j = 0 to 2 {
      affine.for %k = 0 to 2 {
        affine.store %x, %m[%i, %j, %k] : memref<2x2x2xi32>
      }
    }
  }
  return
}
