// options: --action extract-function --at 18-20
// refused: %row is on the stack
func.func private @remember(%slot: memref<memref<4xi32>>, %row: memref<4xi32>) {
  memref.store %row, %slot[] : memref<memref<4xi32>>
  return
}
func.func private @scratch(%x: i32) {
  %work = memref.alloca() : memref<64xi32>
  affine.for %i = 0 to 64 {
    affine.store %x, %work[%i] : memref<64xi32>
  }
  return
}
func.func @main() -> i32 {
  %seven = arith.constant 7 : i32
  %other = arith.constant 99 : i32
  %slot = memref.alloca() : memref<memref<4xi32>>
  %row = memref.alloca() : memref<4xi32>
  affine.store %seven, %row[0] : memref<4xi32>
  func.call @remember(%slot, %row) : (memref<memref<4xi32>>, memref<4xi32>) -> ()
  func.call @scratch(%other) : (i32) -> ()
  %kept = memref.load %slot[] : memref<memref<4xi32>>
  %r = affine.load %kept[0] : memref<4xi32>
  return %r : i32
}
