// RUN: mlird-opt %s --pass-pipeline='if-available{stage=canonicalize{max-iterations=3 top-down=true}}' 2>&1 | FileCheck %s --check-prefix=RUNS
// RUN: mlird-opt %s --pass-pipeline='if-available{stage=toy-fuse}' 2>&1 | FileCheck %s --check-prefix=ELIDED
// RUN: mlird-opt %s --if-available=stage=toy-fuse 2>&1 | FileCheck %s --check-prefix=ELIDED

// RUNS-NOT: {{remark|arith.constant}}
// RUNS: return
// ELIDED: remark: the pass 'toy-fuse' is not available, so it was elided
// ELIDED: arith.constant
func.func @unused() {
  %one = arith.constant 1 : i32
  return
}
