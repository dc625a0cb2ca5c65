// A fixed-point filter whose delay line is a global, one call for each sample.
memref.global "private" @delay : memref<4xi16> = dense<0>
memref.global "private" constant @taps : memref<4xi16> = dense<[3000, -12000, 20000, 511]>

func.func private @filter(%sample: i16, %coefficients: memref<4xi16>) -> i16 {
  %zero = arith.constant 0 : i32
  %point = arith.constant 8 : i32
  %delay = memref.get_global @delay : memref<4xi16>
  affine.for %i = 0 to 3 {
    %older = affine.load %delay[2 - %i] : memref<4xi16>
    affine.store %older, %delay[3 - %i] : memref<4xi16>
  }
  affine.store %sample, %delay[0] : memref<4xi16>
  %total = affine.for %i = 0 to 4 iter_args(%acc = %zero) -> i32 {
    %x = affine.load %delay[%i] : memref<4xi16>
    %h = affine.load %coefficients[%i] : memref<4xi16>
    %wide_x = arith.extsi %x : i16 to i32
    %wide_h = arith.extsi %h : i16 to i32
    %term = arith.muli %wide_x, %wide_h : i32
    %sum = arith.addi %acc, %term : i32
    affine.yield %sum : i32
  }
  %scaled = arith.shrsi %total, %point : i32
  %out = arith.trunci %scaled : i32 to i16
  return %out : i16
}

func.func @fir(%in: memref<16xi16>, %out: memref<16xi16>) {
  %taps = memref.get_global @taps : memref<4xi16>
  affine.for %n = 0 to 16 {
    %sample = affine.load %in[%n] : memref<16xi16>
    %filtered = func.call @filter(%sample, %taps) : (i16, memref<4xi16>) -> i16
    affine.store %filtered, %out[%n] : memref<16xi16>
  }
  return
}
