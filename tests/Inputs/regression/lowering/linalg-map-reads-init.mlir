// main returns 33
func.func @accumulate(%input: tensor<4xi32>, %init: tensor<4xi32>) -> tensor<4xi32> {
  %r = linalg.map ins(%input : tensor<4xi32>) outs(%init : tensor<4xi32>)
    (%x: i32, %old: i32) {
      %sum = arith.addi %x, %old : i32
      linalg.yield %sum : i32
    }
  return %r : tensor<4xi32>
}
func.func @main() -> i32 {
  %c2 = arith.constant 2 : index
  %input = arith.constant dense<[1, 2, 3, 4]> : tensor<4xi32>
  %init = arith.constant dense<[10, 20, 30, 40]> : tensor<4xi32>
  %r = call @accumulate(%input, %init) : (tensor<4xi32>, tensor<4xi32>) -> tensor<4xi32>
  %x = tensor.extract %r[%c2] : tensor<4xi32>
  return %x : i32
}
