// C = A * B. Preview it as HLS C++ or as SPIR-V. `llvm.noalias` lets actions reorder its loops.
func.func @matmul(%A: memref<8x16xf32>, %B: memref<16x4xf32>, %C: memref<8x4xf32> {llvm.noalias}) {
  %zero = arith.constant 0.0 : f32
  affine.for %i = 0 to 8 {
    affine.for %j = 0 to 4 {
      %dot = affine.for %k = 0 to 16 iter_args(%sum = %zero) -> f32 {
        %a = affine.load %A[%i, %k] : memref<8x16xf32>
        %b = affine.load %B[%k, %j] : memref<16x4xf32>
        %product = arith.mulf %a, %b : f32
        %next = arith.addf %sum, %product : f32
        affine.yield %next : f32
      }
      affine.store %dot, %C[%i, %j] : memref<8x4xf32>
    }
  }
  return
}
