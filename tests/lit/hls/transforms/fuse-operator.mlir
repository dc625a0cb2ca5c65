// RUN: mlird-opt %s --emithls-fuse-operator | FileCheck %s

// CHECK-LABEL: @forms
// CHECK: %[[V:.*]] = emithls.variable as i32
// CHECK-NEXT: emithls.arith.fused mul, %[[V]], %arg0
// CHECK-NEXT: emithls.arith.fused sub, %[[V]], %arg0
// CHECK-NEXT: %[[REVERSED:.*]] = emithls.arith.sub %arg0, %[[V]]
// CHECK-NEXT: emithls.update %[[V]] with %[[REVERSED]]
// CHECK-NEXT: emithls.arith.fused add, %[[V]], %arg0
// CHECK-NEXT: emithls.arith.fused add, %[[V]], %arg0
// CHECK-NEXT: emithls.return
emithls.func @forms(%x: i32) -> i32 {
  %v = emithls.variable as i32 = 3
  %product = emithls.arith.mul %x, %v : i32
  emithls.update %v with %product : i32 <- i32
  %difference = emithls.arith.sub %v, %x : i32
  emithls.update %v with %difference : i32 <- i32
  %reversed = emithls.arith.sub %x, %v : i32
  emithls.update %v with %reversed : i32 <- i32
  %stored = emithls.arith.add %reversed, %x : i32
  emithls.update %v with %stored : i32 <- i32
  %late = emithls.expr : i32 {
    %sum = emithls.arith.add %v, %x : i32
    emithls.yield %sum : i32
  }
  emithls.update %v with %late : i32 <- i32
  emithls.return %v : i32
}

// CHECK-LABEL: @changed_since
// CHECK-NOT: fused
emithls.func @changed_since(%x: i32, %c: i1) -> i32 {
  %v = emithls.variable as i32 = 3
  %sum = emithls.arith.add %v, %x : i32
  emithls.if %c {
    emithls.update %v with %x : i32 <- i32
  }
  emithls.update %v with %sum : i32 <- i32
  emithls.return %v : i32
}

// The sum is computed before the increment.
// CHECK-LABEL: @later_effect
// CHECK: emithls.update
emithls.func @later_effect(%x: i32) -> i32 {
  %v = emithls.variable as i32 = %x
  %old = emithls.expr : i32 {
    %sum = emithls.arith.add %v, %x : i32
    emithls.arith.fused add, %v, %x : i32
    emithls.yield %sum : i32
  }
  emithls.update %v with %old : i32 <- i32
  emithls.return %v : i32
}
