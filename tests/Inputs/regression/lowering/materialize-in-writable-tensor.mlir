// main returns 79
func.func @main() -> i32 {
  %one = arith.constant 1 : i32
  %ten = arith.constant 10 : i32
  %whole = arith.constant dense<[[7, 8], [5, 6]]> : tensor<2x2xi32>
  %row = arith.constant dense<[9, 4]> : tensor<2xi32>
  %m = memref.alloca() : memref<2x2xi32>
  linalg.fill ins(%one : i32) outs(%m : memref<2x2xi32>)
  %t = bufferization.to_tensor %m restrict writable : memref<2x2xi32> to tensor<2x2xi32>
  %slice = tensor.extract_slice %t[1, 0] [1, 2] [1, 1] : tensor<2x2xi32> to tensor<2xi32>
  %u = bufferization.materialize_in_destination %whole in %t : (tensor<2x2xi32>, tensor<2x2xi32>) -> tensor<2x2xi32>
  %v = bufferization.materialize_in_destination %row in %slice : (tensor<2xi32>, tensor<2xi32>) -> tensor<2xi32>
  %a = affine.load %m[0, 0] : memref<2x2xi32>
  %b = affine.load %m[1, 0] : memref<2x2xi32>
  %a10 = arith.muli %a, %ten : i32
  %r = arith.addi %a10, %b : i32
  return %r : i32
}
