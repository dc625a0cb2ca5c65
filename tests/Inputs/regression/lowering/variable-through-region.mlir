// main returns 1
// unsupported: spirv
// unsupported: llvm-ir
func.func @main() -> i32 {
  %two = arith.constant 2 : i32
  %variable = emithls.variable as i32 = 1
  %before = scf.execute_region -> i32 {
    scf.yield %variable : i32
  }
  emithls.update %variable with %two : i32 <- i32
  return %before : i32
}
