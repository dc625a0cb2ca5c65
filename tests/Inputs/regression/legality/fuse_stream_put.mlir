// options: --action fuse-loops --at 9
// refused: %in may be used by the second loop before the first is done with it
emithls.func @next(%s: !emithls.stream<i32>) -> i32 {
  %x = emithls.stream.read %s : !emithls.stream<i32> -> i32
  emithls.return %x : i32
}
emithls.func @split(%in: !emithls.stream<i32>, %out: !emithls.stream<i32>) -> i32 {
  %header = emithls.variable as i32 = 0
  emithls.for %i = 0 to 2 step 1 {
    %x = emithls.stream.read %in : !emithls.stream<i32> -> i32
    emithls.arith.fused add, %header, %x : i32
  }
  emithls.for %j = 0 to 2 step 1 {
    %e = emithls.expr : i32 {
      %y = emithls.call @next(%in) : (!emithls.stream<i32>) -> i32
      emithls.yield %y : i32
    }
    emithls.stream.write %e to %out : i32 -> !emithls.stream<i32>
  }
  emithls.return %header : i32
}
func.func @main() -> i32 {
  %in = emithls.variable as !emithls.stream<i32>
  %out = emithls.variable as !emithls.stream<i32>
  emithls.for %n = 1 to 5 step 1 {
    %v = emithls.arith.cast %n : index to i32
    emithls.stream.write %v to %in : i32 -> !emithls.stream<i32>
  }
  %r = emithls.call @split(%in, %out) : (!emithls.stream<i32>, !emithls.stream<i32>) -> i32
  return %r : i32
}
