// Arguments and results of every scalar type
func.func @kernel(%a: i1, %b: i8, %c: i16, %d: f16, %e: bf16, %f: i4, %g: vector<4xf32>, %h: vector<8xi8>) -> (i1, i8, i16, f16, bf16, i4, vector<4xf32>, vector<8xi8>) {
  %x = arith.muli %b, %b : i8
  %y = arith.addf %d, %d : f16
  %z = arith.subi %h, %h : vector<8xi8>
  %w = arith.subi %z, %h : vector<8xi8>
  return %a, %x, %c, %y, %e, %f, %g, %w : i1, i8, i16, f16, bf16, i4, vector<4xf32>, vector<8xi8>
}
// -----
// Calls pass memrefs, return several values, and share a callee
func.func private @square(%x: i8) -> i8 {
  %y = arith.muli %x, %x : i8
  return %y : i8
}
func.func private @swap(%m: memref<?xi8>, %i: index, %v: i8) -> (i8, i8) {
  %old = memref.load %m[%i] : memref<?xi8>
  %new = func.call @square(%v) : (i8) -> i8
  memref.store %new, %m[%i] : memref<?xi8>
  return %old, %new : i8, i8
}
func.func private @fresh(%v: i8) -> memref<2xi8> {
  %m = memref.alloc() : memref<2xi8>
  linalg.fill ins(%v : i8) outs(%m : memref<2xi8>)
  return %m : memref<2xi8>
}
func.func @kernel(%m: memref<7xi8>, %v: i8) -> (i8, memref<2xi8>, memref<2xi8>) {
  %c1 = arith.constant 1 : index
  %c6 = arith.constant 6 : index
  %any = memref.cast %m : memref<7xi8> to memref<?xi8>
  %p:2 = func.call @swap(%any, %c1, %v) : (memref<?xi8>, index, i8) -> (i8, i8)
  %q:2 = func.call @swap(%any, %c6, %p#0) : (memref<?xi8>, index, i8) -> (i8, i8)
  %first = func.call @fresh(%p#1) : (i8) -> memref<2xi8>
  %second = func.call @fresh(%q#1) : (i8) -> memref<2xi8>
  return %q#0, %first, %second : i8, memref<2xi8>, memref<2xi8>
}
// -----
// Branches with two exits and a switch
func.func @kernel(%m: memref<8xi32>) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  %zero = arith.constant 0 : i32
  %limit = arith.constant 200 : i32
  cf.br ^head(%c0, %zero : index, i32)
^head(%i: index, %sum: i32):
  %more = arith.cmpi slt, %i, %c8 : index
  cf.cond_br %more, ^body, ^done(%sum : i32)
^body:
  %v = memref.load %m[%i] : memref<8xi32>
  %square = arith.muli %v, %v : i32
  %next = arith.addi %i, %c1 : index
  %total = arith.addi %sum, %square : i32
  cf.switch %v : i32, [default: ^check, 3: ^head(%next, %sum : index, i32), -4: ^head(%next, %v : index, i32)]
^check:
  memref.store %total, %m[%i] : memref<8xi32>
  %over = arith.cmpi sgt, %total, %limit : i32
  cf.cond_br %over, ^early, ^head(%next, %total : index, i32)
^early:
  return %v : i32
^done(%result: i32):
  return %result : i32
}
// -----
// Parallel loops, a switch and a region
func.func @kernel(%m: memref<4x3xi32>) -> (i32, i32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %seven = arith.constant 7 : i32
  %sum = scf.parallel (%i, %j) = (%c1, %c0) to (%c3, %c3) step (%c1, %c1) init (%seven) -> i32 {
    %v = memref.load %m[%i, %j] : memref<4x3xi32>
    %w = scf.index_switch %j -> i32
    case 1 { scf.yield %seven : i32 }
    default { scf.yield %v : i32 }
    scf.reduce(%w : i32) {
    ^bb0(%a: i32, %b: i32):
      %s = arith.addi %a, %b : i32
      scf.reduce.return %s : i32
    }
  }
  %top = affine.parallel (%i, %j) = (0, 0) to (4, 3) reduce ("addi") -> i32 {
    %v = affine.load %m[(%i - 7) mod 4, (%j - 2) floordiv 2 + 1] : memref<4x3xi32>
    affine.yield %v : i32
  }
  %r = scf.execute_region -> i32 {
    %p = math.ipowi %top, %seven : i32
    scf.yield %p : i32
  }
  return %sum, %r : i32, i32
}
// -----
// A while loop with a branch before its condition, and a nested loop
func.func @kernel(%start: i16) -> (i16, i1) {
  %one = arith.constant 1 : i16
  %three = arith.constant 3 : i16
  %limit = arith.constant 900 : i16
  %true = arith.constant true
  %r:2 = scf.while (%x = %start, %flag = %true) : (i16, i1) -> (i16, i1) {
    %y = scf.if %flag -> i16 {
      %p = math.absi %x : i16
      scf.yield %p : i16
    } else {
      %p = scf.for %i = %one to %three step %one iter_args(%a = %x) -> i16 : i16 {
        %b = arith.muli %a, %three : i16
        scf.yield %b : i16
      }
      scf.yield %p : i16
    }
    %go = arith.cmpi slt, %y, %limit : i16
    scf.condition(%go) %y, %flag : i16, i1
  } do {
  ^bb0(%y: i16, %flag: i1):
    %other = arith.addi %flag, %true : i1
    %next = arith.addi %y, %one : i16
    scf.yield %next, %other : i16, i1
  }
  return %r#0, %r#1 : i16, i1
}
// -----
// An induction variable whose increment overflows 32 bits
func.func @kernel(%seed: i32) -> i32 {
  %from = arith.constant 2000000000 : index
  %to = arith.constant 2147483647 : index
  %step = arith.constant 100000000 : index
  %r = scf.for %i = %from to %to step %step iter_args(%a = %seed) -> i32 {
    %b = arith.addi %a, %a : i32
    scf.yield %b : i32
  }
  return %r : i32
}
// -----
// A wide index, only on full
func.func @kernel(%x: index) -> (index, i1) {
  %big = arith.constant 100000 : index
  %huge = arith.constant 4000000000 : index
  %p = arith.muli %big, %big : index
  %q = arith.divsi %p, %big : index
  %less = arith.cmpi slt, %x, %huge : index
  return %q, %less : index, i1
}
// -----
// Matrix multiply in affine loops
func.func @kernel(%a: memref<4x5xf32>, %b: memref<5x3xf32>, %c: memref<4x3xf32>) {
  affine.for %i = 0 to 4 {
    affine.for %j = 0 to 3 {
      affine.for %k = 0 to 5 {
        %x = affine.load %a[%i, %k] : memref<4x5xf32>
        %y = affine.load %b[%k, %j] : memref<5x3xf32>
        %z = affine.load %c[%i, %j] : memref<4x3xf32>
        %p = arith.mulf %x, %y : f32
        %s = arith.addf %z, %p : f32
        affine.store %s, %c[%i, %j] : memref<4x3xf32>
      }
    }
  }
  return
}
// -----
// Tensors, with a scalar result between them
func.func @kernel(%a: tensor<3x4xf32>, %b: tensor<4x2xf32>, %n: tensor<6xi8>) -> (tensor<3x2xf32>, f32, tensor<2x3xi32>) {
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %bias = arith.constant dense<[[1.0, 2.0], [3.0, 4.0], [5.0, 6.0]]> : tensor<3x2xf32>
  %p = linalg.matmul ins(%a, %b : tensor<3x4xf32>, tensor<4x2xf32>) outs(%bias : tensor<3x2xf32>) -> tensor<3x2xf32>
  %q = scf.for %i = %c1 to %c4 step %c1 iter_args(%t = %p) -> tensor<3x2xf32> {
    %row = tensor.extract_slice %t[0, 0] [1, 2] [1, 1] : tensor<3x2xf32> to tensor<2xf32>
    %twice = arith.addf %row, %row : tensor<2xf32>
    %u = tensor.insert_slice %twice into %t[1, 0] [1, 2] [1, 1] : tensor<2xf32> into tensor<3x2xf32>
    %v = arith.subf %u, %t : tensor<3x2xf32>
    scf.yield %v : tensor<3x2xf32>
  }
  %e = tensor.extract %p[%c1, %c1] : tensor<3x2xf32>
  %wide = arith.extui %n : tensor<6xi8> to tensor<6xi32>
  %rows = tensor.expand_shape %wide [[0, 1]] output_shape [2, 3] : tensor<6xi32> into tensor<2x3xi32>
  return %q, %e, %rows : tensor<3x2xf32>, f32, tensor<2x3xi32>
}

// -----

// A while loop whose condition region starts with a loop
func.func @kernel(%m: memref<4xi32>) -> i32 {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %c3 = arith.constant 3 : i32
  %last:2 = scf.while (%n = %c0) : (i32) -> (i32, i32) {
    %sum = affine.for %i = 0 to 4 iter_args(%partial = %n) -> i32 {
      %v = affine.load %m[%i] : memref<4xi32>
      %next = arith.addi %partial, %v : i32
      affine.store %next, %m[%i] : memref<4xi32>
      affine.yield %next : i32
    }
    %more = arith.cmpi slt, %n, %c3 : i32
    scf.condition(%more) %n, %sum : i32, i32
  } do {
  ^bb0(%n: i32, %sum: i32):
    %next = arith.addi %n, %c1 : i32
    scf.yield %next : i32
  }
  return %last#1 : i32
}

// -----

// Index delinearization
func.func @kernel(%out: memref<2x3x4xi32>) {
  %three = arith.constant 3 : index
  affine.for %n = 0 to 24 {
    %i, %j, %k = affine.delinearize_index %n into (2, %three, 4) : index, index, index
    %back = affine.apply affine_map<(n) -> (30 - n * 2)>(%n)
    %v = arith.index_cast %back : index to i32
    memref.store %v, %out[%i, %j, %k] : memref<2x3x4xi32>
  }
  return
}

// -----

// Bitcasts between f16 and bf16
func.func @kernel(%a: i16, %b: i16) -> (i16, i16) {
  %half = arith.bitcast %a : i16 to f16
  %asBrain = arith.bitcast %half : f16 to bf16
  %first = arith.bitcast %asBrain : bf16 to i16
  %brain = arith.bitcast %b : i16 to bf16
  %asHalf = arith.bitcast %brain : bf16 to f16
  %second = arith.bitcast %asHalf : f16 to i16
  return %first, %second : i16, i16
}
