// Three sweeps of a five-point stencil, through a scratch buffer.
func.func @jacobi(%grid: memref<8x8xf32>) {
  %quarter = arith.constant 0.25 : f32
  %next = memref.alloca() : memref<6x6xf32>
  %inner = memref.subview %grid[1, 1] [6, 6] [1, 1] : memref<8x8xf32> to memref<6x6xf32, strided<[8, 1], offset: 9>>
  affine.for %t = 0 to 3 {
    affine.parallel (%y, %x) = (1, 1) to (7, 7) {
      %north = affine.load %grid[%y - 1, %x] : memref<8x8xf32>
      %south = affine.load %grid[%y + 1, %x] : memref<8x8xf32>
      %west = affine.load %grid[%y, %x - 1] : memref<8x8xf32>
      %east = affine.load %grid[%y, %x + 1] : memref<8x8xf32>
      %vertical = arith.addf %north, %south : f32
      %horizontal = arith.addf %west, %east : f32
      %sum = arith.addf %vertical, %horizontal : f32
      %mean = arith.mulf %sum, %quarter : f32
      affine.store %mean, %next[%y - 1, %x - 1] : memref<6x6xf32>
    }
    memref.copy %next, %inner : memref<6x6xf32> to memref<6x6xf32, strided<[8, 1], offset: 9>>
  }
  return
}
