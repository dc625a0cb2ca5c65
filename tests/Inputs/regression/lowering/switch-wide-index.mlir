// main returns 20
func.func private @pick(%k: index) -> i32 {
  %r = scf.index_switch %k -> i32
  case 1 { %a = arith.constant 10 : i32
    scf.yield %a : i32 }
  default { %b = arith.constant 20 : i32
    scf.yield %b : i32 }
  return %r : i32
}
func.func @main() -> i32 {
  %k = arith.constant 4294967297 : index
  %r = func.call @pick(%k) : (index) -> i32
  return %r : i32
}
