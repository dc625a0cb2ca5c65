// main returns 10
func.func @main() -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %one = arith.constant 1 : i32
  %nine = arith.constant 9 : i32
  %true = arith.constant true
  %false = arith.constant false
  %e = tensor.empty() : tensor<2xi32>
  %t = linalg.fill ins(%one : i32) outs(%e : tensor<2xi32>) -> tensor<2xi32>
  %k = arith.constant dense<5> : tensor<2xi32>
  %u = tensor.insert %nine into %t[%c0] : tensor<2xi32>
  cf.br ^next
^next:
  %a = tensor.extract %t[%c0] : tensor<2xi32>
  %b = tensor.extract %u[%c0] : tensor<2xi32>
  %s = arith.addi %a, %b : i32
  return %s : i32
}
