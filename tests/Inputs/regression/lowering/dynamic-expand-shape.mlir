// main returns 6
func.func private @pick(%t: tensor<?xi32>, %rows: index, %columns: index) -> i32 {
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %matrix = tensor.expand_shape %t [[0, 1]] output_shape [%rows, %columns] : tensor<?xi32> into tensor<?x?xi32>
  %x = tensor.extract %matrix[%c1, %c2] : tensor<?x?xi32>
  return %x : i32
}
func.func @main() -> i32 {
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %static = arith.constant dense<[1, 2, 3, 4, 5, 6]> : tensor<6xi32>
  %dynamic = tensor.cast %static : tensor<6xi32> to tensor<?xi32>
  %x = func.call @pick(%dynamic, %c2, %c3) : (tensor<?xi32>, index, index) -> i32
  return %x : i32
}
