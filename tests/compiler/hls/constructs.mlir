// Each chunk tests one construct. Its public function runs on random inputs.

func.func @rotating_tensors(%a: tensor<4xi32>, %b: tensor<4xi32>, %n: index, %pick: i1) -> (tensor<4xi32>, i32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %trip_count = arith.addi %n, %c3 : index
  %r:2 = scf.for %i = %c0 to %trip_count step %c1 iter_args(%x = %a, %y = %b) -> (tensor<4xi32>, tensor<4xi32>) {
    %s = arith.addi %x, %y : tensor<4xi32>
    scf.yield %y, %s : tensor<4xi32>, tensor<4xi32>
  }
  %p = scf.if %pick -> tensor<4xi32> {
    scf.yield %r#0 : tensor<4xi32>
  } else {
    scf.yield %a : tensor<4xi32>
  }
  %e = tensor.extract %r#1[%c1] : tensor<4xi32>
  return %p, %e : tensor<4xi32>, i32
}

// -----

func.func @tensors_in_while(%a: tensor<4xi32>, %b: tensor<4xi32>) -> (tensor<4xi32>, tensor<4xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %r:3 = scf.while (%i = %c0, %x = %a, %y = %b) : (index, tensor<4xi32>, tensor<4xi32>) -> (index, tensor<4xi32>, tensor<4xi32>) {
    %more = arith.cmpi slt, %i, %c3 : index
    scf.condition(%more) %i, %x, %y : index, tensor<4xi32>, tensor<4xi32>
  } do {
  ^bb0(%i: index, %x: tensor<4xi32>, %y: tensor<4xi32>):
    %s = arith.subi %x, %y : tensor<4xi32>
    %next = arith.addi %i, %c1 : index
    scf.yield %next, %y, %s : index, tensor<4xi32>, tensor<4xi32>
  }
  return %r#1, %r#2 : tensor<4xi32>, tensor<4xi32>
}

// -----

func.func @slices(%t: tensor<4x4xi16>, %at: index) -> (tensor<4x4xi16>, tensor<4x4xi16>, tensor<2x2xi16>) {
  %c2 = arith.constant 2 : index
  %row = arith.minui %at, %c2 : index
  %tile = tensor.extract_slice %t[%row, 1] [2, 2] [1, 2] : tensor<4x4xi16> to tensor<2x2xi16>
  %twice = func.call @twice(%tile) : (tensor<2x2xi16>) -> tensor<2x2xi16>
  %new = tensor.insert_slice %twice into %t[0, 0] [2, 2] [1, 1] : tensor<2x2xi16> into tensor<4x4xi16>
  return %new, %t, %tile : tensor<4x4xi16>, tensor<4x4xi16>, tensor<2x2xi16>
}
func.func private @twice(%t: tensor<2x2xi16>) -> tensor<2x2xi16> {
  %r = arith.addi %t, %t : tensor<2x2xi16>
  return %r : tensor<2x2xi16>
}

// -----

func.func @views(%m: memref<4x6xi32>, %cell: memref<i32>, %out: memref<3x2x4xi32>) {
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %turned = memref.transpose %m (i, j) -> (j, i) : memref<4x6xi32> to memref<6x4xi32, strided<[1, 6]>>
  %joined = memref.collapse_shape %out [[0, 1], [2]] : memref<3x2x4xi32> into memref<6x4xi32>
  memref.copy %turned, %joined : memref<6x4xi32, strided<[1, 6]>> to memref<6x4xi32>
  %split = memref.expand_shape %m [[0], [1, 2]] output_shape [4, 2, 3] : memref<4x6xi32> into memref<4x2x3xi32>
  %x = memref.load %split[%c3, %c1, %c1] : memref<4x2x3xi32>
  memref.store %x, %cell[] : memref<i32>
  %diagonal = memref.reinterpret_cast %m to offset: [1], sizes: [4], strides: [7] : memref<4x6xi32> to memref<4xi32, strided<[7], offset: 1>>
  memref.store %x, %diagonal[%c3] : memref<4xi32, strided<[7], offset: 1>>
  return
}

// -----

// The callee returns its argument, so the store through the result must reach %m.
func.func @returned_alias(%m: memref<4xi32>, %x: i32) {
  %c1 = arith.constant 1 : index
  %alias = func.call @same(%m) : (memref<4xi32>) -> memref<4xi32>
  memref.store %x, %alias[%c1] : memref<4xi32>
  %unsized = memref.cast %m : memref<4xi32> to memref<?xi32>
  func.call @bump(%unsized) : (memref<?xi32>) -> ()
  return
}
func.func private @same(%m: memref<4xi32>) -> memref<4xi32> {
  return %m : memref<4xi32>
}
func.func private @bump(%m: memref<?xi32>) {
  %x = affine.load %m[1] : memref<?xi32>
  affine.store %x, %m[2] : memref<?xi32>
  return
}

// -----

// Two functions share a global whose name collides with a C library symbol.
memref.global "private" @index : memref<i32> = dense<5>
func.func @shared_global(%x: i32) -> i32 {
  %cell = memref.get_global @index : memref<i32>
  %before = memref.load %cell[] : memref<i32>
  func.call @set(%x) : (i32) -> ()
  %after = memref.load %cell[] : memref<i32>
  %change = arith.subi %after, %before : i32
  return %change : i32
}
func.func private @set(%x: i32) {
  %cell = memref.get_global @index : memref<i32>
  memref.store %x, %cell[] : memref<i32>
  return
}

// -----

func.func @switches(%out: memref<5xi32>, %x: i32) {
  affine.for %i = 0 to 5 {
    %chosen = scf.index_switch %i -> i32
    case 1 {
      scf.yield %x : i32
    }
    case 3 {
      %square = scf.execute_region -> i32 {
        %s = arith.muli %x, %x : i32
        scf.yield %s : i32
      }
      scf.yield %square : i32
    }
    default {
      %n = arith.index_cast %i : index to i32
      scf.yield %n : i32
    }
    affine.store %chosen, %out[%i] : memref<5xi32>
  }
  return
}

// -----

// Two exits, a switch, and a loop with two entries.
func.func @tangled_branches(%m: memref<8xi32>, %x: i32) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  %three = arith.constant 3 : i32
  %big = arith.constant 125 : i32
  %odd = arith.trunci %x : i32 to i1
  cf.cond_br %odd, ^test(%c0, %x : index, i32), ^body(%c1, %three : index, i32)
^test(%i: index, %total: i32):
  %more = arith.cmpi ult, %i, %c8 : index
  cf.cond_br %more, ^body(%i, %total : index, i32), ^exit(%total : i32)
^body(%j: index, %sum: i32):
  %v = memref.load %m[%j] : memref<8xi32>
  %next = arith.addi %j, %c1 : index
  %kind = arith.andi %v, %three : i32
  %added = arith.addi %sum, %v : i32
  %stop = arith.cmpi sgt, %v, %big : i32
  cf.cond_br %stop, ^exit(%v : i32), ^choose
^choose:
  cf.switch %kind : i32, [default: ^test(%next, %added : index, i32), 1: ^test(%next, %sum : index, i32), 2: ^clear]
^clear:
  memref.store %sum, %m[%j] : memref<8xi32>
  cf.br ^test(%next, %three : index, i32)
^exit(%result: i32):
  return %result : i32
}

// -----

func.func @nested_branch_loops(%m: memref<3x4xi32>) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %zero = arith.constant 0 : i32
  cf.br ^rows(%c0, %zero : index, i32)
^rows(%i: index, %total: i32):
  %next_i = arith.addi %i, %c1 : index
  %more_rows = arith.cmpi slt, %i, %c3 : index
  cf.cond_br %more_rows, ^columns(%c0, %total : index, i32), ^exit
^columns(%j: index, %partial: i32):
  %more_columns = arith.cmpi sle, %j, %next_i : index
  cf.cond_br %more_columns, ^add, ^rows(%next_i, %partial : index, i32)
^add:
  %v = memref.load %m[%i, %j] : memref<3x4xi32>
  %sum = arith.addi %partial, %v : i32
  memref.store %sum, %m[%i, %j] : memref<3x4xi32>
  %next_j = arith.addi %j, %c1 : index
  cf.br ^columns(%next_j, %sum : index, i32)
^exit:
  return %total : i32
}

// -----

func.func @negative_bounds(%out: memref<16xi64>, %n: index) -> i32 {
  affine.for %i = max affine_map<()[n] -> (-7, -n - 5)>()[%n] to min affine_map<()[n] -> (n + 4, 7)>()[%n] {
    %x = affine.apply affine_map<(i)[n] -> (i floordiv 3 * 100 + i ceildiv 4 * 10 + (i - n) mod 5)>(%i)[%n]
    %wide = arith.index_cast %x : index to i64
    affine.store %wide, %out[%i + 8] : memref<16xi64>
  }
  %most = affine.parallel (%i, %j) = (0, -2) to (3, 2) reduce ("addi") -> i32 {
    %x = affine.load %out[%i * 4 + %j + 2] : memref<16xi64>
    %narrow = arith.trunci %x : i64 to i32
    affine.yield %narrow : i32
  }
  return %most : i32
}

// -----

// Names that are illegal in C++, or that collide after legalization.
func.func @awkward_names(%int: i32, %int_: i32, %a.b: i32, %a-b: i32, %NAN: f32, %result: i32, %__x: i32, %$: i32) -> i32 {
  %std = arith.maxsi %int, %int_ : i32
  %ap_int = arith.muli %std, %std : i32
  %errno = arith.subi %a.b, %a-b : i32
  %EDOM = arith.muli %errno, %errno : i32
  %awkward_names = func.call @"new();\0A#"(%EDOM, %ap_int) : (i32, i32) -> i32
  %0 = arith.xori %awkward_names, %result : i32
  %sum0 = arith.addi %0, %0 : i32
  %1 = arith.addi %sum0, %__x : i32
  %2 = arith.muli %1, %1 : i32
  %3 = arith.muli %2, %sum0 : i32
  %4 = arith.addi %3, %$ : i32
  return %4 : i32
}
func.func private @"new();\0A#"(%class: i32, %half: i32) -> i32 {
  %r = arith.subi %class, %half : i32
  return %r : i32
}

// -----

// Two buffers are swapped in each iteration, and a flag selects a third.
func.func @ping_pong(%a: memref<6xi32>, %b: memref<6xi32>, %other: memref<6xi32>, %n: index, %pick: i1) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %sweeps = arith.addi %n, %c3 : index
  %last:2 = scf.for %t = %c0 to %sweeps step %c1 iter_args(%from = %a, %to = %b) -> (memref<6xi32>, memref<6xi32>) {
    func.call @smooth(%from, %to) : (memref<6xi32>, memref<6xi32>) -> ()
    scf.yield %to, %from : memref<6xi32>, memref<6xi32>
  }
  %target = arith.select %pick, %other, %last#1 : memref<6xi32>
  memref.copy %last#0, %target : memref<6xi32> to memref<6xi32>
  return
}
func.func private @smooth(%from: memref<6xi32>, %to: memref<6xi32>) {
  affine.for %i = 1 to 5 {
    %left = affine.load %from[%i - 1] : memref<6xi32>
    %right = affine.load %from[%i + 1] : memref<6xi32>
    %sum = arith.addi %left, %right : i32
    affine.store %sum, %to[%i] : memref<6xi32>
  }
  return
}

// -----

// A 16 MB temporary buffer would overflow the stack.
func.func @large_scratch(%x: i64) -> i64 {
  %scratch = memref.alloc() : memref<2048x1024xi64>
  affine.store %x, %scratch[0, 0] : memref<2048x1024xi64>
  %y = affine.load %scratch[0, 0] : memref<2048x1024xi64>
  memref.dealloc %scratch : memref<2048x1024xi64>
  return %y : i64
}

// -----

// A tensor is read after it is updated: directly, through a slice, and in a loop.
func.func @tensor_versions(%x: i32, %y: i32) -> (tensor<4xi32>, tensor<2xi32>, i32, tensor<4xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %empty = tensor.empty() : tensor<4xi32>
  %first = linalg.fill ins(%x : i32) outs(%empty : tensor<4xi32>) -> tensor<4xi32>
  %slice = tensor.extract_slice %first[0] [2] [1] : tensor<4xi32> to tensor<2xi32>
  %second = tensor.insert %y into %first[%c0] : tensor<4xi32>
  %third = tensor.insert %y into %second[%c1] : tensor<4xi32>
  %old = tensor.extract %second[%c1] : tensor<4xi32>
  %other = linalg.fill ins(%y : i32) outs(%empty : tensor<4xi32>) -> tensor<4xi32>
  %sums = scf.for %i = %c0 to %c4 step %c1 iter_args(%t = %other) -> tensor<4xi32> {
    %changed = tensor.insert %old into %third[%i] : tensor<4xi32>
    %sum = arith.addi %t, %changed : tensor<4xi32>
    scf.yield %sum : tensor<4xi32>
  }
  %joined = tensor.concat dim(0) %slice, %slice : (tensor<2xi32>, tensor<2xi32>) -> tensor<4xi32>
  return %sums, %slice, %old, %joined : tensor<4xi32>, tensor<2xi32>, i32, tensor<4xi32>
}

// -----

// A CFG loop with two exits has a loop-carried memref.
func.func @carried_by_branches(%a: memref<4xi32>, %b: memref<4xi32>, %first: i1, %x: i32) -> i32 {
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

func.func @delinearized(%out: memref<2x3x4xi32>) {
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

func.func @returns_a_choice(%a: memref<3xi8>, %b: memref<3xi8>, %first: i1) -> memref<3xi8> {
  %chosen = arith.select %first, %a, %b : memref<3xi8>
  return %chosen : memref<3xi8>
}

// -----

func.func @atomics(%values: memref<6xi32>, %bins: memref<2x3xi32>) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %row = memref.subview %bins[1, 0] [1, 3] [1, 1] : memref<2x3xi32> to memref<3xi32, strided<[1], offset: 3>>
  affine.parallel (%i) = (0) to (6) {
    %v = affine.load %values[%i] : memref<6xi32>
    %sum = memref.atomic_rmw addi %v, %bins[%c0, %c0] : (i32, memref<2x3xi32>) -> i32
    %most = memref.atomic_rmw maxu %v, %bins[%c0, %c1] : (i32, memref<2x3xi32>) -> i32
    %bits = memref.atomic_rmw xori %v, %bins[%c0, %c2] : (i32, memref<2x3xi32>) -> i32
  }
  %before = memref.generic_atomic_rmw %bins[%c1, %c1] : memref<2x3xi32> {
  ^bb0(%old: i32):
    %square = arith.muli %old, %old : i32
    memref.atomic_yield %square : i32
  }
  %last = memref.atomic_rmw assign %before, %row[%c2] : (i32, memref<3xi32, strided<[1], offset: 3>>) -> i32
  return %last : i32
}

// -----

// The size of an allocation is propagated from the caller.
func.func @sized_by_the_caller(%a: memref<2x3xi32>) -> i32 {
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

// -----

func.func @wide_switch(%y: i32) -> i32 {
  %zero = arith.constant 1000 : i32
  %high = arith.constant 7 : i32
  %one = arith.constant 1 : i128
  %c64 = arith.constant 64 : i128
  %wide = arith.extui %y : i32 to i128
  %bit = arith.andi %wide, %one : i128
  %more = arith.addi %bit, %one : i128
  %flag = arith.shli %more, %c64 : i128
  cf.switch %flag : i128, [default: ^end(%y : i32), 0: ^end(%zero : i32), 5: ^end(%high : i32)]
^end(%result: i32):
  return %result : i32
}

// -----

func.func @search_leaves_with_its_buffers(%rows: memref<8x4xi32>, %key: i32) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  cf.br ^head(%c0 : index)
^head(%i: index):
  %goes_on = arith.cmpi slt, %i, %c8 : index
  cf.cond_br %goes_on, ^body, ^none
^body:
  %row = memref.subview %rows[%i, 0] [1, 4] [1, 1] : memref<8x4xi32> to memref<4xi32, strided<[1], offset: ?>>
  %kept = memref.alloca() : memref<i32>
  %first = memref.load %row[%c0] : memref<4xi32, strided<[1], offset: ?>>
  memref.store %first, %kept[] : memref<i32>
  %hit = arith.cmpi sgt, %first, %key : i32
  %next = arith.addi %i, %c1 : index
  cf.cond_br %hit, ^found, ^head(%next : index)
^found:
  %second = memref.load %row[%c1] : memref<4xi32, strided<[1], offset: ?>>
  %again = memref.load %kept[] : memref<i32>
  %sum = arith.addi %second, %again : i32
  return %sum : i32
^none:
  return %key : i32
}

// -----

func.func @sparse_table(%a: tensor<4xi32>) -> tensor<4xi32> {
  %table = arith.constant sparse<[[1], [3]], [5, 6]> : tensor<4xi32>
  %sum = arith.addi %a, %table : tensor<4xi32>
  return %sum : tensor<4xi32>
}
