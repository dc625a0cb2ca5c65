// Passes each row, as a view, to a function that reduces it in parallel.
func.func private @sum_of_squares(%row: memref<?xi32, strided<[?], offset: ?>>) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0 : i32
  %length = memref.dim %row, %c0 : memref<?xi32, strided<[?], offset: ?>>
  %total = scf.parallel (%k) = (%c0) to (%length) step (%c1) init (%zero) -> i32 {
    %x = memref.load %row[%k] : memref<?xi32, strided<[?], offset: ?>>
    %square = arith.muli %x, %x : i32
    scf.reduce(%square : i32) {
    ^bb0(%left: i32, %right: i32):
      %sum = arith.addi %left, %right : i32
      scf.reduce.return %sum : i32
    }
  }
  return %total : i32
}

func.func @row_norms(%matrix: memref<4x6xi32>, %norms: memref<4xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  scf.for %i = %c0 to %c4 step %c1 {
    %odd = memref.subview %matrix[%i, 1] [1, 3] [1, 2] : memref<4x6xi32> to memref<3xi32, strided<[2], offset: ?>>
    %row = memref.cast %odd : memref<3xi32, strided<[2], offset: ?>> to memref<?xi32, strided<[?], offset: ?>>
    %norm = func.call @sum_of_squares(%row) : (memref<?xi32, strided<[?], offset: ?>>) -> i32
    memref.store %norm, %norms[%i] : memref<4xi32>
  }
  return
}
