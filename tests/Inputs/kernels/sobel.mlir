// A 3x3 convolution that skips what lies outside the image, and saturates.
#inside = affine_set<(y, x) : (y - 1 >= 0, 6 - y >= 0, x - 1 >= 0, 7 - x >= 0)>
#shift = affine_map<(a, b) -> (a + b)>
memref.global "private" constant @weights : memref<3x3xi8> = dense<[[-1, 0, 1], [-2, 0, 2], [-1, 0, 1]]>

func.func @sobel(%image: memref<6x7xi8>, %edges: memref<6x7xi8>) {
  %zero = arith.constant 0 : i16
  %white = arith.constant 255 : i16
  %weights = memref.get_global @weights : memref<3x3xi8>
  affine.for %y = 0 to 6 {
    affine.for %x = 0 to 7 {
      %gradient = affine.for %dy = 0 to 3 iter_args(%total = %zero) -> i16 {
        %row = affine.for %dx = 0 to 3 iter_args(%partial = %total) -> i16 {
          %py = affine.apply #shift(%y, %dy)
          %px = affine.apply #shift(%x, %dx)
          %next = affine.if #inside(%py, %px) -> i16 {
            %pixel = affine.load %image[%y + %dy - 1, %x + %dx - 1] : memref<6x7xi8>
            %weight = affine.load %weights[%dy, %dx] : memref<3x3xi8>
            %p = arith.extui %pixel : i8 to i16
            %w = arith.extsi %weight : i8 to i16
            %term = arith.muli %p, %w : i16
            %sum = arith.addi %partial, %term : i16
            affine.yield %sum : i16
          } else {
            affine.yield %partial : i16
          }
          affine.yield %next : i16
        }
        affine.yield %row : i16
      }
      %size = math.absi %gradient : i16
      %clipped = arith.minsi %size, %white : i16
      %byte = arith.trunci %clipped : i16 to i8
      affine.store %byte, %edges[%y, %x] : memref<6x7xi8>
    }
  }
  return
}
