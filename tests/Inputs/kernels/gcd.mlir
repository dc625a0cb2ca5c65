// Euclid's algorithm in branches, with two results.
func.func @gcd(%a: i32, %b: i32) -> (i32, i32) {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  cf.br ^test(%a, %b, %zero : i32, i32, i32)
^test(%x: i32, %y: i32, %steps: i32):
  %done = arith.cmpi eq, %y, %zero : i32
  cf.cond_br %done, ^exit, ^step
^step:
  %rest = arith.remui %x, %y : i32
  %more = arith.addi %steps, %one : i32
  cf.br ^test(%y, %rest, %more : i32, i32, i32)
^exit:
  return %x, %steps : i32, i32
}
