// main returns 10
func.func private @init(%x: i32) -> (tensor<2xi32>, tensor<2xi32>) {
  %t = tensor.splat %x : tensor<2xi32>
  return %t, %t : tensor<2xi32>, tensor<2xi32>
}
func.func @main() -> i32 {
  %c0 = arith.constant 0 : index
  %one = arith.constant 1 : i32
  %nine = arith.constant 9 : i32
  %hidden, %cell = func.call @init(%one) : (i32) -> (tensor<2xi32>, tensor<2xi32>)
  %next = tensor.insert %nine into %hidden[%c0] : tensor<2xi32>
  %sum = arith.addi %next, %cell : tensor<2xi32>
  %r = tensor.extract %sum[%c0] : tensor<2xi32>
  return %r : i32
}
