// main returns 25
#size = affine_map<(i) -> (2, 5 - i)>
func.func @main() -> i32 {
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %c4 = arith.constant 4 : index
  %c5 = arith.constant 5 : index
  %input = arith.constant dense<[1, 2, 3, 4, 5]> : tensor<5xi32>
  %doubled = scf.for %i = %c0 to %c5 step %c2 iter_args(%output = %input) -> tensor<5xi32> {
    %n = affine.min #size(%i)
    %source = tensor.extract_slice %input[%i] [%n] [1] : tensor<5xi32> to tensor<?xi32>
    %tile = tensor.extract_slice %output[%i] [%n] [1] : tensor<5xi32> to tensor<?xi32>
    %scratch = linalg.add ins(%source, %source : tensor<?xi32>, tensor<?xi32>) outs(%source : tensor<?xi32>) -> tensor<?xi32>
    %sum = linalg.copy ins(%scratch : tensor<?xi32>) outs(%tile : tensor<?xi32>) -> tensor<?xi32>
    %next = tensor.insert_slice %sum into %output[%i] [%n] [1] : tensor<?xi32> into tensor<5xi32>
    scf.yield %next : tensor<5xi32>
  }
  // Each iteration adds the initial first element to its own element.
  %shifted = scf.forall (%i) in (5) shared_outs(%output = %doubled) -> tensor<5xi32> {
    %first = tensor.extract_slice %doubled[0] [1] [1] : tensor<5xi32> to tensor<1xi32>
    %tile = tensor.extract_slice %output[%i] [1] [1] : tensor<5xi32> to tensor<1xi32>
    %sum = linalg.add ins(%tile, %first : tensor<1xi32>, tensor<1xi32>) outs(%tile : tensor<1xi32>) -> tensor<1xi32>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %sum into %output[%i] [1] [1] : tensor<1xi32> into tensor<5xi32>
    }
  }
  %a = tensor.extract %shifted[%c4] : tensor<5xi32>
  %b = tensor.extract %shifted[%c2] : tensor<5xi32>
  %c = tensor.extract %input[%c4] : tensor<5xi32>
  %0 = arith.addi %a, %b : i32
  %1 = arith.addi %0, %c : i32
  return %1 : i32
}
