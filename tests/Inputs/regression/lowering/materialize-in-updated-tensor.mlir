// main returns 7
func.func @main() -> i32 {
  %one = arith.constant 1 : i32
  %source = arith.constant dense<[7, 8]> : tensor<2xi32>
  %m = memref.alloca() : memref<2xi32>
  %t = bufferization.to_tensor %m restrict writable : memref<2xi32> to tensor<2xi32>
  %filled = linalg.fill ins(%one : i32) outs(%t : tensor<2xi32>) -> tensor<2xi32>
  %cast = tensor.cast %filled : tensor<2xi32> to tensor<2xi32>
  %u = bufferization.materialize_in_destination %source in %cast : (tensor<2xi32>, tensor<2xi32>) -> tensor<2xi32>
  %r = affine.load %m[0] : memref<2xi32>
  return %r : i32
}
