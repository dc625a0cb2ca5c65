// A load or a division is hoisted only if the first iteration is guaranteed to execute it.

func.func @may_not_run(%a: memref<?xi32>, %n: index, %p: i32, %q: i32) {
  // hoist-invariants: %x must stay: the loop may not run, and then it may read out of bounds
  affine.for %i = 0 to %n {
    %x = affine.load %a[0] : memref<?xi32>
  }
  // hoist-invariants: %x must stay: the loop may not run, and it may trap
  affine.for %i = 0 to %n {
    %x = arith.remsi %p, %q : i32
  }
  affine.for %i = 0 to %n {
    // hoist-invariants: yes
    affine.for %j = 0 to %n {
      %x = affine.load %a[0] : memref<?xi32>
    }
  }
  return
}

func.func @guarded(%a: memref<?xi32>, %n: index, %p: i32, %q: i32, %ok: i1) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %runs = arith.cmpi sgt, %n, %c0 : index
  scf.if %runs {
    // hoist-invariants: yes
    scf.for %i = %c0 to %n step %c1 {
      %x = arith.divsi %p, %q : i32
    }
    // hoist-invariants: %x must stay: cf.assert may stop the program first, and it may trap
    scf.for %i = %c0 to %n step %c1 {
      cf.assert %ok, "no divisor"
      %x = arith.divsi %p, %q : i32
    }
    // hoist-invariants: %x must stay: a branch guards it, and it may trap
    scf.for %i = %c0 to %n step %c1 {
      scf.if %ok {
        %x = arith.floordivsi %p, %q : i32
        memref.store %x, %a[%i] : memref<?xi32>
      }
    }
  }
  return
}

func.func @elements(%a: memref<8xi32>) {
  // hoist-invariants: yes
  affine.for %i = 1 to 8 {
    %x = affine.load %a[0] : memref<8xi32>
    affine.store %x, %a[%i] : memref<8xi32>
  }
  // hoist-invariants: %x must stay: an element of %a that it reads may be written in the loop
  affine.for %i = 1 to 8 {
    %x = affine.load %a[7] : memref<8xi32>
    affine.store %x, %a[%i] : memref<8xi32>
  }
  return
}

emithls.func @variable(%step: i8) {
  %total = emithls.variable as i8 = 0
  // hoist-invariants: %next must stay: %total may be written in the loop
  emithls.for %i = 0 to 8 step 1 {
    %next = emithls.arith.add %total, %step : i8
    emithls.update %total with %next : i8 <- i8
  }
}

emithls.func @twice(%x: i8) -> i8 {
  %sum = emithls.arith.add %x, %x : i8
  emithls.return %sum : i8
}

emithls.func @passed_variable() {
  %total = emithls.variable as i8 = 1
  // hoist-invariants: %next must stay: %total may be written in the loop
  emithls.for %i = 0 to 8 step 1 {
    %next = emithls.call @twice(%total) : (i8) -> i8
    emithls.update %total with %next : i8 <- i8
  }
  // hoist-invariants: %next must stay: %total may be written in the loop
  emithls.for %i = 0 to 8 step 1 {
    %next = arith.addi %total, %total : i8
    emithls.update %total with %next : i8 <- i8
  }
}

func.func @guarded_bound(%n: index, %x: i32) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %valid = arith.cmpi sge, %n, %c0 : index
  // hoist-if: %power (scf.for) may not end where the condition keeps it from running
  %r = scf.if %valid -> i32 {
    %power = scf.for unsigned %i = %c0 to %n step %c1 iter_args(%p = %x) -> i32 {
      %next = arith.muli %p, %x : i32
      scf.yield %next : i32
    }
    scf.yield %power : i32
  } else {
    scf.yield %x : i32
  }
  return %r : i32
}

func.func @in_a_case(%m: memref<4xi32>, %mode: index, %x: i32) {
  // hoist-invariants: yes
  affine.for %i = 0 to 4 {
    scf.index_switch %mode
    default {
      %square = arith.muli %x, %x : i32
      affine.store %square, %m[%i] : memref<4xi32>
    }
  }
  return
}

func.func @in_a_grid(%m: memref<4x4xi32>, %x: i32) {
  affine.parallel (%i) = (0) to (4) {
    // extract-function: yes
    affine.for %j = 0 to 4 {
      affine.store %x, %m[%i, %j] : memref<4x4xi32>
    }
  }
  return
}

func.func @guarded_by_sizes(%a: tensor<?xi32>, %b: tensor<?xi32>, %m: memref<?xi32>, %c: i1) {
  // hoist-if: %sum (arith.addi) may trap where the condition keeps it from running
  %0 = scf.if %c -> tensor<?xi32> {
    %sum = arith.addi %a, %b : tensor<?xi32>
    scf.yield %sum : tensor<?xi32>
  } else {
    scf.yield %a : tensor<?xi32>
  }
  // hoist-if: yes
  %1 = scf.if %c -> tensor<?xi32> {
    %twice = arith.addi %a, %a : tensor<?xi32>
    scf.yield %twice : tensor<?xi32>
  } else {
    scf.yield %a : tensor<?xi32>
  }
  // hoist-if: %aligned (memref.assume_alignment) may trap where the condition keeps it from running
  %2 = scf.if %c -> memref<?xi32> {
    %aligned = memref.assume_alignment %m, 64 : memref<?xi32>
    scf.yield %aligned : memref<?xi32>
  } else {
    scf.yield %m : memref<?xi32>
  }
  return
}

func.func @among_threads(%out: memref<64xi32>, %t: index, %x: i32, %c: i1) {
  %tile = memref.alloc() : memref<64xi32, #gpu.address_space<workgroup>>
  %neighbours = memref.load %tile[%t] : memref<64xi32, #gpu.address_space<workgroup>>
  gpu.barrier
  // sink: %neighbours (memref.load) must stay before a write: gpu.barrier may write %tile
  scf.if %c {
    memref.store %neighbours, %out[%t] : memref<64xi32>
  }
  // hoist-if: gpu.shuffle may have side effects
  %0 = scf.if %c -> i32 {
    %other, %valid = gpu.shuffle xor %x, %x, %x : i32
    scf.yield %other : i32
  } else {
    scf.yield %x : i32
  }
  return
}

emithls.func @overwrites(%a: !emithls.array<2xi32>, %i: index, %x: i32) {
  emithls.array.write %x, %a[%i] : i32 -> !emithls.array<2xi32>
}

emithls.func @passes_a_constant(%i: index, %x: i32) {
  %table = emithls.variable as const !emithls.array<2xi32> = dense<[1, 2]>
  // inline-call: @overwrites writes an array that is constant here
  emithls.call @overwrites(%table, %i, %x) : (!emithls.array<2xi32>, index, i32) -> ()
}
