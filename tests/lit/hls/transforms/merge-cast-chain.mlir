// RUN: mlird-opt %s --emithls-merge-cast-chain | FileCheck %s

// CHECK-LABEL: @widening
// CHECK-NEXT: %[[WIDE:.*]] = emithls.arith.cast %arg0 : ui8 to i64
// CHECK-NEXT: emithls.return %[[WIDE]], %arg0
emithls.func @widening(%x: ui8) -> (i64, ui8) {
  %a = emithls.arith.cast %x : ui8 to i16
  %b = emithls.arith.cast %a : i16 to i32
  %c = emithls.arith.cast %b : i32 to i64
  %back = emithls.arith.cast %b : i32 to ui8
  emithls.return %c, %back : i64, ui8
}

// CHECK-LABEL: @needed
// CHECK-NEXT: i32 to i8
// CHECK-NEXT: i8 to i32
// CHECK-NEXT: i32 to ui32
// CHECK-NEXT: ui32 to i64
// CHECK-NEXT: i32 to f32
// CHECK-NEXT: f32 to f64
emithls.func @needed(%x: i32) -> (i32, i64, f64) {
  %cut = emithls.arith.cast %x : i32 to i8
  %a = emithls.arith.cast %cut : i8 to i32
  %unsigned = emithls.arith.cast %x : i32 to ui32
  %b = emithls.arith.cast %unsigned : ui32 to i64
  %rounded = emithls.arith.cast %x : i32 to f32
  %c = emithls.arith.cast %rounded : f32 to f64
  emithls.return %a, %b, %c : i32, i64, f64
}

// CHECK-LABEL: @emptied_loop
// CHECK-NEXT: emithls.return
emithls.func @emptied_loop(%x: i32) -> i32 {
  emithls.for %i = 0 to 4 step 1 {
    %same = emithls.arith.cast %x : i32 to i32
  }
  emithls.return %x : i32
}
