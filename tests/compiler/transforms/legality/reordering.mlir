// Legality of interchange, tiling and fusion.

func.func @arguments(%a: memref<8x8xf32>, %b: memref<8x8xf32>) {
  // interchange-loops: %a and %b may be the same buffer; if they never overlap, apply mark-noalias to @arguments
  // tile-loops: %a and %b may be the same buffer; if they never overlap, apply mark-noalias to @arguments
  // collapse-loops: yes
  affine.for %i = 0 to 8 {
    affine.for %j = 0 to 8 {
      %x = affine.load %a[%i, %j] : memref<8x8xf32>
      affine.store %x, %b[%i, %j] : memref<8x8xf32>
    }
  }
  return
}

func.func @diagonal(%a: memref<8x8xf32>) {
  // interchange-loops: an element of %a may be used again at a later %i and an earlier %j
  affine.for %i = 1 to 8 {
    affine.for %j = 0 to 7 {
      %x = affine.load %a[%i - 1, %j + 1] : memref<8x8xf32>
      affine.store %x, %a[%i, %j] : memref<8x8xf32>
    }
  }
  return
}

func.func @overlapping_rows(%a: memref<8x8xf32, strided<[1, 1]>>) {
  // interchange-loops: the layout of %a may map several subscripts to one element
  affine.for %i = 0 to 8 {
    affine.for %j = 0 to 8 {
      %x = affine.load %a[%i, %j] : memref<8x8xf32, strided<[1, 1]>>
      affine.store %x, %a[%i, %j] : memref<8x8xf32, strided<[1, 1]>>
    }
  }
  return
}

func.func @flat(%a: memref<?xf32>, %n: index, %m: index, %x: f32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  // interchange-loops: yes
  affine.for %i = 0 to 8 {
    affine.for %j = 0 to 8 {
      affine.store %x, %a[%i * 8 + %j] : memref<?xf32>
    }
  }
  // interchange-loops: an element of %a may be used again at a later %i and an earlier %j
  affine.for %i = 0 to 8 {
    affine.for %j = 0 to 10 {
      affine.store %x, %a[%i * 8 + %j] : memref<?xf32>
    }
  }
  // interchange-loops: yes
  scf.for %i = %c0 to %n step %c1 {
    %row = arith.muli %i, %m : index
    scf.for %j = %c0 to %m step %c1 {
      %at = arith.addi %row, %j : index
      memref.store %x, %a[%at] : memref<?xf32>
    }
  }
  // interchange-loops: an element of %a may be used again at a later %i and an earlier %j
  scf.for %i = %c0 to %n step %c1 {
    %row = arith.muli %i, %m : index
    scf.for %j = %c0 to %n step %c1 {
      %at = arith.addi %row, %j : index
      memref.store %x, %a[%at] : memref<?xf32>
    }
  }
  return
}

func.func @sums(%a: memref<8x8xf32>, %zero: f32) {
  // interchange-loops: %acc depends on the order of the iterations
  %r = affine.for %i = 0 to 8 iter_args(%row = %zero) -> f32 {
    %s = affine.for %j = 0 to 8 iter_args(%acc = %row) -> f32 {
      %x = affine.load %a[%i, %j] : memref<8x8xf32>
      %sum = arith.addf %acc, %x : f32
      affine.yield %sum : f32
    }
    affine.yield %s : f32
  }
  // interchange-loops: yes
  %fast = affine.for %i = 0 to 8 iter_args(%row = %zero) -> f32 {
    %s = affine.for %j = 0 to 8 iter_args(%acc = %row) -> f32 {
      %x = affine.load %a[%i, %j] : memref<8x8xf32>
      %sum = arith.addf %acc, %x fastmath<reassoc> : f32
      affine.yield %sum : f32
    }
    affine.yield %s : f32
  }
  return
}

func.func @neighbours(%a: memref<9xf32>, %n: index, %x: f32) {
  // fuse-loops: an element of %a may be used by the second loop before the first is done with it
  affine.for %i = 0 to 8 {
    affine.store %x, %a[%i] : memref<9xf32>
  }
  // fuse-loops: yes
  affine.for %j = 0 to 8 {
    affine.store %x, %a[%j + 1] : memref<9xf32>
  }
  // fuse-loops: the next loop may have another range than %k
  affine.for %k = 1 to 9 {
    affine.store %x, %a[%k] : memref<9xf32>
  }
  affine.for %l = 1 to %n {
    affine.store %x, %a[%l] : memref<9xf32>
  }
  return
}

emithls.func @streams(%s: !emithls.stream<i8>, %x: i8) {
  // interchange-loops: %s may be used again at a later %i and an earlier %j
  // fuse-loops: the loops differ in their emithls.pragma.pipeline
  emithls.for %i = 0 to 4 step 1 {
    emithls.for %j = 0 to 4 step 1 {
      emithls.stream.write %x to %s : i8 -> !emithls.stream<i8>
    }
  }
  // unroll-fully: no loop would be left for its pipeline pragma
  // collapse-loops: the loop over %i is pipelined as a whole
  emithls.for %i = 0 to 4 step 1 {
    emithls.pragma.pipeline II=1
    emithls.for %j = 0 to 4 step 1 {
      emithls.stream.write %x to %s : i8 -> !emithls.stream<i8>
    }
  }
}

func.func @name_in_between(%a: memref<8xf32>, %x: f32) {
  // fuse-loops: yes
  affine.for %i = 0 to 8 {
    %y = arith.addf %x, %x : f32
    affine.store %y, %a[%i] : memref<8xf32>
  }
  %y = arith.mulf %x, %x : f32
  affine.for %i = 0 to 8 {
    affine.store %y, %a[%i] : memref<8xf32>
  }
  return
}

func.func @lowered_from_linalg(%a: memref<?xf32>, %x: f32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = memref.dim %a, %c0 : memref<?xf32>
  %b = memref.alloc(%n) : memref<?xf32>
  // fuse-loops: yes
  scf.for %i = %c0 to %n step %c1 {
    memref.store %x, %a[%i] : memref<?xf32>
  }
  %first = arith.constant 0 : index
  %m = memref.dim %a, %first : memref<?xf32>
  // fuse-loops: yes
  scf.for %i = %first to %m step %c1 {
    memref.store %x, %b[%i] : memref<?xf32>
  }
  %k = memref.dim %b, %c0 : memref<?xf32>
  scf.for %i = %c0 to %k step %c1 {
    memref.store %x, %b[%i] : memref<?xf32>
  }
  return
}

!tile = memref<4x4xf32, strided<[16, 1], offset: ?>>
func.func @tiles(%a: memref<16x16xf32>, %x: f32, %v: vector<4xf32>) {
  // interchange-loops: yes
  affine.for %i = 0 to 12 step 4 {
    affine.for %j = 0 to 12 step 4 {
      %tile = memref.subview %a[%i, %j] [4, 4] [1, 1] : memref<16x16xf32> to !tile
      linalg.fill ins(%x : f32) outs(%tile : !tile)
    }
  }
  // interchange-loops: an element of %tile may be used again at a later %i and an earlier %j
  affine.for %i = 0 to 12 step 3 {
    affine.for %j = 0 to 12 step 3 {
      %tile = memref.subview %a[%i, %j] [4, 4] [1, 1] : memref<16x16xf32> to !tile
      linalg.fill ins(%x : f32) outs(%tile : !tile)
    }
  }
  // interchange-loops: yes
  affine.for %i = 0 to 12 step 4 {
    affine.for %j = 0 to 12 {
      vector.transfer_write %v, %a[%i, %j] {permutation_map = affine_map<(d0, d1) -> (d0)>} : vector<4xf32>, memref<16x16xf32>
    }
  }
  // interchange-loops: an element of %a may be used again at a later %i and an earlier %j
  affine.for %i = 0 to 12 {
    affine.for %j = 0 to 12 {
      vector.transfer_write %v, %a[%i, %j] {permutation_map = affine_map<(d0, d1) -> (d0)>} : vector<4xf32>, memref<16x16xf32>
      vector.transfer_write %v, %a[%i, %j] : vector<4xf32>, memref<16x16xf32>
    }
  }
  return
}

func.func @hashed(%a: memref<index>) {
  %c0 = arith.constant 0 : index
  %golden = arith.constant 0x61C8864680B583EB : index
  // The product wraps, so the branch is taken.
  // interchange-loops: an element of %a may be used again at a later %i and an earlier %j
  affine.for %i = 0 to 8 {
    affine.for %j = 0 to 8 {
      %key = arith.addi %i, %j : index
      %hash = arith.muli %key, %golden : index
      %odd = arith.cmpi slt, %hash, %c0 : index
      scf.if %odd {
        affine.store %j, %a[] : memref<index>
      }
    }
  }
  return
}

emithls.func @totals(%a: !emithls.array<8xi32>, %x: i32) {
  %sum = emithls.variable as i32 = 0
  %c0 = emithls.variable as const index = 0
  // interchange-loops: yes
  emithls.for %i = 0 to 4 step 1 {
    emithls.for %j = 0 to 4 step 1 {
      emithls.arith.fused add, %sum, %x : i32
      %old = emithls.array.read %a[%c0] : !emithls.array<8xi32> -> i32
      %new = emithls.arith.add %old, %x : i32
      emithls.array.write %new, %a[%c0] : i32 -> !emithls.array<8xi32>
    }
  }
  // interchange-loops: %sum may be used again at a later %i and an earlier %j
  emithls.for %i = 0 to 4 step 1 {
    emithls.for %j = 0 to 4 step 1 {
      emithls.arith.fused add, %sum, %x : i32
      emithls.arith.fused mul, %sum, %x : i32
    }
  }
  // interchange-loops: %sum may be used again at a later %i and an earlier %j
  emithls.for %i = 0 to 4 step 1 {
    emithls.for %j = 0 to 4 step 1 {
      emithls.arith.fused add, %sum, %x : i32
      emithls.arith.fused add, %sum, %sum : i32
    }
  }
}

emithls.func @first(%p: !emithls.ptr<i32>, %i: index) {
  %x = emithls.array.ptr_read %p[%i] : !emithls.ptr<i32> -> i32
}

emithls.func @decays(%a: !emithls.array<8xi32>, %i: index) {
  // inline-call: @first takes an array as a pointer
  emithls.call @first(%a, %i) : (!emithls.array<8xi32>, index) -> ()
}

func.func @unrolled(%a: memref<?x?xf32>, %n: index, %x: f32) {
  // interchange-loops: yes
  affine.for %i = 0 to %n step 2 {
    affine.for %j = 0 to %n {
      %y = affine.load %a[%i, %j + 1] : memref<?x?xf32>
      affine.store %y, %a[%i + 1, %j] : memref<?x?xf32>
      affine.store %x, %a[%i, %j] : memref<?x?xf32>
    }
  }
  return
}

func.func @doubling_is_no_sum(%a: memref<4xi32>, %term: i32) {
  // fuse-loops: an element of %a may be used by the second loop before the first is done with it
  affine.for %i = 0 to 4 {
    %x = affine.load %a[0] : memref<4xi32>
    %y = affine.load %a[0] : memref<4xi32>
    %twice = arith.addi %x, %y : i32
    affine.store %twice, %a[0] : memref<4xi32>
  }
  affine.for %j = 0 to 4 {
    %x = affine.load %a[0] : memref<4xi32>
    %sum = arith.addi %x, %term : i32
    affine.store %sum, %a[0] : memref<4xi32>
  }
  return
}
