// main returns 3
func.func @main() -> i32 {
  %c0 = arith.constant 0 : index
  %three = arith.constant 3 : i32
  %empty = bufferization.alloc_tensor() {memory_space = 1 : i64} : tensor<2xi32>
  %filled = linalg.fill ins(%three : i32) outs(%empty : tensor<2xi32>) -> tensor<2xi32>
  %x = tensor.extract %filled[%c0] : tensor<2xi32>
  return %x : i32
}
