// RUN: mlird-opt %s --mlird-unroll-fully --mlird-unroll-fully | FileCheck %s

func.func private @tick()
func.func private @again() -> i1

// The condition region executes once more than the body.
// CHECK-LABEL: @simple
// CHECK-NOT:     scf.
// CHECK-COUNT-4: call @again
// CHECK-NOT:     {{scf.|call @again}}
// CHECK:         return
func.func @simple() {
  %c1 = arith.constant 1 : i32
  %c3 = arith.constant 3 : i32
  %c20 = arith.constant 20 : i32
  %r = scf.while (%i = %c1) : (i32) -> i32 {
    %ignored = func.call @again() : () -> i1
    %more = arith.cmpi slt, %i, %c20 : i32
    scf.condition(%more) %i : i32
  } do {
  ^bb0(%i: i32):
    %next = arith.muli %i, %c3 : i32
    scf.yield %next : i32
  }
  return
}

// CHECK-LABEL: @only_a_bound
// CHECK-COUNT-3: scf.if
// CHECK-NOT:     {{scf.if|scf.while}}
// CHECK:         return
func.func @only_a_bound(%n: i32) {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %c3 = arith.constant 3 : i32
  %limit = arith.minsi %n, %c3 : i32
  %r = scf.while (%i = %c0) : (i32) -> i32 {
    %more = arith.cmpi slt, %i, %limit : i32
    scf.condition(%more) %i : i32
  } do {
  ^bb0(%i: i32):
    func.call @tick() : () -> ()
    %next = arith.addi %i, %c1 : i32
    scf.yield %next : i32
  }
  return
}

// CHECK-LABEL: @wrapper
// CHECK:      scf.if %arg0 {
// CHECK-NEXT:   call @tick
// CHECK-NEXT: }
// CHECK-NEXT: return
func.func @wrapper(%first: i1) {
  %false = arith.constant false
  scf.while (%go = %first) : (i1) -> () {
    scf.condition(%go)
  } do {
    func.call @tick() : () -> ()
    scf.yield %false : i1
  }
  return
}

// The second run of the pass does not modify the marked loop.
// CHECK-LABEL: @partial
// CHECK-COUNT-2: scf.if
// CHECK-NOT:     scf.if
// CHECK:         scf.while
// CHECK:         attributes {mlird.unrolled}
func.func @partial(%a: memref<2xi32>, %n: index, %x: i32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %r = scf.while (%i = %c0) : (index) -> index {
    %more = arith.cmpi slt, %i, %n : index
    scf.condition(%more) %i : index
  } do {
  ^bb0(%i: index):
    memref.store %x, %a[%i] : memref<2xi32>
    %next = arith.addi %i, %c1 : index
    scf.yield %next : index
  }
  return
}
