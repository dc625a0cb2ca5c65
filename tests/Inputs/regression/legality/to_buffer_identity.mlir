// options: --action hoist-invariants --at 10
// refused: %m must stay: it may be a distinct buffer in each iteration
func.func @main() -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %z = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %t = tensor.from_elements %one, %one : tensor<2xi32>
  %r = scf.for %i = %c0 to %c4 step %c1 iter_args(%acc = %z) -> i32 {
    %m = bufferization.to_buffer %t : tensor<2xi32> to memref<2xi32>
    %x = memref.load %m[%c0] : memref<2xi32>
    %y = arith.addi %x, %one : i32
    memref.store %y, %m[%c0] : memref<2xi32>
    %s = arith.addi %acc, %y : i32
    scf.yield %s : i32
  }
  return %r : i32
}
