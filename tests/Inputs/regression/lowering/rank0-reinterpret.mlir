// main returns 4321
memref.global "private" @buf : memref<4xi32> = dense<[1, 20, 300, 4000]>
func.func private @total(%base: memref<i32>) -> i32 {
  %z = arith.constant 0 : i32
  %row = memref.reinterpret_cast %base to offset: [0], sizes: [4], strides: [1] : memref<i32> to memref<4xi32>
  %r = affine.for %i = 0 to 4 iter_args(%acc = %z) -> i32 {
    %x = affine.load %row[%i] : memref<4xi32>
    %s = arith.addi %acc, %x : i32
    affine.yield %s : i32
  }
  return %r : i32
}
func.func @main() -> i32 {
  %buf = memref.get_global @buf : memref<4xi32>
  %base = memref.reinterpret_cast %buf to offset: [0], sizes: [], strides: [] : memref<4xi32> to memref<i32>
  %r = func.call @total(%base) : (memref<i32>) -> i32
  return %r : i32
}
