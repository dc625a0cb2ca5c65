// main returns 4
func.func @main() -> i32 {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %m = memref.alloca() : memref<4xi32, strided<[0]>>
  linalg.fill ins(%zero : i32) outs(%m : memref<4xi32, strided<[0]>>)
  affine.for %i = 0 to 4 {
    %x = affine.load %m[%i] : memref<4xi32, strided<[0]>>
    %y = arith.addi %x, %one : i32
    affine.store %y, %m[%i] : memref<4xi32, strided<[0]>>
  }
  %r = affine.load %m[0] : memref<4xi32, strided<[0]>>
  return %r : i32
}
