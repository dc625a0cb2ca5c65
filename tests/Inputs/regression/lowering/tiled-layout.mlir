// main returns 7
// unsupported: spirv
// unsupported: llvm-ir
#pairs = affine_map<(i) -> (i floordiv 2)>
func.func @main() -> i32 {
  %seven = arith.constant 7 : i32
  %buffer = memref.alloca() : memref<8xi32, #pairs>
  affine.store %seven, %buffer[4] : memref<8xi32, #pairs>
  %result = affine.load %buffer[5] : memref<8xi32, #pairs>
  return %result : i32
}
