// main returns 10
func.func @main() -> i32 {
  %c0 = arith.constant 0 : index
  %one = arith.constant 1 : i32
  %nine = arith.constant 9 : i32
  %false = arith.constant false
  %e = tensor.empty() : tensor<2xi32>
  %t = linalg.fill ins(%one : i32) outs(%e : tensor<2xi32>) -> tensor<2xi32>
  %r = scf.while () : () -> tensor<2xi32> {
    scf.condition(%false) %t : tensor<2xi32>
  } do {
  ^bb0(%x: tensor<2xi32>):
    scf.yield
  }
  %u = tensor.insert %nine into %t[%c0] : tensor<2xi32>
  %a = tensor.extract %r[%c0] : tensor<2xi32>
  %b = tensor.extract %u[%c0] : tensor<2xi32>
  %s = arith.addi %a, %b : i32
  return %s : i32
}
