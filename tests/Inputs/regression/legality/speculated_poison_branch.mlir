// options: --action hoist-if --at 9
// refused: %sum (scf.for) may branch on poison
func.func @main() -> i32 {
  %bits = arith.constant 40 : i32
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %c7 = arith.constant 7 : i32
  %fits = arith.cmpi ult, %bits, %c7 : i32
  %r = scf.if %fits -> i32 {
    %count = arith.shli %c1, %bits : i32
    %sum = scf.for %i = %c0 to %count step %c1 iter_args(%acc = %c0) -> i32 : i32 {
      %s = arith.addi %acc, %i : i32
      scf.yield %s : i32
    }
    scf.yield %sum : i32
  } else {
    scf.yield %c7 : i32
  }
  return %r : i32
}
