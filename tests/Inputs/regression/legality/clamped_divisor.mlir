// options: --action if-to-select
// order: %q = arith.divsi < %r = arith.select %c, %q, %a
func.func @k(%c: i1, %a: i32, %b: i32) -> i32 {
  %one = arith.constant 1 : i32
  %d = arith.maxsi %b, %one : i32
  %r = scf.if %c -> i32 {
    %q = arith.divsi %a, %d : i32
    scf.yield %q : i32
  } else {
    scf.yield %a : i32
  }
  return %r : i32
}
