// options: --action extract-function --at 6
// refused: emithls.helper.linebuf keeps its state for one invocation of its function
emithls.func @delay(%image: !emithls.array<2x4xi32>, %out: !emithls.array<2x4xi32>) {
  %c0 = emithls.variable as const index = 0
  emithls.for %row = 0 to 2 step 1 {
    emithls.for %column = 0 to 4 step 1 {
      %token = memref.alloc() : memref<1xi32>
      %x = emithls.array.read %image[%row, %column] : !emithls.array<2x4xi32> -> i32
      memref.store %x, %token[%c0] : memref<1xi32>
      %last = emithls.helper.linebuf %token num_chan [1] num_line 2 : memref<1xi32> -> !emithls.array<1x2xi32>
      %before = emithls.array.read %last[%c0, %c0] : !emithls.array<1x2xi32> -> i32
      emithls.array.write %before, %out[%row, %column] : i32 -> !emithls.array<2x4xi32>
    }
  }
}
func.func @main() -> i32 {
  %c0 = emithls.variable as const index = 0
  %c1 = emithls.variable as const index = 1
  %image = emithls.variable as !emithls.array<2x4xi32> = dense<[[1, 2, 3, 4], [5, 6, 7, 8]]>
  %out = emithls.variable as !emithls.array<2x4xi32> = dense<0>
  emithls.call @delay(%image, %out) : (!emithls.array<2x4xi32>, !emithls.array<2x4xi32>) -> ()
  %r = emithls.array.read %out[%c1, %c0] : !emithls.array<2x4xi32> -> i32
  return %r : i32
}
