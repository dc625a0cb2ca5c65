// Solves a unit lower triangular system in place.
func.func @forward_substitution(%L: memref<6x6xi32>, %x: memref<6xi32>) {
  affine.for %i = 0 to 6 {
    affine.for %j = 0 to affine_map<(i) -> (i)>(%i) {
      %l = affine.load %L[%i, %j] : memref<6x6xi32>
      %known = affine.load %x[%j] : memref<6xi32>
      %rest = affine.load %x[%i] : memref<6xi32>
      %term = arith.muli %l, %known : i32
      %less = arith.subi %rest, %term : i32
      affine.store %less, %x[%i] : memref<6xi32>
    }
  }
  return
}
