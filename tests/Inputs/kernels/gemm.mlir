// C = alpha * A * B + beta * C, in affine loops.
func.func @gemm(%alpha: f32, %beta: f32, %A: memref<6x5xf32>, %B: memref<5x7xf32>, %C: memref<6x7xf32>) {
  affine.for %i = 0 to 6 {
    affine.for %j = 0 to 7 {
      %zero = arith.constant 0.0 : f32
      %dot = affine.for %k = 0 to 5 iter_args(%acc = %zero) -> f32 {
        %a = affine.load %A[%i, %k] : memref<6x5xf32>
        %b = affine.load %B[%k, %j] : memref<5x7xf32>
        %product = arith.mulf %a, %b : f32
        %sum = arith.addf %acc, %product : f32
        affine.yield %sum : f32
      }
      %c = affine.load %C[%i, %j] : memref<6x7xf32>
      %new = arith.mulf %alpha, %dot : f32
      %old = arith.mulf %beta, %c : f32
      %result = arith.addf %new, %old : f32
      affine.store %result, %C[%i, %j] : memref<6x7xf32>
    }
  }
  return
}
