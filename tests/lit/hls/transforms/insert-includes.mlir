// RUN: mlird-opt %s --split-input-file --emithls-insert-includes --emithls-insert-includes | FileCheck %s

// CHECK: module {
// CHECK-NEXT: include "cstddef"
// CHECK-NEXT: include "algorithm"
// CHECK-NEXT: include "ap_int.h"
// CHECK-NEXT: include "hls_stream.h"
// CHECK-NEXT: emithls.func
emithls.func @all(%in: !emithls.array<2x!emithls.stream<ui4>>, %i: index) {
  %least = emithls.arith.min %i, %i : index
}

// -----

// CHECK: module {
// CHECK-NEXT: emithls.func @none
emithls.func @none(%x: f32, %flag: i1) {
}
