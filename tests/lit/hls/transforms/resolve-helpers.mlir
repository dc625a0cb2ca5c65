// RUN: mlird-opt %s --split-input-file --verify-diagnostics --emithls-resolve-helpers | FileCheck %s

// CHECK-LABEL: @one_element_a_trip
// CHECK-NEXT: emithls.for %idx0
// CHECK-NEXT: %[[PRODUCT:.*]] = emithls.variable as i32 = 1
// CHECK-NEXT: emithls.for %idx1
// CHECK-NEXT: emithls.stream.read
// CHECK-NEXT: %[[WIDE:.*]] = emithls.arith.cast
// CHECK-NEXT: emithls.arith.fused mul, %[[PRODUCT]], %[[WIDE]]
// CHECK-NEXT: }
// CHECK-NEXT: emithls.stream.write %[[PRODUCT]] to %arg1[%idx0]
// CHECK-NEXT: }
emithls.func @one_element_a_trip(%in: !emithls.stream<i8>, %out: !emithls.array<4x!emithls.stream<i32>>) {
  emithls.for %channel = 0 to 4 step 1 {
    %products = memref.alloc() {fill_with = 1 : i32} : memref<4xi32>
    emithls.for %k = 0 to 3 step 1 {
      %x = emithls.stream.read %in : !emithls.stream<i8> -> i8
      emithls.helper.accumulate %products at [%channel] mul %x : memref<4xi32> cast i8
    }
    emithls.for %k = 0 to 4 step 1 {
      %product = memref.load %products[%k] : memref<4xi32>
      emithls.stream.write %product to %out[%k] : i32 -> !emithls.array<4x!emithls.stream<i32>>
    }
  }
}

// -----

// CHECK-LABEL: @every_element
// CHECK: %[[START:.*]] = emithls.variable as const i8 = 7
// CHECK: memref.store %[[START]]
// CHECK: memref.load
// CHECK-NEXT: emithls.arith.sub
// CHECK-NEXT: memref.store
emithls.func @every_element(%x: i8) {
  %sums = memref.alloc() {fill_with = 7 : i8} : memref<4xi8>
  emithls.for %i = 0 to 4 step 1 {
    emithls.helper.accumulate %sums at [%i] sub %x : memref<4xi8>
  }
}

// -----

emithls.func @wrong_shape(%token: !emithls.array<2xi8>) {
  emithls.for %row = 0 to 4 step 1 {
    emithls.for %column = 0 to 4 step 1 {
      // expected-error @+1 {{expected the type '!emithls.array<2x2x4xi8>'}}
      %lines = emithls.helper.linebuf %token num_chan [2] num_line 2 keep %column : !emithls.array<2xi8> -> !emithls.array<2x3x4xi8>
    }
  }
}

// -----

emithls.func @no_line_buffer(%lines: !emithls.array<2x4xi8>) {
  emithls.for %i = 0 to 4 step 1 {
    // expected-error @+1 {{needs the result of an emithls.helper.linebuf}}
    %window = emithls.helper.window %lines from [%i, %i] : !emithls.array<2x4xi8> -> !emithls.array<3x3xi8>
  }
}
