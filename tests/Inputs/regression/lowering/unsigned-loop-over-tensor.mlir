// main returns 9
func.func @main() -> i32 {
  %c0 = arith.constant 0 : index
  %lower = arith.constant 120 : i8
  %upper = arith.constant 129 : i8
  %step = arith.constant 1 : i8
  %zeros = arith.constant dense<0> : tensor<2xi32>
  %ones = arith.constant dense<1> : tensor<2xi32>
  %counts = scf.for unsigned %i = %lower to %upper step %step iter_args(%t = %zeros) -> tensor<2xi32> : i8 {
    %next = arith.addi %t, %ones : tensor<2xi32>
    scf.yield %next : tensor<2xi32>
  }
  %x = tensor.extract %counts[%c0] : tensor<2xi32>
  return %x : i32
}
