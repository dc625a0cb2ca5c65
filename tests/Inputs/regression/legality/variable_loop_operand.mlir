// options: --action unroll-fully --at 9
// refused: an operand of scf.for is a variable or an expression
func.func @main() -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %one = arith.constant 1 : i32
  %count = emithls.variable as i32 = 5
  %r = scf.for %i = %c0 to %c2 step %c1 iter_args(%acc = %count) -> i32 {
    emithls.arith.fused add, %count, %one : i32
    %s = arith.addi %acc, %acc : i32
    scf.yield %s : i32
  }
  return %r : i32
}
