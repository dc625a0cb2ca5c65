// main returns 2
// unsupported: spirv
// unsupported: llvm-ir
func.func @main() -> i32 {
  %s = emithls.variable as !emithls.stream<i32>
  emithls.for %n = 1 to 3 step 1 {
    %v = emithls.arith.cast %n : index to i32
    emithls.stream.write %v to %s : i32 -> !emithls.stream<i32>
  }
  %pop = emithls.expr : i32 {
    %x = emithls.stream.read %s : !emithls.stream<i32> -> i32
    emithls.yield %x : i32
  }
  %unused = arith.trunci %pop : i32 to i8
  %r = emithls.stream.read %s : !emithls.stream<i32> -> i32
  return %r : i32
}
