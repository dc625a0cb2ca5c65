// Views of views
func.func @kernel(%m: memref<6x8xi16>, %out: memref<3x2xi16>, %flat: memref<8xi16>) {
  %c1 = arith.constant 1 : index
  %part = memref.subview %m[%c1, 2] [2, 3] [2, 2] : memref<6x8xi16> to memref<2x3xi16, strided<[16, 2], offset: ?>>
  %turned = memref.transpose %part (i, j) -> (j, i) : memref<2x3xi16, strided<[16, 2], offset: ?>> to memref<3x2xi16, strided<[2, 16], offset: ?>>
  memref.copy %turned, %out : memref<3x2xi16, strided<[2, 16], offset: ?>> to memref<3x2xi16>
  %line = memref.collapse_shape %m [[0, 1]] : memref<6x8xi16> into memref<48xi16>
  %cube = memref.expand_shape %line [[0, 1, 2]] output_shape [2, 8, 3] : memref<48xi16> into memref<2x8x3xi16>
  %column = memref.subview %cube[1, 0, 2] [1, 8, 1] [1, 1, 1] : memref<2x8x3xi16> to memref<8xi16, strided<[3], offset: 26>>
  memref.copy %column, %flat : memref<8xi16, strided<[3], offset: 26>> to memref<8xi16>
  %base, %offset, %sizes:2, %strides:2 = memref.extract_strided_metadata %part : memref<2x3xi16, strided<[16, 2], offset: ?>> -> memref<i16>, index, index, index, index, index
  %again = memref.reinterpret_cast %base to offset: [%offset], sizes: [2], strides: [%strides#0] : memref<i16> to memref<2xi16, strided<[?], offset: ?>>
  %size = arith.index_cast %sizes#1 : index to i16
  memref.store %size, %again[%c1] : memref<2xi16, strided<[?], offset: ?>>
  return
}
// -----
// Buffers that a loop swaps and a select chooses
func.func @kernel(%a: memref<4xf32>, %b: memref<4xf32>, %pick: i1) -> f32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %scratch = memref.alloca() : memref<4xf32>
  %r:2 = scf.for %t = %c0 to %c3 step %c1 iter_args(%from = %a, %to = %scratch) -> (memref<4xf32>, memref<4xf32>) {
    affine.for %i = 0 to 4 {
      %x = affine.load %from[%i] : memref<4xf32>
      %y = affine.load %from[3 - %i] : memref<4xf32>
      %d = arith.addf %x, %x : f32
      %s = arith.subf %d, %y : f32
      affine.store %s, %to[%i] : memref<4xf32>
    }
    scf.yield %to, %from : memref<4xf32>, memref<4xf32>
  }
  %chosen = arith.select %pick, %b, %r#1 : memref<4xf32>
  %v = memref.load %r#0[%c1] : memref<4xf32>
  memref.store %v, %chosen[%c3] : memref<4xf32>
  return %v : f32
}
// -----
// Globals of narrow types
memref.global "private" constant @table : memref<2x2xi8> = dense<[[-1, 2], [-128, 127]]>
memref.global "private" constant @halves : memref<2xf16> = dense<[0.1, -65504.0]>
memref.global "private" constant @flags : memref<3xi1> = dense<[true, false, true]>
memref.global "private" constant @places : memref<2xindex> = dense<[1, -1]>
memref.global "private" @counts : memref<100xi32> = dense<5>
memref.global "private" @cell : memref<i32> = uninitialized
func.func private @bump() -> i32 {
  %c9 = arith.constant 99 : index
  %counts = memref.get_global @counts : memref<100xi32>
  %old = memref.load %counts[%c9] : memref<100xi32>
  %new = arith.muli %old, %old : i32
  memref.store %new, %counts[%c9] : memref<100xi32>
  return %new : i32
}
func.func @kernel(%x: i32) -> (memref<2x2xi8>, memref<2xf16>, memref<3xi1>, i32, memref<i32>) {
  %c1 = arith.constant 1 : index
  %table = memref.get_global @table : memref<2x2xi8>
  %halves = memref.get_global @halves : memref<2xf16>
  %flags = memref.get_global @flags : memref<3xi1>
  %places = memref.get_global @places : memref<2xindex>
  %cell = memref.get_global @cell : memref<i32>
  %first = func.call @bump() : () -> i32
  %second = func.call @bump() : () -> i32
  memref.store %second, %cell[] : memref<i32>
  %place = memref.load %places[%c1] : memref<2xindex>
  %number = arith.index_cast %place : index to i32
  return %table, %halves, %flags, %number, %cell : memref<2x2xi8>, memref<2xf16>, memref<3xi1>, i32, memref<i32>
}
// -----
// The size of a buffer
func.func @kernel(%m: memref<?x3xf32>, %copy: memref<?x3xf32>, %v: memref<?xi32>) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0 : i32
  memref.copy %m, %copy : memref<?x3xf32> to memref<?x3xf32>
  %n = memref.dim %v, %c0 : memref<?xi32>
  %sum = scf.for %i = %c0 to %n step %c1 iter_args(%s = %zero) -> i32 {
    %x = memref.load %v[%i] : memref<?xi32>
    %t = arith.addi %s, %x : i32
    scf.yield %t : i32
  }
  return %sum : i32
}
// -----
// Atomics of one invocation, and memory inside a loop
func.func @kernel(%f: memref<2xf32>, %b: memref<4xi8>) -> (i8, i8) {
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %x = arith.constant 2.5 : f32
  %k = arith.constant -3 : i8
  affine.for %i = 0 to 2 {
    %own = memref.alloc(%c2) : memref<?xf32>
    memref.store %x, %own[%i] : memref<?xf32>
    %y = memref.load %own[%i] : memref<?xf32>
    %ignored = memref.atomic_rmw addf %y, %f[%i] : (f32, memref<2xf32>) -> f32
    memref.dealloc %own : memref<?xf32>
  }
  %old = memref.generic_atomic_rmw %b[%c1] : memref<4xi8> {
  ^bb0(%current: i8):
    %scaled = arith.muli %current, %k : i8
    memref.atomic_yield %scaled : i8
  }
  %byte = memref.atomic_rmw maxu %k, %b[%c2] : (i8, memref<4xi8>) -> i8
  return %old, %byte : i8, i8
}
// -----
// Memrefs of vectors
func.func @kernel(%m: memref<3xvector<4xi16>>, %wide: memref<2xvector<8xf32>>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %a = memref.load %m[%c1] : memref<3xvector<4xi16>>
  %b = arith.muli %a, %a : vector<4xi16>
  memref.store %b, %m[%c0] : memref<3xvector<4xi16>>
  %c = memref.load %wide[%c0] : memref<2xvector<8xf32>>
  %d = arith.negf %c : vector<8xf32>
  vector.store %d, %wide[%c1] : memref<2xvector<8xf32>>, vector<8xf32>
  return
}
// -----
// Weights in a resource, and a reshape
func.func @kernel(%x: tensor<2x2xi16>) -> tensor<4xi16> {
  %weights = arith.constant dense_resource<weights> : tensor<2x2xi16>
  %shape = arith.constant dense<4> : tensor<1xi32>
  %product = arith.muli %x, %weights : tensor<2x2xi16>
  %flat = tensor.reshape %product(%shape) : (tensor<2x2xi16>, tensor<1xi32>) -> tensor<4xi16>
  return %flat : tensor<4xi16>
}
{-# dialect_resources: {builtin: {weights: "0x020000000100FEFF03000004"}} #-}

// -----

// A CFG loop with two exits and a loop-carried memref
func.func @kernel(%a: memref<4xi32>, %b: memref<4xi32>, %first: i1, %x: i32) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  cf.cond_br %first, ^scan(%a, %c0 : memref<4xi32>, index), ^scan(%b, %c1 : memref<4xi32>, index)
^scan(%m: memref<4xi32>, %i: index):
  %v = memref.load %m[%i] : memref<4xi32>
  %found = arith.cmpi eq, %v, %x : i32
  cf.cond_br %found, ^exit(%v : i32), ^next
^next:
  memref.store %x, %m[%i] : memref<4xi32>
  %j = arith.addi %i, %c1 : index
  %more = arith.cmpi ult, %j, %c4 : index
  cf.cond_br %more, ^scan(%m, %j : memref<4xi32>, index), ^exit(%x : i32)
^exit(%r: i32):
  return %r : i32
}

// -----

// An allocation size that is propagated from the caller
func.func @kernel(%a: memref<2x3xi32>) -> i32 {
  %any = memref.cast %a : memref<2x3xi32> to memref<?x?xi32>
  %last = func.call @through_scratch(%any) : (memref<?x?xi32>) -> i32
  return %last : i32
}
func.func private @through_scratch(%m: memref<?x?xi32>) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %rows = memref.dim %m, %c0 : memref<?x?xi32>
  %columns = memref.dim %m, %c1 : memref<?x?xi32>
  %count = arith.muli %rows, %columns : index
  %scratch = memref.alloca(%count) : memref<?xi32>
  %end = arith.subi %count, %c1 : index
  %x = memref.load %m[%c1, %c1] : memref<?x?xi32>
  memref.store %x, %scratch[%end] : memref<?xi32>
  %y = memref.load %scratch[%end] : memref<?xi32>
  return %y : i32
}
