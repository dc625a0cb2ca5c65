// Upstream passes must respect the memory effects of emithls ops.
// RUN: mlird-opt %s --cse --loop-invariant-code-motion --canonicalize | FileCheck %s

// CHECK-LABEL: @reads_of_a_stream_stay
// CHECK-COUNT-3: emithls.stream.read
emithls.func @reads_of_a_stream_stay(%s: !emithls.stream<i8>) -> (i8, i8) {
  %a = emithls.stream.read %s : !emithls.stream<i8> -> i8
  %b = emithls.stream.read %s : !emithls.stream<i8> -> i8
  %dropped = emithls.stream.read %s : !emithls.stream<i8> -> i8
  emithls.return %a, %b : i8, i8
}

// CHECK-LABEL: @a_use_reads_the_variable
// CHECK: arith.add
// CHECK-NEXT: emithls.update
// CHECK-NEXT: emithls.for
// CHECK-NEXT: arith.add
emithls.func @a_use_reads_the_variable(%x: i8) -> (i8, i8) {
  %v = emithls.variable as i8 = 1
  %before = emithls.arith.add %v, %x : i8
  emithls.update %v with %x : i8 <- i8
  emithls.for %i = 0 to 4 step 1 {
    %after = emithls.arith.add %v, %x : i8
    emithls.update %v with %after : i8 <- i8
  }
  emithls.return %before, %v : i8, i8
}

// CHECK-LABEL: @a_use_evaluates_the_expr
// CHECK: emithls.expr
// CHECK-NOT: emithls.expr
// CHECK: arith.mul
// CHECK-NEXT: emithls.update
// CHECK-NEXT: arith.mul
emithls.func @a_use_evaluates_the_expr(%x: i8) -> (i8, i8) {
  %v = emithls.variable as i8 = 1
  %e = emithls.expr : i8 {
    %sum = emithls.arith.add %v, %x : i8
    emithls.yield %sum : i8
  }
  %dead = emithls.expr : i8 {
    emithls.yield %v : i8
  }
  %before = emithls.arith.mul %e, %x : i8
  emithls.update %v with %x : i8 <- i8
  %after = emithls.arith.mul %e, %x : i8
  emithls.return %before, %after : i8, i8
}

// CHECK-LABEL: @equal_branches_both_run
// CHECK-COUNT-2: emithls.stream.write
emithls.func @equal_branches_both_run(%s: !emithls.stream<i8>, %x: i8) {
  %go = emithls.variable as i1 = true
  emithls.if %go {
    emithls.stream.write %x to %s : i8 -> !emithls.stream<i8>
  }
  emithls.if %go {
    emithls.stream.write %x to %s : i8 -> !emithls.stream<i8>
  }
}

// CHECK-LABEL: @pure_ops_merge_and_move
// CHECK-NEXT: %[[SUM:.*]] = emithls.arith.add
// CHECK-NEXT: emithls.for
// CHECK-NEXT: emithls.arith.div %[[SUM]], %[[SUM]]
// CHECK-NOT: emithls.for
emithls.func @pure_ops_merge_and_move(%s: !emithls.stream<i8>, %x: i8) {
  emithls.for %i = 0 to 4 step 1 {
    %a = emithls.arith.add %x, %x : i8
    %b = emithls.arith.add %x, %x : i8
    %q = emithls.arith.div %a, %b : i8
    emithls.stream.write %q to %s : i8 -> !emithls.stream<i8>
  }
  emithls.for %i = 0 to 4 step 1 {
    %dead = emithls.arith.mul %x, %x : i8
  }
}
