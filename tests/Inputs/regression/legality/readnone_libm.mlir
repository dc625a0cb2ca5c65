// options: --action interchange-loops
// order: affine.for %j < affine.for %i < call @tanhf
func.func private @tanhf(f32) -> f32 attributes {llvm.readnone}
func.func @f(%m: memref<8x8xf32>, %x: f32) {
  affine.for %i = 0 to 8 {
    affine.for %j = 0 to 8 {
      %v = affine.load %m[%i, %j] : memref<8x8xf32>
      %w = func.call @tanhf(%v) : (f32) -> f32
      affine.store %w, %m[%i, %j] : memref<8x8xf32>
    }
  }
  return
}
