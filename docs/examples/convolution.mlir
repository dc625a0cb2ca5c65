// A 3x3 convolution of a 32x32 image, followed by a ReLU.
func.func @convolve(%image: memref<32x32xi16>, %kernel: memref<3x3xi16>, %result: memref<30x30xi32> {llvm.noalias}) {
  %zero = arith.constant 0 : i32
  affine.for %row = 0 to 30 {
    affine.for %col = 0 to 30 {
      %window = affine.for %i = 0 to 3 iter_args(%rows = %zero) -> i32 {
        %line = affine.for %j = 0 to 3 iter_args(%sum = %rows) -> i32 {
          %pixel = affine.load %image[%row + %i, %col + %j] : memref<32x32xi16>
          %weight = affine.load %kernel[%i, %j] : memref<3x3xi16>
          %wide_pixel = arith.extsi %pixel : i16 to i32
          %wide_weight = arith.extsi %weight : i16 to i32
          %product = arith.muli %wide_pixel, %wide_weight : i32
          %next = arith.addi %sum, %product : i32
          affine.yield %next : i32
        }
        affine.yield %line : i32
      }
      %active = func.call @relu(%window) : (i32) -> i32
      affine.store %active, %result[%row, %col] : memref<30x30xi32>
    }
  }
  return
}

func.func @relu(%x: i32) -> i32 {
  %zero = arith.constant 0 : i32
  %positive = arith.maxsi %x, %zero : i32
  return %positive : i32
}
