// main returns 7
func.func @is_greater(%a: index, %b: index) -> i32 {
  %seven = arith.constant 7 : i32
  %one = arith.constant 1 : i32
  %r = affine.if affine_set<()[s0, s1] : (s0 - s1 - 1 >= 0)>()[%a, %b] -> i32 {
    affine.yield %one : i32
  } else {
    affine.yield %seven : i32
  }
  return %r : i32
}
func.func @main() -> i32 {
  %a = arith.constant 5 : index
  %b = arith.constant 9223372036854775807 : index
  %r = call @is_greater(%a, %b) : (index, index) -> i32
  return %r : i32
}
