// options: --action unroll-fully --at 10
// refused: the loop accesses the buffer of emithls.helper.accumulate
emithls.func @dot(%in: !emithls.array<4xi32>, %out: !emithls.array<4xi32>) {
  emithls.for %channel = 0 to 4 step 1 {
    %sums = memref.alloc() {fill_with = 0 : i32} : memref<4xi32>
    emithls.for %k = 0 to 4 step 1 {
      %x = emithls.array.read %in[%k] : !emithls.array<4xi32> -> i32
      emithls.helper.accumulate %sums at [%channel] add %x : memref<4xi32>
    }
    emithls.for %j = 0 to 4 step 1 {
      %sum = memref.load %sums[%j] : memref<4xi32>
      emithls.array.write %sum, %out[%j] : i32 -> !emithls.array<4xi32>
    }
  }
}
func.func @main() -> i32 {
  %c0 = emithls.variable as const index = 0
  %in = emithls.variable as !emithls.array<4xi32> = dense<[1, 2, 3, 4]>
  %out = emithls.variable as !emithls.array<4xi32> = dense<0>
  emithls.call @dot(%in, %out) : (!emithls.array<4xi32>, !emithls.array<4xi32>) -> ()
  %r = emithls.array.read %out[%c0] : !emithls.array<4xi32> -> i32
  return %r : i32
}
