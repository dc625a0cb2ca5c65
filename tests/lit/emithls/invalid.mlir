// RUN: mlird-opt %s --split-input-file --verify-diagnostics

emithls.func @f() {
  // expected-error @below {{has equal bounds (4 to 4), so it never runs; the upper bound must be at least one step above 4}}
  emithls.for %i = 4 to 4 step 1 {
    emithls.call @f() : () -> ()
  }
}

// -----

emithls.func @f() {
  // expected-error @below {{has a zero step, so it never gets from 0 to 8; the step must be from 1 to 8}}
  emithls.for %i = 0 to 8 step 0 {
    emithls.call @f() : () -> ()
  }
}

// -----

emithls.func @f() {
  // expected-error @below {{can't reach its upper bound 3 from 0 by a whole step of 4; the step must be from 1 to 3, or the upper bound at least 4}}
  emithls.for %i = 0 to 3 step 4 {
    emithls.call @f() : () -> ()
  }
}

// -----

emithls.func @f() {
  // expected-error @below {{can't reach its upper bound 8 from 0 with the negative step -1}}
  emithls.for %i = 0 to 8 step -1 {
    emithls.call @f() : () -> ()
  }
}

// -----

emithls.func @f() {
  // expected-error @below {{loops count up}}
  emithls.for %i = 8 to 0 step -1 {
    emithls.call @f() : () -> ()
  }
}

// -----

emithls.func @f() {
  // expected-error @below {{9223372036854775806 + 2 overflows a 64-bit index; the step must be 1}}
  emithls.for %i = 9223372036854775806 to 9223372036854775807 step 2 {
    emithls.call @f() : () -> ()
  }
}

// -----

emithls.func @f() {
  // expected-error @below {{the upper bound overflows a signed 64-bit index}}
  emithls.for %i = 0 to 9223372036854775808 step 1 {
    emithls.call @f() : () -> ()
  }
}

// -----

emithls.func @f(%n: index) {
  // expected-error @below {{for run-time bounds, use 'emithls.dynamic_for'}}
  emithls.for %i = 0 to %n step 1 {
    emithls.call @f() : () -> ()
  }
}

// -----

emithls.func @f() {
  // expected-error @below {{has an empty body for its 3 iterations}}
  emithls.for %i = 0 to 8 step 3 {}
}

// -----

emithls.func @f() {
  // expected-error @below {{never ends}}
  emithls.while {}
}

// -----

emithls.func @f() {
  // expected-error @below {{'missing' does not reference a valid function}}
  emithls.call @missing() : () -> ()
}

// -----

emithls.func @f(%x: i8) {
  // expected-error @below {{returns ('i8'), but the function's results are ()}}
  emithls.return %x : i8
}

// -----

emithls.func @f(%x: i8) {
  // expected-error @below {{can't write to an SSA value}}
  emithls.update %x with %x : i8 <- i8
}

// -----

emithls.func @f(%x: i8) {
  // expected-error @below {{can't write to an SSA value}}
  emithls.arith.fused add, %x, %x : i8
}

// -----

emithls.func @f(%i: index) {
  %v = emithls.variable as i8
  // expected-error @below {{can't index 'i8', which is not an array}}
  emithls.update %v[%i] with %v : i8 <- i8
}

// -----

emithls.func @f(%a: !emithls.array<4xi8>) {
  // expected-error @below {{needs 1 index}}
  emithls.update %a with %a : !emithls.array<4xi8> <- !emithls.array<4xi8>
}

// -----

emithls.func @f(%a: !emithls.array<4xi8>, %i: index, %x: i8) {
  // expected-error @below {{needs 1 index for '!emithls.array<4xi8>', not 2}}
  emithls.update %a[%i, %i] with %x : !emithls.array<4xi8> <- i8
}

// -----

emithls.func @f(%x: i16) {
  %v = emithls.variable as i8
  // expected-error @below {{can't assign 'i16' to 'i8'}}
  emithls.update %v with %x : i8 <- i16
}

// -----

emithls.func @f(%x: i8) {
  %i = emithls.variable as const index = 8
  // expected-error @below {{takes bit 8, but the bits of 'i8' are 0 to 7}}
  %r = emithls.arith.data_range %x(%i, %i) : i8 -> i1
}

// -----

emithls.func @f(%s: !emithls.stream<i8>) {
  // expected-error @below {{has the type 'i16', but the elements of}}
  %x = emithls.stream.read %s : !emithls.stream<i8> -> i16
}

// -----

emithls.func @f(%s: !emithls.stream<i8>) {
  // expected-error @below {{needs a positive depth, not -1}}
  emithls.pragma.stream variable=%s(!emithls.stream<i8>) depth=-1
}

// -----

emithls.func @f(%a: !emithls.array<4xi8>) {
  // expected-error @below {{needs a positive factor, not 0}}
  emithls.pragma.array_partition variable=%a(!emithls.array<4xi8>) type=cyclic factor=0 dim=1
}

// -----

emithls.func @f(%a: !emithls.array<4xi8>) {
  // expected-error @below {{dim must be from 1 to 1, or 0 for all}}
  emithls.pragma.array_partition variable=%a(!emithls.array<4xi8>) type=complete dim=2
}

// -----

emithls.func @f(%a: !emithls.array<4xi8>) {
  // expected-error @below {{takes no factor}}
  emithls.pragma.array_partition variable=%a(!emithls.array<4xi8>) type=complete factor=2
}

// -----

emithls.func @f(%a: !emithls.array<4xi8>) {
  // expected-error @below {{needs both a factor and a dim}}
  emithls.pragma.array_partition variable=%a(!emithls.array<4xi8>) type=block dim=1
}

// -----

emithls.func @f() {
  // expected-error @below {{needs a positive II, not -1}}
  emithls.for %i = 0 to 2 step 1 { emithls.pragma.pipeline II=-1 }
}

// -----

emithls.func @f() {
  // expected-error @below {{expects parent op}}
  emithls.pragma.unroll
}

// -----

emithls.func @f() {
  // expected-error @below {{is const, so it needs an initializer}}
  %c = emithls.variable as const i8
}

// -----

emithls.func @f() {
  // expected-error @below {{needs a literal of type 'i8'}}
  %c = emithls.variable as i8 = true
}

// -----

emithls.func @f() {
  // expected-error @below {{only numbers and arrays of numbers have literals}}
  %c = emithls.variable as !emithls.stream<i8> = dense<1>
}

// -----

emithls.func @f() {
  // expected-error @below {{can't hold a pointer}}
  %c = emithls.variable as !emithls.ptr<i8>
}

// -----

emithls.func @f() {
  // expected-error @below {{must be static and positive}}
  %c = emithls.variable as !emithls.array<?xi8>
}

// -----

emithls.func @f() {
  // expected-error @below {{needs at least one dimension}}
  %c = emithls.variable as !emithls.array<i8>
}

// -----

emithls.func @f() {
  // expected-error @below {{a stream holds integers or floats}}
  %c = emithls.variable as !emithls.stream<index>
}

// -----

emithls.func @f(%x: i8) {
  // expected-error @below {{has the type 'i16', but yields 'i8'}}
  %e = emithls.expr : i16 { emithls.yield %x : i8 }
}

// -----

emithls.func @f(%p: i1) {
  // expected-error @below {{needs at least 2 operands, not 1}}
  %q = emithls.arith.logical_and %p : i1
}

// -----

emithls.func @f(%x: f32) {
  // expected-error @below {{not a known function of <cmath>}}
  %y = emithls.math "system"(%x) : (f32) -> f32
}

// -----

emithls.func @f() {
  // expected-note @below {{declared const here}}
  %c = emithls.variable as const i8 = 1
  // expected-error @below {{can't write to a const variable}}
  emithls.update %c with %c : i8 <- i8
}

// -----

// expected-note @below {{defined here}}
emithls.func @f(%x: i8) {
  // expected-error @below {{has the type '() -> ()', but @f has the type '(i8) -> ()'}}
  emithls.call @f() : () -> ()
}

// -----

// expected-error @below {{has results, so it must end in 'emithls.return'}}
emithls.func @f() -> i8 {}

// -----

// expected-error @below {{can't take 'memref<4xi8>'}}
emithls.func @f(%m: memref<4xi8>) {}

// -----

// LAKSA's manual documents these three forms, but its parser also rejects them.
emithls.func @f() {
  // expected-error @below {{expected 'as'}}
  %v = emithls.variable : i8
}

// -----

emithls.func @f(%x: i8) {
  %v = emithls.variable as i8
  // expected-error @below {{expected 'with'}}
  emithls.update %v, %x : i8
}

// -----

emithls.func @f() {
  // expected-error @below {{'emithls.pragma_pipeline' is unknown}}
  emithls.pragma_pipeline II=1
}
