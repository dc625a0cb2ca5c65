// options: --action sink --at 12
// order: %x = tensor.extract < memref.dealloc %m
func.func @pick(%c: i1) -> i32 {
  %c0 = arith.constant 0 : index
  %z = arith.constant 0 : i32
  %seven = arith.constant 7 : i32
  %m = memref.alloc() : memref<4xi32>
  memref.store %seven, %m[%c0] : memref<4xi32>
  %t = bufferization.to_tensor %m restrict : memref<4xi32> to tensor<4xi32>
  %x = tensor.extract %t[%c0] : tensor<4xi32>
  memref.dealloc %m : memref<4xi32>
  %r = scf.if %c -> i32 {
    scf.yield %x : i32
  } else {
    scf.yield %z : i32
  }
  return %r : i32
}
func.func @main() -> i32 {
  %t = arith.constant true
  %r = func.call @pick(%t) : (i1) -> i32
  return %r : i32
}
