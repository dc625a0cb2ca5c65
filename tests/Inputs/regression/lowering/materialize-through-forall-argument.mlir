// main returns 7
func.func @main() -> i32 {
  %c1 = arith.constant 1 : index
  %one = arith.constant 1 : i32
  %m = memref.alloca() : memref<4xi32>
  linalg.fill ins(%one : i32) outs(%m : memref<4xi32>)
  %t = bufferization.to_tensor %m restrict writable : memref<4xi32> to tensor<4xi32>
  %source = arith.constant dense<7> : tensor<1xi32>
  %e = scf.forall (%i) in (4) shared_outs(%o = %t) -> tensor<4xi32> {
    %d = tensor.extract_slice %o[%i] [1] [1] : tensor<4xi32> to tensor<1xi32>
    %r = bufferization.materialize_in_destination %source in %d : (tensor<1xi32>, tensor<1xi32>) -> tensor<1xi32>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %r into %o[%i] [1] [1] : tensor<1xi32> into tensor<4xi32>
    }
  }
  %x = memref.load %m[%c1] : memref<4xi32>
  return %x : i32
}
