// A bitwise CRC-32: unsigned shifts and masks.
func.func @crc32(%bytes: memref<12xi8>) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  %length = memref.dim %bytes, %c0 : memref<12xi8>
  %one = arith.constant 1 : i32
  %ones = arith.constant -1 : i32
  %polynomial = arith.constant 0xEDB88320 : i32
  %all = scf.for %i = %c0 to %length step %c1 iter_args(%crc = %ones) -> i32 {
    %byte = memref.load %bytes[%i] : memref<12xi8>
    %word = arith.extui %byte : i8 to i32
    %mixed = arith.xori %crc, %word : i32
    %done = scf.for %bit = %c0 to %c8 step %c1 iter_args(%rest = %mixed) -> i32 {
      %odd = arith.trunci %rest : i32 to i1
      %shifted = arith.shrui %rest, %one : i32
      %reduced = arith.xori %shifted, %polynomial : i32
      %next = arith.select %odd, %reduced, %shifted : i32
      scf.yield %next : i32
    }
    scf.yield %done : i32
  }
  %checksum = arith.xori %all, %ones : i32
  return %checksum : i32
}
