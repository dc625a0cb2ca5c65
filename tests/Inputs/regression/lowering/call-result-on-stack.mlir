// main returns 7
// spirv rejects: needs 16777216 bytes in each invocation
func.func private @layer(%x: i32) -> tensor<2048x2048xi32> {
  %e = tensor.empty() : tensor<2048x2048xi32>
  %t = linalg.fill ins(%x : i32) outs(%e : tensor<2048x2048xi32>) -> tensor<2048x2048xi32>
  return %t : tensor<2048x2048xi32>
}
func.func @main() -> i32 {
  %c0 = arith.constant 0 : index
  %seven = arith.constant 7 : i32
  %t = func.call @layer(%seven) : (i32) -> tensor<2048x2048xi32>
  %r = tensor.extract %t[%c0, %c0] : tensor<2048x2048xi32>
  return %r : i32
}
