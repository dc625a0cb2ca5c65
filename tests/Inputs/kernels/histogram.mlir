// Counts the first rows of a buffer of dynamic height, at indices that come from the data.
func.func @histogram(%samples: memref<?x4xi8>, %limit: i32, %bins: memref<16xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %c5 = arith.constant 5 : index
  %one = arith.constant 1 : i32
  %low = arith.constant 15 : i8
  %wanted = arith.index_castui %limit : i32 to index
  %rows = arith.minui %wanted, %c5 : index
  scf.for %row = %c0 to %rows step %c1 {
    scf.for %column = %c0 to %c4 step %c1 {
      %sample = memref.load %samples[%row, %column] : memref<?x4xi8>
      %nibble = arith.andi %sample, %low : i8
      %bin = arith.index_castui %nibble : i8 to index
      %count = memref.load %bins[%bin] : memref<16xi32>
      %more = arith.addi %count, %one : i32
      memref.store %more, %bins[%bin] : memref<16xi32>
    }
  }
  return
}
