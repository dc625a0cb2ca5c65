// Loop bounds that may be poison.

func.func @shifted_bound(%condition: i1, %bits: i32) -> i32 {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  // hoist-if: %sum (scf.for) may branch on poison where the condition keeps it from running
  %result = scf.if %condition -> i32 {
    %count = arith.shli %c1, %bits : i32
    %sum = scf.for %i = %c0 to %count step %c1 iter_args(%partial = %c0) -> i32 : i32 {
      %next = arith.addi %partial, %i : i32
      scf.yield %next : i32
    }
    scf.yield %sum : i32
  } else {
    scf.yield %c0 : i32
  }
  return %result : i32
}

func.func @constant_shift_amount() {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %c4 = arith.constant 4 : i32
  %c40 = arith.constant 40 : i32
  %poison = arith.shli %c1, %c40 : i32
  %c16 = arith.shli %c1, %c4 : i32
  // interchange-loops: the loop over %i never runs
  scf.for %i = %c0 to %c0 step %c1 : i32 {
    scf.for %j = %c0 to %poison step %c1 : i32 {
    }
  }
  // interchange-loops: yes
  scf.for %i = %c0 to %c0 step %c1 : i32 {
    scf.for %j = %c0 to %c16 step %c1 : i32 {
    }
  }
  return
}
