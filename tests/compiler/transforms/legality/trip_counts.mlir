// Trip counts, the unroll size limit and loop hints.

func.func private @tick()

func.func @budget(%n: index) {
  // unroll-fully: yes
  // inline-loop: the loop runs 128 times
  affine.for %i = 0 to 128 {
    func.call @tick() : () -> ()
  }
  // unroll-fully: trip count 129 exceeds the unroll limit 128
  affine.for %i = 0 to 129 {
    func.call @tick() : () -> ()
  }
  // unroll-fully: yes
  affine.for %i = 0 to 129 {
    func.call @tick() : () -> ()
  } {loop_annotation = #llvm.loop_annotation<unroll = <full = true>>}
  // unroll-by: the loop is marked not to be unrolled
  affine.for %i = 0 to 8 {
    func.call @tick() : () -> ()
  } {loop_annotation = #llvm.loop_annotation<unroll = <disable = true>>}
  // unroll-fully: the trip count is not a constant
  // inline-loop: the loop may run more than once
  affine.for %i = 0 to %n {
    func.call @tick() : () -> ()
  }
  // collapse-loops: the product of the trip counts overflows 64 bits
  affine.for %i = 0 to 4294967296 {
    affine.for %j = 0 to 4294967296 {
      func.call @tick() : () -> ()
    }
  }
  return
}

func.func @narrow(%n: i8) {
  %c0 = arith.constant 0 : i8
  %c100 = arith.constant 100 : i8
  %c127 = arith.constant 127 : i8
  // unroll-fully: the index overflows on its last step
  // peel-last: the index overflows on its last step
  scf.for %i = %c0 to %c127 step %c100 : i8 {
    func.call @tick() : () -> ()
  }
  // unroll-by: 2 steps overflow the type of %i
  scf.for %i = %n to %c100 step %c100 : i8 {
    func.call @tick() : () -> ()
  }
  // peel-first: the loop never runs
  // inline-loop: yes
  scf.for %i = %c100 to %c0 step %c100 : i8 {
    func.call @tick() : () -> ()
  }
  return
}

func.func @unbounded(%n: i32) {
  %c1 = arith.constant 1 : i32
  // unroll-fully: no exit of the loop is known to be taken within 128 iterations
  // unroll-by: yes
  // peel-first: yes
  %r = scf.while (%i = %c1) : (i32) -> i32 {
    %more = arith.cmpi slt, %i, %n : i32
    scf.condition(%more) %i : i32
  } do {
  ^bb0(%i: i32):
    %next = arith.addi %i, %c1 : i32
    scf.yield %next : i32
  }
  return
}

func.func @scheduled() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  acc.loop {
    // unroll-fully: acc.loop schedules the loop as it is
    scf.for %i = %c0 to %c4 step %c1 {
      func.call @tick() : () -> ()
    }
    acc.yield
  } attributes {independent = [#acc.device_type<none>]}
  // collapse-loops: its `mapping` assigns the loop to hardware as it is
  scf.parallel (%i, %j) = (%c0, %c0) to (%c4, %c4) step (%c1, %c1) {
    func.call @tick() : () -> ()
  } {mapping = [#gpu.loop_dim_map<processor = block_x, map = (d0) -> (d0), bound = (d0) -> (d0)>,
                #gpu.loop_dim_map<processor = block_y, map = (d0) -> (d0), bound = (d0) -> (d0)>]}
  return
}
