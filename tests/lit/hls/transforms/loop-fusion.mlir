// RUN: mlird-opt %s --emithls-loop-fusion | FileCheck %s

// CHECK-LABEL: @through_a_buffer
// CHECK-NEXT: emithls.for
// CHECK-NEXT: emithls.for
// CHECK-NEXT: %[[X:.*]] = emithls.stream.read %arg0
// CHECK-NEXT: emithls.array.write %[[X]], %arg1
// CHECK-NEXT: }
// CHECK-NEXT: }
// CHECK-NEXT: }
emithls.func @through_a_buffer(%in: !emithls.stream<i8>, %out: !emithls.array<2x3xi8>) {
  %buffer = memref.alloc() : memref<2x3xi8>
  emithls.for %i = 0 to 2 step 1 {
    emithls.for %j = 0 to 3 step 1 {
      %x = emithls.stream.read %in : !emithls.stream<i8> -> i8
      memref.store %x, %buffer[%i, %j] : memref<2x3xi8>
    }
  }
  emithls.for %i = 0 to 2 step 1 {
    emithls.for %j = 0 to 3 step 1 {
      %x = memref.load %buffer[%i, %j] : memref<2x3xi8>
      emithls.array.write %x, %out[%i, %j] : i8 -> !emithls.array<2x3xi8>
    }
  }
  memref.dealloc %buffer : memref<2x3xi8>
}

// CHECK-LABEL: @between_two_streams
// CHECK-NEXT: emithls.for
// CHECK-NEXT: %[[X:.*]] = emithls.stream.read %arg0
// CHECK-NEXT: emithls.stream.write %[[X]] to %arg1
emithls.func @between_two_streams(%in: !emithls.stream<i8>, %out: !emithls.stream<i8>) {
  %buffer = memref.alloc() : memref<4xi8>
  emithls.for %i = 0 to 4 step 1 {
    %x = emithls.stream.read %in : !emithls.stream<i8> -> i8
    memref.store %x, %buffer[%i] : memref<4xi8>
  }
  emithls.for %i = 0 to 4 step 1 {
    %x = memref.load %buffer[%i] : memref<4xi8>
    emithls.stream.write %x to %out : i8 -> !emithls.stream<i8>
  }
}

emithls.func @bump(%p: !emithls.ptr<i8>) {
  %last = emithls.variable as const index = 3
  %one = emithls.variable as const i8 = 1
  emithls.array.ptr_write %one, %p[%last] : i8 -> !emithls.ptr<i8>
}

// Each loop depends on the entire preceding loop: through a stream, a variable, a
// constant index, a pointer and a call.
// CHECK-LABEL: @kept_apart
// CHECK-COUNT-6: emithls.for
emithls.func @kept_apart(%in: !emithls.stream<i8>, %p: !emithls.ptr<i8>) {
  %first = emithls.variable as const index = 0
  %sum = emithls.variable as i8 = 0
  %cell = emithls.variable as !emithls.array<1xi8>
  emithls.for %i = 0 to 4 step 1 {
    %skipped = emithls.stream.read %in : !emithls.stream<i8> -> i8
  }
  emithls.for %i = 0 to 4 step 1 {
    %x = emithls.stream.read %in : !emithls.stream<i8> -> i8
    emithls.arith.fused add, %sum, %x : i8
  }
  emithls.for %i = 0 to 4 step 1 {
    %old = emithls.array.read %cell[%first] : !emithls.array<1xi8> -> i8
    %new = emithls.arith.add %old, %sum : i8
    emithls.array.write %new, %cell[%first] : i8 -> !emithls.array<1xi8>
  }
  emithls.for %i = 0 to 4 step 1 {
    %x = emithls.array.read %cell[%first] : !emithls.array<1xi8> -> i8
    emithls.array.ptr_write %x, %p[%i] : i8 -> !emithls.ptr<i8>
  }
  emithls.for %i = 0 to 4 step 1 {
    %last = emithls.variable as const index = 3
    %x = emithls.array.ptr_read %p[%last] : !emithls.ptr<i8> -> i8
    emithls.array.ptr_write %x, %p[%i] : i8 -> !emithls.ptr<i8>
  }
  emithls.for %i = 0 to 4 step 1 {
    emithls.call @bump(%p) : (!emithls.ptr<i8>) -> ()
  }
}

// The variable is modified after the store, so the load cannot be forwarded.
// CHECK-LABEL: @stored_variable
// CHECK: memref.load
emithls.func @stored_variable(%x: i8) -> i8 {
  %v = emithls.variable as i8 = 1
  %cell = memref.alloc() : memref<i8>
  memref.store %v, %cell[] : memref<i8>
  emithls.update %v with %x : i8 <- i8
  %old = memref.load %cell[] : memref<i8>
  emithls.return %old : i8
}
