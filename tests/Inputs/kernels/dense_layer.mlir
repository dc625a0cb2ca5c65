// A fully connected layer with bias and ReLU, in linalg on tensors.
#each = affine_map<(i, j) -> (i, j)>
#column = affine_map<(i, j) -> (j)>
func.func @dense_layer(%input: tensor<3x5xf32>, %weights: tensor<5x4xf32>) -> tensor<3x4xf32> {
  %zero = arith.constant 0.0 : f32
  %bias = arith.constant dense<[0.5, -1.0, 2.0, 0.0]> : tensor<4xf32>
  %output = tensor.empty() : tensor<3x4xf32>
  %zeros = linalg.fill ins(%zero : f32) outs(%output : tensor<3x4xf32>) -> tensor<3x4xf32>
  %product = linalg.matmul ins(%input, %weights : tensor<3x5xf32>, tensor<5x4xf32>)
      outs(%zeros : tensor<3x4xf32>) -> tensor<3x4xf32>
  %active = linalg.generic {indexing_maps = [#column, #each], iterator_types = ["parallel", "parallel"]}
      ins(%bias : tensor<4xf32>) outs(%product : tensor<3x4xf32>) {
  ^bb0(%b: f32, %x: f32):
    %shifted = arith.addf %x, %b : f32
    %relu = arith.maximumf %shifted, %zero : f32
    linalg.yield %relu : f32
  } -> tensor<3x4xf32>
  return %active : tensor<3x4xf32>
}
