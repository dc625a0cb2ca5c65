// options: --action inline-call
// order: func.func @k < memref.dim < affine.for %t < affine.for %i
func.func private @clear(%m: memref<?xf32>, %x: f32) {
  %c0 = arith.constant 0 : index
  %n = memref.dim %m, %c0 : memref<?xf32>
  affine.for %i = 0 to %n {
    affine.store %x, %m[%i] : memref<?xf32>
  }
  return
}
func.func @k(%m: memref<?xf32>, %x: f32) {
  affine.for %t = 0 to 4 {
    func.call @clear(%m, %x) : (memref<?xf32>, f32) -> ()
  }
  return
}
