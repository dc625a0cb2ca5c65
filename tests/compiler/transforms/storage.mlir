// Each use of a variable or an expr reads it anew, and each read of a stream
// takes an element. Code that looks invariant or independent here often isn't.

!grid = !emithls.array<8x8xi32>

emithls.func @kernel(%a: !grid) {
  %c0 = emithls.variable as const index = 0
  %c1 = emithls.variable as const index = 1
  %k = emithls.variable as const i32 = 31
  %total = emithls.variable as i32 = 1
  %at = emithls.variable as index = 0
  %fifo = emithls.variable as !emithls.stream<i32>
  %own = emithls.variable as !grid
  %scaled = emithls.expr : i32 {
    %product = emithls.arith.mul %total, %k : i32
    emithls.yield %product : i32
  }
  emithls.for %i = 1 to 8 step 1 {
    emithls.for %j = -2 to 5 step 2 {
      emithls.pragma.pipeline II=1
      %square = emithls.arith.mul %k, %k : i32
      %offset = emithls.arith.cast %j : index to i32
      %mixed = emithls.arith.add %scaled, %square : i32
      emithls.update %total with %mixed : i32 <- i32
      emithls.arith.fused add, %total, %offset : i32
      emithls.stream.write %total to %fifo : i32 -> !emithls.stream<i32>
    }
  }
  emithls.for %i = 0 to 7 step 1 {
    emithls.for %j = 0 to 4 step 1 {
      %x = emithls.stream.read %fifo : !emithls.stream<i32> -> i32
      emithls.array.write %x, %own[%i, %j] : i32 -> !grid
    }
  }
  emithls.for %i = 0 to 7 step 1 {
    %next = emithls.expr : index {
      %sum = emithls.arith.add %i, %c1 : index
      emithls.yield %sum : index
    }
    emithls.for %j = 0 to 4 step 1 {
      emithls.update %a[%next, %j] with %own[%i, %j] : !grid <- !grid
    }
  }
  emithls.for %i = 0 to 7 step 1 {
    %x = emithls.array.read %a[%at, %c0] : !grid -> i32
    emithls.arith.fused add, %at, %c1 : index
    %y = emithls.arith.add %x, %total : i32
    emithls.array.write %y, %a[%at, %c0] : i32 -> !grid
  }
}
