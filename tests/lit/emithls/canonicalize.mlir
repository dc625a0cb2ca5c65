// RUN: mlird-opt %s --canonicalize | FileCheck %s

// CHECK: module
// CHECK-NEXT: include "a.h"
// CHECK-NEXT: include "b.h"
// CHECK-NEXT: @tick
emithls.include "b.h"
emithls.func @tick() {}
emithls.include "a.h"
emithls.include "b.h"

// CHECK-LABEL: @constants
// CHECK-NEXT: %const_int8_0 = emithls.variable as const i8 = 3
// CHECK-NEXT: emithls.variable as const i8 = %arg1
// CHECK-NEXT: emithls.variable as const i8 = %arg2
// CHECK-NEXT: emithls.for
// CHECK-NEXT: emithls.arith.add %const_int8_0, %const_int8_0
emithls.func @constants(%s: !emithls.stream<i8>, %x: i8, %y: i8) -> (i8, i8) {
  %unused = emithls.variable as i8 = 0
  %a = emithls.variable as const i8 = 3
  %cx = emithls.variable as const i8 = %x
  %cy = emithls.variable as const i8 = %y
  emithls.for %i = 0 to 4 step 1 {
    %b = emithls.variable as const i8 = 3
    %sum = emithls.arith.add %a, %b : i8
    emithls.stream.write %sum to %s : i8 -> !emithls.stream<i8>
  }
  emithls.return %cx, %cy : i8, i8
}

// CHECK-LABEL: @nested_expr
// CHECK-NEXT: emithls.pragma.inline
// CHECK-NEXT: emithls.expr
// CHECK-NEXT: emithls.arith.add
emithls.func @nested_expr(%x: i8) -> i8 {
  %unused = emithls.expr : i8 {
    %square = emithls.arith.mul %x, %x : i8
    emithls.yield %square : i8
  }
  %outer = emithls.expr : i8 {
    %inner = emithls.expr : i8 {
      %sum = emithls.arith.add %x, %x : i8
      emithls.yield %sum : i8
    }
    emithls.yield %inner : i8
  }
  emithls.pragma.inline
  emithls.return %outer : i8
}

// CHECK-LABEL: @trivial_loop_hands_on_its_pipeline
// CHECK-NEXT: %const_index_0 = emithls.variable as const index = 2
// CHECK-NEXT: emithls.for %idx0 = 0 to 4 step 1
// CHECK-NEXT: emithls.pragma.pipeline II=3
// CHECK-NEXT: emithls.call
// CHECK-NEXT: emithls.array.write %arg1, %arg0[%const_index_0]
emithls.func @trivial_loop_hands_on_its_pipeline(%a: !emithls.array<4xi8>, %x: i8) {
  emithls.for %i = 0 to 4 step 1 {
    emithls.call @tick() : () -> ()
    emithls.for %j = 2 to 5 step 3 {
      emithls.pragma.pipeline II=3
      emithls.pragma.unroll
      emithls.array.write %x, %a[%j] : i8 -> !emithls.array<4xi8>
    }
  }
}

// CHECK-LABEL: @pipelined_trivial_loops_that_stay
// CHECK-COUNT-2: 0 to 1 step 1
emithls.func @pipelined_trivial_loops_that_stay() {
  emithls.for %i = 0 to 1 step 1 {
    emithls.pragma.pipeline II=1
    emithls.call @tick() : () -> ()
  }
  emithls.for %i = 0 to 4 step 1 {
    emithls.for %j = 0 to 1 step 1 {
      emithls.pragma.pipeline II=1
      emithls.call @tick() : () -> ()
    }
    emithls.for %j = 0 to 2 step 1 {
      emithls.call @tick() : () -> ()
    }
  }
}

// CHECK-LABEL: @collapse
// CHECK-NEXT: emithls.for %idx0 = 0 to 12 step 1
// CHECK-NEXT: emithls.pragma.unroll factor=4
// CHECK: emithls.for %idx0 = 0 to 4294967296 step 1
// CHECK-NEXT: emithls.for %idx1 = 0 to 4294967296 step 1
emithls.func @collapse() {
  emithls.for %i = -1 to 6 step 3 {
    emithls.for %j = 0 to 4 step 1 {
      emithls.pragma.unroll
      emithls.call @tick() : () -> ()
    }
  }
  emithls.for %i = 0 to 4294967296 step 1 {
    emithls.for %j = 0 to 4294967296 step 1 {
      emithls.call @tick() : () -> ()
    }
  }
}

// CHECK-LABEL: @emptied_loops_go
// CHECK-NEXT: emithls.for
// CHECK-NEXT: emithls.pragma.pipeline II=1
// CHECK-NEXT: }
emithls.func @emptied_loops_go() {
  emithls.for %i = 0 to 4 step 1 {
    emithls.pragma.pipeline II=1
    emithls.pragma.pipeline II=2
    emithls.for %j = 0 to 4 step 1 {
      emithls.pragma.pipeline II=3
    }
  }
}
