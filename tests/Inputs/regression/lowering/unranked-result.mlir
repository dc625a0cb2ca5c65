// main returns 294
// unsupported: hls
// unsupported: spirv
func.func @identity(%t: tensor<*xi32>) -> tensor<*xi32> {
  return %t : tensor<*xi32>
}
func.func @main() -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %nine = arith.constant 9 : i32
  %ten = arith.constant 10 : i32
  %t = arith.constant dense<[[1, 2, 7], [3, 4, 8]]> : tensor<2x3xi32>
  %slice = tensor.extract_slice %t[0, 1] [2, 2] [1, 1] : tensor<2x3xi32> to tensor<2x2xi32>
  %unranked = tensor.cast %slice : tensor<2x2xi32> to tensor<*xi32>
  %result = func.call @identity(%unranked) : (tensor<*xi32>) -> tensor<*xi32>
  %ranked = tensor.cast %result : tensor<*xi32> to tensor<2x2xi32>
  %updated = tensor.insert %nine into %ranked[%c0, %c0] : tensor<2x2xi32>
  %a = tensor.extract %t[%c0, %c1] : tensor<2x3xi32>
  %b = tensor.extract %updated[%c0, %c0] : tensor<2x2xi32>
  %c = tensor.extract %updated[%c1, %c0] : tensor<2x2xi32>
  %a10 = arith.muli %a, %ten : i32
  %ab = arith.addi %a10, %b : i32
  %ab10 = arith.muli %ab, %ten : i32
  %abc = arith.addi %ab10, %c : i32
  return %abc : i32
}
