// main returns 192
func.func @main() -> i32 {
  %c0 = arith.constant 0 : index
  %one = arith.constant 1 : i32
  %two = arith.constant 2 : i32
  %nine = arith.constant 9 : i32
  %ten = arith.constant 10 : i32
  %buffer = memref.alloca() : memref<2xi32>
  linalg.fill ins(%one : i32) outs(%buffer : memref<2xi32>)
  %tensor = bufferization.to_tensor %buffer restrict : memref<2xi32> to tensor<2xi32>
  memref.store %nine, %buffer[%c0] : memref<2xi32>
  %updated = tensor.insert %two into %tensor[%c0] : tensor<2xi32>
  %exported = bufferization.to_buffer %updated read_only : tensor<2xi32> to memref<2xi32>
  %overwritten = tensor.insert %ten into %updated[%c0] : tensor<2xi32>
  %factor = tensor.extract %overwritten[%c0] : tensor<2xi32>
  %a = tensor.extract %tensor[%c0] : tensor<2xi32>
  %b = memref.load %buffer[%c0] : memref<2xi32>
  %c = memref.load %exported[%c0] : memref<2xi32>
  %0 = arith.muli %a, %factor : i32
  %1 = arith.addi %0, %b : i32
  %2 = arith.muli %1, %factor : i32
  %3 = arith.addi %2, %c : i32
  return %3 : i32
}
