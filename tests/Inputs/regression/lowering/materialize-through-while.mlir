// main returns 171
func.func @main() -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %one = arith.constant 1 : i32
  %ten = arith.constant 10 : i32
  %source = arith.constant dense<7> : tensor<1xi32>
  %m = memref.alloca() : memref<6xi32>
  linalg.fill ins(%one : i32) outs(%m : memref<6xi32>)
  %t = bufferization.to_tensor %m restrict writable : memref<6xi32> to tensor<6xi32>
  %loop:2 = scf.while (%i = %c0, %a = %t) : (index, tensor<6xi32>) -> (tensor<6xi32>, index) {
    %continues = arith.cmpi slt, %i, %c1 : index
    scf.condition(%continues) %a, %i : tensor<6xi32>, index
  } do {
  ^bb0(%a: tensor<6xi32>, %i: index):
    %next = arith.addi %i, %c1 : index
    scf.yield %next, %a : index, tensor<6xi32>
  }
  %is_first = arith.cmpi eq, %loop#1, %c0 : index
  %selected = arith.select %is_first, %t, %loop#0 : tensor<6xi32>
  %shape = arith.constant dense<[2, 3]> : tensor<2xindex>
  %matrix = tensor.reshape %selected(%shape) : (tensor<6xi32>, tensor<2xindex>) -> tensor<2x3xi32>
  %element = tensor.extract_slice %matrix[1, 1] [1, 1] [1, 1] : tensor<2x3xi32> to tensor<1xi32>
  %r = bufferization.materialize_in_destination %source in %element : (tensor<1xi32>, tensor<1xi32>) -> tensor<1xi32>
  %digits = affine.for %i = 3 to 6 iter_args(%sum = %one) -> i32 {
    %digit = affine.load %m[%i] : memref<6xi32>
    %shifted = arith.muli %sum, %ten : i32
    %next = arith.addi %shifted, %digit : i32
    affine.yield %next : i32
  }
  %thousand = arith.constant 1000 : i32
  %result = arith.subi %digits, %thousand : i32
  return %result : i32
}
