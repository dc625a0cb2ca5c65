// main returns 10
func.func @main() -> i32 {
  %c0 = arith.constant 0 : index
  %one = arith.constant 1 : i32
  %nine = arith.constant 9 : i32
  %e = tensor.empty() : tensor<2xi32>
  %t = linalg.fill ins(%one : i32) outs(%e : tensor<2xi32>) -> tensor<2xi32>
  %k = arith.constant dense<5> : tensor<2xi32>
  %r = scf.index_switch %c0 -> tensor<2xi32>
  case 0 { scf.yield %t : tensor<2xi32> }
  default { scf.yield %k : tensor<2xi32> }
  %u = tensor.insert %nine into %t[%c0] : tensor<2xi32>
  %a = tensor.extract %r[%c0] : tensor<2xi32>
  %b = tensor.extract %u[%c0] : tensor<2xi32>
  %s = arith.addi %a, %b : i32
  return %s : i32
}
