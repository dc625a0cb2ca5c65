// options: --action inline-call --at 12
// refused: %work of @leaf would stay on the stack during other calls
func.func private @leaf(%x: i32) -> i32 {
  %work = memref.alloca() : memref<16384xi32>
  affine.store %x, %work[0] : memref<16384xi32>
  %r = affine.load %work[0] : memref<16384xi32>
  return %r : i32
}
func.func @walk(%depth: i32) -> i32 {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %own = func.call @leaf(%one) : (i32) -> i32
  %more = arith.cmpi sgt, %depth, %zero : i32
  %rest = scf.if %more -> i32 {
    %next = arith.subi %depth, %one : i32
    %r = func.call @walk(%next) : (i32) -> i32
    scf.yield %r : i32
  } else {
    scf.yield %zero : i32
  }
  %sum = arith.addi %own, %rest : i32
  return %sum : i32
}
func.func @main() -> i32 {
  %depth = arith.constant 999 : i32
  %r = func.call @walk(%depth) : (i32) -> i32
  return %r : i32
}
