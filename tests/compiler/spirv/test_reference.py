"""The CPU reference preserves the value semantics of tensors where upstream's default bufferization does not."""

from support.shaders import Buffer, run_on_cpu


def test_reference_copies_tensor_returned_twice():
    text = """func.func private @duplicate(%t: tensor<2xi32>) -> (tensor<2xi32>, tensor<2xi32>) {
      return %t, %t : tensor<2xi32>, tensor<2xi32>
    }
    func.func @f(%t: tensor<2xi32>) -> tensor<2xi32> {
      %c0 = arith.constant 0 : index
      %nine = arith.constant 9 : i32
      %a, %b = func.call @duplicate(%t) : (tensor<2xi32>) -> (tensor<2xi32>, tensor<2xi32>)
      %changed = tensor.insert %nine into %a[%c0] : tensor<2xi32>
      %sum = arith.addi %changed, %b : tensor<2xi32>
      return %sum : tensor<2xi32>
    }"""
    assert run_on_cpu(text, "f", [Buffer("tensor<2xi32>", [1, 2])], [Buffer("tensor<2xi32>")]) == [[1, 2], [10, 4]]


def test_reference_preserves_unwritten_elements_of_outs():
    text = """func.func @f(%d: tensor<2xi32>, %m: tensor<2x2xi32>) -> tensor<2x2xi32> {
      %r = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i, i)>], iterator_types = ["parallel"]}
          ins(%d : tensor<2xi32>) outs(%m : tensor<2x2xi32>) {
      ^bb0(%x: i32, %unused: i32):
        linalg.yield %x : i32
      } -> tensor<2x2xi32>
      return %r : tensor<2x2xi32>
    }"""
    arguments = [Buffer("tensor<2xi32>", [1, 2]), Buffer("tensor<2x2xi32>", [5, 6, 7, 8])]
    assert run_on_cpu(text, "f", arguments, [Buffer("tensor<2x2xi32>")])[1:] == [[5, 6, 7, 8], [1, 6, 7, 2]]
