// main returns 7
func.func @main() -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %one = arith.constant 1 : i32
  %m = memref.alloca() : memref<1x4xi32>
  linalg.fill ins(%one : i32) outs(%m : memref<1x4xi32>)
  %t = bufferization.to_tensor %m restrict writable : memref<1x4xi32> to tensor<1x4xi32>
  %source = arith.constant dense<7> : tensor<1x4xi32>
  %e = scf.for %i = %c0 to %c2 step %c1 iter_args(%d = %t) -> tensor<1x4xi32> {
    %r = bufferization.materialize_in_destination %source in %d : (tensor<1x4xi32>, tensor<1x4xi32>) -> tensor<1x4xi32>
    scf.yield %r : tensor<1x4xi32>
  }
  %x = memref.load %m[%c0, %c1] : memref<1x4xi32>
  return %x : i32
}
