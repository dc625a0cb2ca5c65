// main returns 213
func.func @main() -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %ten = arith.constant 10 : i32
  %ones = arith.constant dense<1> : tensor<2xi32>
  %twos = arith.constant dense<2> : tensor<2xi32>
  %r:4 = scf.while (%a = %ones, %b = %twos, %i = %c0) : (tensor<2xi32>, tensor<2xi32>, index) -> (tensor<2xi32>, tensor<2xi32>, tensor<2xi32>, index) {
    %sum = arith.addi %a, %b : tensor<2xi32>
    %continue = arith.cmpi slt, %i, %c2 : index
    scf.condition(%continue) %b, %a, %sum, %i : tensor<2xi32>, tensor<2xi32>, tensor<2xi32>, index
  } do {
  ^body(%x: tensor<2xi32>, %y: tensor<2xi32>, %z: tensor<2xi32>, %j: index):
    %next = arith.addi %j, %c1 : index
    %difference = arith.subi %z, %x : tensor<2xi32>
    scf.yield %x, %difference, %next : tensor<2xi32>, tensor<2xi32>, index
  }
  %p = tensor.extract %r#0[%c0] : tensor<2xi32>
  %q = tensor.extract %r#1[%c0] : tensor<2xi32>
  %s = tensor.extract %r#2[%c0] : tensor<2xi32>
  %0 = arith.muli %p, %ten : i32
  %1 = arith.addi %0, %q : i32
  %2 = arith.muli %1, %ten : i32
  %3 = arith.addi %2, %s : i32
  return %3 : i32
}
