// Every op round-trips through custom syntax, generic syntax and bytecode.
// RUN: mlird-opt %s -o %t
// RUN: FileCheck %s < %t
// RUN: mlird-opt %t | diff %t -
// RUN: mlird-opt %s --mlir-print-op-generic | tee %t.generic | mlird-opt | diff %t -
// RUN: FileCheck %s --check-prefix=GENERIC < %t.generic
// RUN: mlird-opt %s --emit-bytecode | mlird-opt | diff %t -
// Bytecode from the first release must remain readable.
// RUN: mlird-opt %S/Inputs/syntax.mlirbc | diff %t -

// CHECK: emithls.include "ap_int.h"
emithls.include "ap_int.h"
// CHECK: emithls.global @table as const !emithls.array<2xi8> = dense<[1, -2]>
emithls.global @table as const !emithls.array<2xi8> = dense<[1, -2]>
emithls.global @state as !emithls.array<2xf32>

// CHECK: emithls.func @nothing() {
emithls.func @nothing() {}

// CHECK-LABEL: emithls.func @names
emithls.func @names(%a: i32) attributes {note = 1} {
  // CHECK-NEXT: %const_int32_0 = emithls.variable as const i32 = -5
  // CHECK-NEXT: %const_int32_1 = emithls.variable as const i32 = %arg0
  // CHECK-NEXT: %var_int32_0 = emithls.variable as i32 {kept}
  // CHECK-NEXT: %var0 = emithls.variable as f32 = 1.5
  // CHECK-NEXT: %const_index_0 = emithls.variable as const index = 1
  // CHECK-NEXT: %var_array_0 = emithls.variable as !emithls.array<2x2xi8> = dense<7>
  // CHECK-NEXT: %var_array_1 = emithls.variable as !emithls.array<2x!emithls.stream<f16>>
  // CHECK-NEXT: %var_stream_0 = emithls.variable as !emithls.stream<ui8>
  // CHECK-NEXT: %var_int1_0 = emithls.variable as i1 = true
  %0 = emithls.variable as const i32 = -5
  %1 = emithls.variable as const i32 = %a
  %2 = emithls.variable as i32 {kept}
  %3 = emithls.variable as f32 = 1.5
  %4 = emithls.variable as const index = 1
  %5 = emithls.variable as !emithls.array<2x2xi8> = dense<7>
  %6 = emithls.variable as !emithls.array<2x!emithls.stream<f16>>
  %7 = emithls.variable as !emithls.stream<ui8>
  %8 = emithls.variable as i1 = true
  // CHECK-NEXT: emithls.for %idx0 = -2 to 8 step 3 {
  // GENERIC: "emithls.for"() <{lowerBound = -2 : index, step = 3 : index, upperBound = 8 : index}>
  emithls.for %i = -2 to 8 step 3 {
    // CHECK-NEXT: emithls.if %var_int1_0 {
    emithls.if %8 {
      // CHECK-NEXT: emithls.for %idx1 = 0 to 2 step 1 {
      emithls.for %j = 0 to 2 step 1 {
        // CHECK-NEXT: %var_int32_1 = emithls.variable as i32
        %nested = emithls.variable as i32
        // CHECK-NEXT: %expr1 = emithls.expr : index {
        // CHECK-NEXT: %expr0 = emithls.expr {kept} : index {
        %outer = emithls.expr : index {
          %inner = emithls.expr {kept} : index {
            emithls.yield %j : index
          }
          emithls.yield %inner : index
        }
        // CHECK: emithls.update %var_array_0[%idx1, %expr1] with %var_array_0[%idx1, %idx1] : !emithls.array<2x2xi8> <- !emithls.array<2x2xi8>
        // GENERIC: operandSegmentSizes = array<i32: 1, 2, 1, 2>
        emithls.update %5[%j, %outer] with %5[%j, %j] : !emithls.array<2x2xi8> <- !emithls.array<2x2xi8>
        // CHECK: } {kept}
      } {kept}
      // CHECK-NEXT: } else {
    } else {
      emithls.arith.fused mul, %2, %0 : i32
    }
  }
}

// CHECK-LABEL: emithls.func @arithmetic(%arg0: i32, %arg1: f32, %arg2: index) -> (i1, f32) {
emithls.func @arithmetic(%a: i32, %x: f32, %i: index) -> (i1, f32) {
  %0 = emithls.arith.add %a, %a : i32
  %1 = emithls.arith.sub %a, %a : i32
  %2 = emithls.arith.mul %a, %a : i32
  %3 = emithls.arith.div %a, %a : i32
  %4 = emithls.arith.rem %a, %a : i32
  %5 = emithls.arith.and %a, %a : i32
  %6 = emithls.arith.or %a, %a : i32
  %7 = emithls.arith.xor %a, %a : i32
  %8 = emithls.arith.shl %a, %a : i32
  %9 = emithls.arith.shr %a, %a : i32
  %10 = emithls.arith.min %a, %a : i32
  %11 = emithls.arith.max %a, %a : i32
  %12 = emithls.arith.neg %x : f32
  // CHECK: emithls.arith.cmp lt, %0, %1 : i32
  // GENERIC: <{predicate = 2 : i32}>
  %13 = emithls.arith.cmp lt, %0, %1 : i32
  %14 = emithls.arith.logical_and %13, %13, %13 : i1
  %15 = emithls.arith.logical_or %13, %14 : i1
  %16 = emithls.arith.select %13, %a, %a : i32
  %17 = emithls.arith.cast %a : i32 to ui8
  %18 = emithls.arith.bitcast %a : i32 to f32
  // CHECK: emithls.arith.data_range %arg0(%arg2, %arg2) : i32 -> i4
  %19 = emithls.arith.data_range %a(%i, %i) : i32 -> i4
  // CHECK: emithls.math "pow"(%arg1, %arg1) : (f32, f32) -> f32
  %20 = emithls.math "pow"(%x, %x) : (f32, f32) -> f32
  emithls.return %15, %20 : i1, f32
}

// CHECK-LABEL: emithls.func @memory
emithls.func @memory(%p: !emithls.ptr<i8>, %s: !emithls.stream<i8>, %ss: !emithls.array<2x!emithls.stream<i8>>, %a: !emithls.array<4xi8>, %n: index) {
  emithls.top_interface
  // CHECK: emithls.pragma.inline off
  // CHECK-NEXT: emithls.pragma.array_partition variable=%arg3(!emithls.array<4xi8>) type=block factor=2 dim=1
  // CHECK-NEXT: emithls.pragma.array_partition variable=%arg3(!emithls.array<4xi8>) type=complete{{$}}
  // CHECK-NEXT: emithls.pragma.bind_storage variable=%arg1(!emithls.stream<i8>) type=fifo impl=srl
  // CHECK-NEXT: emithls.pragma.stream variable=%arg1(!emithls.stream<i8>) depth=4
  // GENERIC: <{part_dim = 1 : i32, part_factor = 2 : i32, part_type = 1 : i32}>
  // GENERIC: <{storage_impl = 2 : i32, storage_type = 0 : i32}>
  emithls.pragma.inline off
  emithls.pragma.array_partition variable=%a(!emithls.array<4xi8>) type=block factor=2 dim=1
  emithls.pragma.array_partition variable=%a(!emithls.array<4xi8>) type=complete
  emithls.pragma.bind_storage variable=%s(!emithls.stream<i8>) type=fifo impl=srl
  emithls.pragma.stream variable=%s(!emithls.stream<i8>) depth=4
  %table = emithls.get_global @table : !emithls.array<2xi8>
  // CHECK: emithls.dynamic_for %idx0 = %arg4 to %arg4 step %arg4 : index {
  emithls.dynamic_for %i = %n to %n step %n : index {
    // CHECK-NEXT: emithls.pragma.pipeline II=2 style=flp
    // CHECK-NEXT: emithls.pragma.unroll factor=2
    emithls.pragma.pipeline II=2
    emithls.pragma.unroll factor=2
    %0 = emithls.array.ptr_read %p[%i] : !emithls.ptr<i8> -> i8
    emithls.array.ptr_write %0, %p[%i] : i8 -> !emithls.ptr<i8>
    %1 = emithls.array.read %table[%i] : !emithls.array<2xi8> -> i8
    emithls.array.write %1, %a[%i] : i8 -> !emithls.array<4xi8>
    %2 = emithls.stream.read %s : !emithls.stream<i8> -> i8
    emithls.stream.write %2 to %ss[%i] : i8 -> !emithls.array<2x!emithls.stream<i8>>
  }
  %more = emithls.variable as i1 = false
  emithls.while {
    emithls.pragma.pipeline II=1 style=stp
    emithls.break_unless %more
  }
  emithls.pragma.dataflow {
    // CHECK: emithls.call @nothing() : () -> ()
    emithls.call @nothing() : () -> ()
  }
}

// CHECK-LABEL: func.func @helpers
func.func @helpers(%token: memref<4xi8>, %sums: memref<4xi32>, %x: i8) {
  affine.for %i = 0 to 4 {
    // CHECK: %linebuf_0 = emithls.helper.linebuf %arg0 num_chan [4] num_line 2 keep %arg3 : memref<4xi8> -> !emithls.array<4x2x4xi8>
    // CHECK: %window_0 = emithls.helper.window %linebuf_0 from [%arg3, %arg3] :
    // CHECK: emithls.helper.accumulate %arg1 at [%arg3] add %arg2 : memref<4xi32> cast i8
    %lines = emithls.helper.linebuf %token num_chan [4] num_line 2 keep %i : memref<4xi8> -> !emithls.array<4x2x4xi8>
    %window = emithls.helper.window %lines from [%i, %i] : !emithls.array<4x2x4xi8> -> !emithls.array<4x3x3xi8>
    emithls.helper.accumulate %sums at [%i] add %x : memref<4xi32> cast i8
  }
  return
}
