// options: --action hoist-if --at 8
// refused: %found (tosa.gather) may trap
func.func @lookup(%table: tensor<1x4x1xi32>, %key: i32) -> i32 {
  %c0 = arith.constant 0 : index
  %four = arith.constant 4 : i32
  %none = arith.constant -1 : i32
  %known = arith.cmpi ult, %key, %four : i32
  %r = scf.if %known -> i32 {
    %keys = tensor.splat %key : tensor<1x1xi32>
    %found = tosa.gather %table, %keys : (tensor<1x4x1xi32>, tensor<1x1xi32>) -> tensor<1x1x1xi32>
    %x = tensor.extract %found[%c0, %c0, %c0] : tensor<1x1x1xi32>
    scf.yield %x : i32
  } else {
    scf.yield %none : i32
  }
  return %r : i32
}
func.func @main() -> i32 {
  %table = arith.constant dense<[[[1], [2], [3], [4]]]> : tensor<1x4x1xi32>
  %key = arith.constant 2000000000 : i32
  %r = func.call @lookup(%table, %key) : (tensor<1x4x1xi32>, i32) -> i32
  return %r : i32
}
