// options: --action hoist-if --at 8
// refused: %a (scf.for) may not end
func.func @pairs(%n: i32) -> i32 {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %c64 = arith.constant 64 : i32
  %small = arith.cmpi slt, %n, %c64 : i32
  %r = scf.if %small -> i32 {
    %a = scf.for %i = %c0 to %n step %c1 iter_args(%x = %c0) -> i32 : i32 {
      %b = scf.for %j = %c0 to %n step %c1 iter_args(%y = %x) -> i32 : i32 {
        %p = arith.xori %i, %j : i32
        %s = arith.addi %y, %p : i32
        scf.yield %s : i32
      }
      scf.yield %b : i32
    }
    scf.yield %a : i32
  } else {
    scf.yield %c1 : i32
  }
  return %r : i32
}
func.func @main() -> i32 {
  %n = arith.constant 1000000000 : i32
  %r = func.call @pairs(%n) : (i32) -> i32
  return %r : i32
}
