// main returns 7
func.func private @set_diagonal(%m: tensor<2x2xi32>, %x: i32) -> tensor<2x2xi32> {
  %d = tensor.splat %x : tensor<2xi32>
  %r = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i, i)>], iterator_types = ["parallel"]}
      ins(%d : tensor<2xi32>) outs(%m : tensor<2x2xi32>) {
  ^bb0(%in: i32, %out: i32):
    linalg.yield %in : i32
  } -> tensor<2x2xi32>
  return %r : tensor<2x2xi32>
}
func.func @main() -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %one = arith.constant 1 : i32
  %seven = arith.constant 7 : i32
  %e = tensor.empty() : tensor<2x2xi32>
  %m = linalg.fill ins(%seven : i32) outs(%e : tensor<2x2xi32>) -> tensor<2x2xi32>
  %r = func.call @set_diagonal(%m, %one) : (tensor<2x2xi32>, i32) -> tensor<2x2xi32>
  %x = tensor.extract %r[%c0, %c1] : tensor<2x2xi32>
  return %x : i32
}
