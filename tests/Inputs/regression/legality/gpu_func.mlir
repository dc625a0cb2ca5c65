// options: --action extract-function
// order: call @k_part < gpu.return < func.func private @k_part < affine.for
gpu.module @m {
  gpu.func @k(%a: memref<8xf32>, %x: f32) kernel {
    affine.for %i = 0 to 8 {
      affine.store %x, %a[%i] : memref<8xf32>
    }
    gpu.return
  }
}
