// SSA names are preserved through bufferization and op expansion.
// RUN: mlird preview %s --target hls | FileCheck %s --match-full-lines

//      CHECK: for (int round = 0; round < 3; round++) {
//      CHECK:   for (int column = 0; column < 4; column++) {
// CHECK-NEXT:     ap_int<32> cell = {{.*}}[column];
// CHECK-NEXT:     {{.*}}[column] = cell * cell + column;
func.func @rounds(%start: tensor<4xi32>) -> tensor<4xi32> {
  %end = affine.for %round = 0 to 3 iter_args(%state = %start) -> tensor<4xi32> {
    %next = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
        outs(%state : tensor<4xi32>) {
    ^bb0(%cell: i32):
      %column = linalg.index 0 : index
      %0 = arith.index_cast %column : index to i32
      %1 = arith.muli %cell, %cell : i32
      %2 = arith.addi %1, %0 : i32
      linalg.yield %2 : i32
    } -> tensor<4xi32>
    affine.yield %next : tensor<4xi32>
  }
  return %end : tensor<4xi32>
}

// Division of a non-negative index needs no rounding adjustment.
// CHECK: out[n / 3][n % 3] = x;
func.func @flat(%out: memref<2x3xi8>, %x: i8) {
  affine.for %n = 0 to 6 {
    %row, %column = affine.delinearize_index %n into (2, 3) : index, index
    memref.store %x, %out[%row, %column] : memref<2x3xi8>
  }
  return
}
