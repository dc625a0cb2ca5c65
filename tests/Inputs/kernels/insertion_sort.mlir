// A while loop with a guarded load, inside a counted loop.
func.func @insertion_sort(%keys: memref<12xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c12 = arith.constant 12 : index
  %false = arith.constant false
  scf.for %i = %c1 to %c12 step %c1 {
    %key = memref.load %keys[%i] : memref<12xi32>
    %place = scf.while (%hole = %i) : (index) -> index {
      %has_left = arith.cmpi sgt, %hole, %c0 : index
      %moves = scf.if %has_left -> i1 {
        %left = arith.subi %hole, %c1 : index
        %other = memref.load %keys[%left] : memref<12xi32>
        %greater = arith.cmpi sgt, %other, %key : i32
        scf.yield %greater : i1
      } else {
        scf.yield %false : i1
      }
      scf.condition(%moves) %hole : index
    } do {
    ^bb0(%hole: index):
      %left = arith.subi %hole, %c1 : index
      %other = memref.load %keys[%left] : memref<12xi32>
      memref.store %other, %keys[%hole] : memref<12xi32>
      scf.yield %left : index
    }
    memref.store %key, %keys[%place] : memref<12xi32>
  }
  return
}
