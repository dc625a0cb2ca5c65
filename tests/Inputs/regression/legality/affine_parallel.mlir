// options: --action hoist-invariants
// order: %y = arith.mulf < affine.parallel < %y_1 = arith.mulf < scf.forall
func.func @k(%a: memref<8xf32>, %x: f32) {
  affine.parallel (%i) = (0) to (8) {
    %y = arith.mulf %x, %x : f32
    affine.store %y, %a[%i] : memref<8xf32>
  }
  scf.forall (%i) in (8) {
    %y = arith.mulf %x, %x : f32
    memref.store %y, %a[%i] : memref<8xf32>
  }
  return
}
