// main returns 7
// unsupported: hls
// unsupported: spirv
func.func @main() -> i32 {
  %c0 = arith.constant 0 : index
  %t = arith.constant dense<[1, 7]> : tensor<2xi32>
  %shape = arith.constant dense<[1, 1]> : tensor<2xindex>
  %slice = tensor.extract_slice %t[1] [1] [1] : tensor<2xi32> to tensor<1xi32>
  %unranked = tensor.cast %slice : tensor<1xi32> to tensor<*xi32>
  %matrix = tensor.reshape %unranked(%shape) : (tensor<*xi32>, tensor<2xindex>) -> tensor<1x1xi32>
  %r = tensor.extract %matrix[%c0, %c0] : tensor<1x1xi32>
  return %r : i32
}
