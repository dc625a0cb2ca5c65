// Pads, pools and flattens a tensor.
func.func @max_pool(%image: tensor<1x5x5x2xi32>) -> tensor<18xi32> {
  %least = arith.constant -1000 : i32
  %padded = tensor.pad %image low[0, 1, 0, 0] high[0, 0, 1, 0] {
  ^bb0(%n: index, %y: index, %x: index, %c: index):
    tensor.yield %least : i32
  } : tensor<1x5x5x2xi32> to tensor<1x6x6x2xi32>
  %window = tensor.empty() : tensor<2x2xi32>
  %start = tensor.splat %least : tensor<1x3x3x2xi32>
  %pooled = linalg.pooling_nhwc_max {dilations = dense<1> : vector<2xi64>, strides = dense<2> : vector<2xi64>}
      ins(%padded, %window : tensor<1x6x6x2xi32>, tensor<2x2xi32>)
      outs(%start : tensor<1x3x3x2xi32>) -> tensor<1x3x3x2xi32>
  %flat = tensor.collapse_shape %pooled [[0, 1, 2, 3]] : tensor<1x3x3x2xi32> into tensor<18xi32>
  return %flat : tensor<18xi32>
}
