// RUN: mlird-opt %s --emithls-fold-expression | FileCheck %s

// CHECK-LABEL: @mirrored
// CHECK: %[[LIMIT:.*]] = emithls.variable as const index = -2
// CHECK: emithls.for %[[I:.*]] = -5
// CHECK-NEXT: emithls.arith.cmp lt, %[[I]], %[[LIMIT]]
emithls.func @mirrored(%out: !emithls.stream<i1>) {
  %two = emithls.variable as const index = 2
  emithls.for %i = -5 to 5 step 1 {
    %negated = emithls.arith.neg %i : index
    %holds = emithls.arith.cmp gt, %negated, %two : index
    emithls.stream.write %holds to %out : i1 -> !emithls.stream<i1>
  }
}

// 127 + 1 wraps, so only the equality can be rewritten.
// CHECK-LABEL: @may_wrap
// CHECK: %[[TOP:.*]] = emithls.variable as const i8 = 127
// CHECK: %[[NEXT:.*]] = emithls.arith.add %arg0
// CHECK: emithls.arith.cmp gt, %[[NEXT]],
// CHECK: emithls.arith.cmp eq, %arg0, %[[TOP]]
emithls.func @may_wrap(%x: i8) -> (i1, i1) {
  %one = emithls.variable as const i8 = 1
  %lowest = emithls.variable as const i8 = -128
  %next = emithls.arith.add %x, %one : i8
  %above = emithls.arith.cmp gt, %next, %lowest : i8
  %equal = emithls.arith.cmp eq, %next, %lowest : i8
  emithls.return %above, %equal : i1, i1
}

// CHECK-LABEL: @constants
// CHECK-DAG: %[[TRUE:.*]] = emithls.variable as const i1 = true
// CHECK-DAG: %[[FALSE:.*]] = emithls.variable as const i1 = false
// CHECK: emithls.return %[[TRUE]], %[[FALSE]]
emithls.func @constants() -> (i1, i1) {
  %large = emithls.variable as const ui8 = 200
  %small = emithls.variable as const ui8 = 1
  %nan = emithls.variable as const f32 = 0x7FC00000
  %unsigned = emithls.arith.cmp gt, %large, %small : ui8
  %unordered = emithls.arith.cmp le, %nan, %nan : f32
  emithls.return %unsigned, %unordered : i1, i1
}
