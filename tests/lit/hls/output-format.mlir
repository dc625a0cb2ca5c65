// The C++ preserves SSA names, and has only the required casts and parentheses.
// RUN: mlird preview %s --target hls | FileCheck %s --match-full-lines
// RUN: mlird-opt %s --convert-to-emithls | FileCheck %s --check-prefix=DIALECT

//      CHECK: void casts(ap_int<8> a, ap_int<8> b, ap_int<8> &result0, ap_int<8> &result1, ap_int<32> &result2)
// CHECK-NEXT: {
// CHECK-NEXT:   result0 = (a + b) * a - b;
// CHECK-NEXT:   result1 = ap_int<8>(a - b) >> 1;
// CHECK-NEXT:   result2 = ap_uint<8>(a) * b / 3;
// DIALECT-LABEL: emithls.func @casts(%arg0: i8, %arg1: i8) -> (i8, i8, i32)
// DIALECT: emithls.arith.cast %arg0 : i8 to ui8
func.func @casts(%a: i8, %b: i8) -> (i8, i8, i32) {
  %one = arith.constant 1 : i8
  %three = arith.constant 3 : i32
  %0 = arith.addi %a, %b : i8
  %1 = arith.muli %0, %a : i8
  %2 = arith.subi %1, %b : i8
  %3 = arith.subi %a, %b : i8
  %4 = arith.shrsi %3, %one : i8
  %5 = arith.extui %a : i8 to i32
  %6 = arith.extsi %b : i8 to i32
  %7 = arith.muli %5, %6 : i32
  %8 = arith.divsi %7, %three : i32
  return %2, %4, %8 : i8, i8, i32
}

//      CHECK: void main_(float A[4][4], float x[][4], int64_t n, float &result)
// CHECK-NEXT: {
// CHECK-NEXT:   float total = 0.0f;
// CHECK-NEXT:   i_loop:
// CHECK-NEXT:   for (int64_t i = 0; i < n; i++) {
// CHECK-NEXT:     j_loop:
// CHECK-NEXT:     for (int j = 1; j < 4; j++) {
// CHECK-NEXT:       if (i >= j) {
// CHECK-NEXT:         total += A[i % 4][j - 1] * x[i + 1][j];
// CHECK-NEXT:       }
// CHECK-NEXT:     }
// CHECK-NEXT:   }
// CHECK-NEXT:   result = total;
// DIALECT-LABEL: emithls.func @main
// DIALECT: emithls.dynamic_for %idx0
// DIALECT-NEXT: emithls.for %idx1 = 1 to 4 step 1
func.func @main(%A: memref<4x4xf32>, %x: memref<?x4xf32>, %n: index) -> f32 {
  %zero = arith.constant 0.0 : f32
  %r = affine.for %i = 0 to %n iter_args(%total = %zero) -> f32 {
    %row = affine.for %j = 1 to 4 iter_args(%partial = %total) -> f32 {
      %next = affine.if affine_set<(i, j) : (i - j >= 0)>(%i, %j) -> f32 {
        %a = affine.load %A[%i mod 4, %j - 1] : memref<4x4xf32>
        %b = affine.load %x[%i + 1, %j] : memref<?x4xf32>
        %product = arith.mulf %a, %b : f32
        %sum = arith.addf %partial, %product : f32
        affine.yield %sum : f32
      } else {
        affine.yield %partial : f32
      }
      affine.yield %next : f32
    }
    affine.yield %row : f32
  }
  return %r : f32
}

//      CHECK:   while (x != 0) {
// CHECK-NEXT:     x = x >> 1;
// CHECK-NEXT:   }
func.func @branches(%start: i32) -> i32 {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  cf.br ^test(%start : i32)
^test(%x: i32):
  %done = arith.cmpi eq, %x, %zero : i32
  cf.cond_br %done, ^exit, ^step
^step:
  %half = arith.shrsi %x, %one : i32
  cf.br ^test(%half : i32)
^exit:
  return %x : i32
}

// The C library already declares this function.
//      CHECK: void abort_()
func.func @abort() {
  return
}

// Either dimension of size 1 may be the one that is dropped.
// CHECK: result = t[0][{{.*}}];
func.func @ambiguous_slice(%t: tensor<1x8x8x8xi32>, %i: index) -> i32 {
  %c0 = arith.constant 0 : index
  %slice = tensor.extract_slice %t[0, %i, %i, %i] [1, 2, 1, 2] [2, 3, 4, 5] : tensor<1x8x8x8xi32> to tensor<1x2x2xi32>
  %x = tensor.extract %slice[%c0, %i, %i] : tensor<1x2x2xi32>
  return %x : i32
}
