// An 8-bit matrix multiply whose tiles don't divide its size.
#from = affine_map<(d) -> (d)>
#to = affine_map<(d) -> (d + 4, 10)>
func.func @tiled_matmul(%A: memref<10x8xi8>, %B: memref<8x10xi8>, %C: memref<10x10xi32>) {
  affine.for %ti = 0 to 10 step 4 {
    affine.for %tj = 0 to 10 step 4 {
      affine.for %i = #from(%ti) to min #to(%ti) {
        affine.for %j = #from(%tj) to min #to(%tj) {
          affine.for %k = 0 to 8 {
            %a = affine.load %A[%i, %k] : memref<10x8xi8>
            %b = affine.load %B[%k, %j] : memref<8x10xi8>
            %c = affine.load %C[%i, %j] : memref<10x10xi32>
            %wide_a = arith.extsi %a : i8 to i32
            %wide_b = arith.extui %b : i8 to i32
            %product = arith.muli %wide_a, %wide_b : i32
            %sum = arith.addi %c, %product : i32
            affine.store %sum, %C[%i, %j] : memref<10x10xi32>
          }
        }
      }
    }
  }
  return
}
