// Regression inputs for the C++ emitter. Each function takes no arguments, and the comment above it
// lists its expected results.

// Unsigned ops stay unsigned: 255 127 55 1 0
func.func @unsigned_ops() -> (i32, i8, i8, i8, i8) {
  %ones = arith.constant -1 : i8
  %one = arith.constant 1 : i8
  %hundred = arith.constant 100 : i8
  %wide = arith.extui %ones : i8 to i32
  %half = arith.shrui %ones, %one : i8
  %rest = arith.remui %ones, %hundred : i8
  %least = arith.minui %ones, %one : i8
  %below = arith.cmpi ult, %ones, %one : i8
  %flag = arith.extui %below : i1 to i8
  return %wide, %half, %rest, %least, %flag : i32, i8, i8, i8, i8
}

// An index is signed, in a difference and in a bound: 6 3
emithls.func @signed_index() -> (i32, index) {
  %zero = emithls.variable as const index = 0
  %one = emithls.variable as const i32 = 1
  %count = emithls.variable as i32 = 0
  emithls.for %i = 0 to 3 step 1 {
    emithls.for %j = 0 to 3 step 1 {
      %lower = emithls.expr : i1 {
        %difference = emithls.arith.sub %i, %j : index
        %holds = emithls.arith.cmp ge, %difference, %zero : index
        emithls.yield %holds : i1
      }
      emithls.if %lower {
        emithls.arith.fused add, %count, %one : i32
      }
    }
  }
  %sum = emithls.variable as index = 0
  emithls.for %i = -2 to 4 step 1 {
    emithls.arith.fused add, %sum, %i : index
  }
  emithls.return %count, %sum : i32, index
}

// The final increment of a loop may overflow an int or an index: 2 2
emithls.func @last_step_overflows() -> (i8, i8) {
  %one = emithls.variable as const i8 = 1
  %small = emithls.variable as i8 = 0
  %large = emithls.variable as i8 = 0
  emithls.for %i = 0 to 2147483647 step 2000000000 {
    emithls.arith.fused add, %small, %one : i8
  }
  emithls.for %i = 0 to 9223372036854775807 step 9000000000000000000 {
    emithls.arith.fused add, %large, %one : i8
  }
  emithls.return %small, %large : i8, i8
}

// Each read of a stream consumes a value, in order, even if unused or inside an expr: 3 -4
emithls.func @stream_reads() -> (index, index) {
  %s = emithls.variable as !emithls.stream<i8>
  emithls.for %i = 0 to 5 step 1 {
    %square = emithls.arith.mul %i, %i : index
    %byte = emithls.arith.cast %square : index to i8
    emithls.stream.write %byte to %s : i8 -> !emithls.stream<i8>
  }
  %dropped = emithls.stream.read %s : !emithls.stream<i8> -> i8
  %first = emithls.stream.read %s : !emithls.stream<i8> -> i8
  %second = emithls.stream.read %s : !emithls.stream<i8> -> i8
  %rise = emithls.arith.sub %second, %first : i8
  %next = emithls.expr : i8 {
    %x = emithls.stream.read %s : !emithls.stream<i8> -> i8
    emithls.yield %x : i8
  }
  %fall = emithls.arith.sub %next, %next : i8
  %net = emithls.arith.add %fall, %rise : i8
  %a = emithls.arith.cast %rise : i8 to index
  %b = emithls.arith.cast %net : i8 to index
  emithls.return %a, %b : index, index
}

// An op reads a variable at its own position, and an expr at each use: 2 20 10
emithls.func @when_variables_are_read() -> (i8, i8, i8) {
  %ten = emithls.variable as const i8 = 10
  %v = emithls.variable as i8 = 1
  %early = emithls.arith.add %v, %v : i8
  %late = emithls.expr : i8 {
    %sum = emithls.arith.add %v, %v : i8
    emithls.yield %sum : i8
  }
  emithls.update %v with %ten : i8 <- i8
  emithls.return %early, %late, %v : i8, i8, i8
}

// An expr preserves its grouping and bit width, and may contain any op: 21 -28 4 1
emithls.func @inside_expr() -> (i8, i8, i8, index) {
  %a = emithls.variable as i8 = 3
  %b = emithls.variable as i8 = 4
  %big = emithls.variable as i8 = 100
  %table = emithls.variable as const !emithls.array<2xi8> = dense<[9, 4]>
  %sum = emithls.expr : i8 {
    %0 = emithls.arith.add %a, %b : i8
    emithls.yield %0 : i8
  }
  %product = emithls.arith.mul %sum, %a : i8
  %mean = emithls.expr : i8 {
    %one = emithls.variable as const i8 = 1
    %0 = emithls.arith.add %big, %big : i8
    %1 = emithls.arith.shr %0, %one : i8
    emithls.yield %1 : i8
  }
  %least = emithls.variable as i8 = 0
  %last = emithls.variable as index = 0
  emithls.for %i = 0 to 2 step 1 {
    %counter = emithls.expr : index {
      emithls.yield %i : index
    }
    %smaller = emithls.expr : i8 {
      %0 = emithls.array.read %table[%counter] : !emithls.array<2xi8> -> i8
      %1 = emithls.arith.min %0, %sum : i8
      emithls.yield %1 : i8
    }
    emithls.update %least with %smaller : i8 <- i8
    emithls.update %last with %counter : index <- index
  }
  emithls.return %product, %mean, %least, %last : i8, i8, i8, index
}

// `v = x - v` is not fused to `v -= x`, and a cast in a chain truncates: 7 44
emithls.func @no_shortcuts() -> (i8, i32) {
  %x = emithls.variable as i8 = 10
  %v = emithls.variable as i8 = 3
  %difference = emithls.arith.sub %x, %v : i8
  emithls.update %v with %difference : i8 <- i8
  %word = emithls.variable as i32 = 300
  %byte = emithls.arith.cast %word : i32 to i8
  %back = emithls.arith.cast %byte : i8 to i32
  emithls.return %v, %back : i8, i32
}

// A splat sets every element: 7 5
emithls.func @splats() -> (i8, i8) {
  %one = emithls.variable as const index = 1
  %fixed = emithls.variable as const !emithls.array<2x2xi8> = dense<7>
  %scratch = emithls.variable as !emithls.array<2x2xi8> = dense<5>
  %a = emithls.array.read %fixed[%one, %one] : !emithls.array<2x2xi8> -> i8
  %b = emithls.array.read %scratch[%one, %one] : !emithls.array<2x2xi8> -> i8
  emithls.return %a, %b : i8, i8
}

// Literals keep their type: 1099511627776 0.0 1180591620717411303425 40 15 8
emithls.func @literals() -> (i64, f32, i128, i64, i8, i8) {
  %one = emithls.variable as const i64 = 1
  %zero = emithls.variable as const i64 = 0
  %k = emithls.variable as i64 = 40
  %shifted = emithls.arith.shl %one, %k : i64
  %large = emithls.variable as f32 = 16777216.0
  %tenth = emithls.variable as const f32 = 0.1
  %sum = emithls.arith.add %large, %tenth : f32
  %lost = emithls.arith.sub %sum, %large : f32
  %huge = emithls.variable as const i128 = 1180591620717411303425
  %yes = emithls.variable as i1 = true
  %chosen = emithls.arith.select %yes, %k, %zero : i64
  %high = emithls.variable as const index = 7
  %low = emithls.variable as const index = 4
  %pattern = emithls.variable as const i16 = 0xF0
  %of_constant = emithls.arith.data_range %pattern(%high, %low) : i16 -> i8
  %tripled = emithls.expr : i64 {
    %0 = emithls.arith.add %k, %k : i64
    %1 = emithls.arith.add %0, %k : i64
    %2 = emithls.arith.add %1, %k : i64
    %3 = emithls.arith.xor %2, %k : i64
    emithls.yield %3 : i64
  }
  %of_expr = emithls.arith.data_range %tripled(%high, %low) : i64 -> i8
  emithls.return %shifted, %lost, %huge, %chosen, %of_constant, %of_expr : i64, f32, i128, i64, i8, i8
}

// An i1 is one bit: 0 -1 0
emithls.func @one_bit() -> (i1, i8, i1) {
  %two = emithls.variable as i8 = 2
  %yes = emithls.variable as i1 = true
  %cut = emithls.arith.cast %two : i8 to i1
  %extended = emithls.arith.cast %yes : i1 to i8
  %sum = emithls.arith.add %yes, %yes : i1
  emithls.return %cut, %extended, %sum : i1, i8, i1
}

// A const captures the value of its initializer at its declaration: 1 2
emithls.func @const_of_a_value() -> (i8, i8) {
  %v = emithls.variable as i8 = 1
  %before = emithls.variable as const i8 = %v
  emithls.arith.fused add, %v, %v : i8
  %after = emithls.variable as const i8 = %v
  emithls.return %before, %after : i8, i8
}

// A repeated operand keeps its operator: 0 -1
emithls.func @repeated_operand() -> (i1, i1) {
  %a = emithls.variable as i1 = true
  %b = emithls.variable as i1 = false
  %all = emithls.arith.logical_and %a, %b, %a : i1
  %any = emithls.arith.logical_or %b, %a, %b : i1
  emithls.return %all, %any : i1, i1
}

// An update of a slice writes those bits, of a variable or an element: 4858 10
emithls.func @slice_targets() -> (i16, i16) {
  %c0 = emithls.variable as const index = 0
  %c3 = emithls.variable as const index = 3
  %ten = emithls.variable as const i4 = -6
  %word = emithls.variable as i16 = 0x12F0
  %words = emithls.variable as !emithls.array<1xi16> = dense<0>
  %low = emithls.expr : i4 {
    %0 = emithls.arith.data_range %word(%c3, %c0) : i16 -> i4
    emithls.yield %0 : i4
  }
  %low_of_element = emithls.expr : i4 {
    %0 = emithls.array.read %words[%c0] : !emithls.array<1xi16> -> i16
    %1 = emithls.arith.data_range %0(%c3, %c0) : i16 -> i4
    emithls.yield %1 : i4
  }
  emithls.update %low with %ten : i4 <- i4
  emithls.update %low_of_element with %low : i4 <- i4
  %element = emithls.array.read %words[%c0] : !emithls.array<1xi16> -> i16
  emithls.return %word, %element : i16, i16
}

// A loop reads its bounds once: 4
emithls.func @bounds_are_read_once() -> index {
  %zero = emithls.variable as const index = 0
  %one = emithls.variable as const index = 1
  %n = emithls.variable as index = 2
  emithls.dynamic_for %i = %zero to %n step %one : index {
    emithls.arith.fused add, %n, %one : index
  }
  emithls.return %n : index
}

// A variable may be declared outside an emithls.func, and any op reads it at its own position: 2 6
func.func @variable_in_a_plain_function() -> (i8, i8) {
  %two = arith.constant 2 : i8
  %v = emithls.variable as i8 = 1
  %before = arith.muli %v, %two : i8
  emithls.arith.fused add, %v, %two : i8
  %after = arith.muli %v, %two : i8
  return %before, %after : i8, i8
}

// A NaN keeps its sign: -4194304
func.func @negative_nan() -> i32 {
  %nan = arith.constant 0xFFC00000 : f32
  %bits = arith.bitcast %nan : f32 to i32
  return %bits : i32
}
