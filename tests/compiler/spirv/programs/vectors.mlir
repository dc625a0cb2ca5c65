// Transfers that are transposed, masked and out of bounds
func.func @kernel(%m: memref<3x5xf32>, %out: memref<4x4xf32>) -> (vector<4x2xf32>, vector<2x4xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %pad = arith.constant 42.0 : f32
  %mask = vector.create_mask %c2, %c1 : vector<2x4xi1>
  %turned = vector.transfer_read %m[%c2, %c2], %pad {permutation_map = affine_map<(i, j) -> (j, i)>} : memref<3x5xf32>, vector<4x2xf32>
  %some = vector.transfer_read %m[%c0, %c1], %pad, %mask : memref<3x5xf32>, vector<2x4xf32>
  %spread = vector.transfer_read %m[%c1, %c0], %pad {in_bounds = [true, true], permutation_map = affine_map<(i, j) -> (0, j)>} : memref<3x5xf32>, vector<2x4xf32>
  vector.transfer_write %spread, %out[%c1, %c2] : vector<2x4xf32>, memref<4x4xf32>
  return %turned, %some : vector<4x2xf32>, vector<2x4xf32>
}
// -----
// Loads and stores with masks and offsets
func.func @kernel(%m: memref<16xi32>, %out: memref<24xi32>) {
  %c0 = arith.constant 0 : index
  %c3 = arith.constant 3 : index
  %c8 = arith.constant 8 : index
  %c16 = arith.constant 16 : index
  %zero = arith.constant dense<0> : vector<5xi32>
  %offsets = arith.constant dense<[4, 0, 2, 7, 1]> : vector<5xi32>
  %v = vector.load %m[%c3] : memref<16xi32>, vector<5xi32>
  %mask = arith.cmpi sgt, %v, %zero : vector<5xi32>
  %a = vector.maskedload %m[%c8], %mask, %offsets : memref<16xi32>, vector<5xi1>, vector<5xi32> into vector<5xi32>
  %b = vector.gather %m[%c3][%offsets], %mask, %a : memref<16xi32>, vector<5xi32>, vector<5xi1>, vector<5xi32> into vector<5xi32>
  %c = vector.expandload %m[%c0], %mask, %b : memref<16xi32>, vector<5xi1>, vector<5xi32> into vector<5xi32>
  vector.maskedstore %out[%c0], %mask, %a : memref<24xi32>, vector<5xi1>, vector<5xi32>
  vector.scatter %out[%c8][%offsets], %mask, %b : memref<24xi32>, vector<5xi32>, vector<5xi1>, vector<5xi32>
  vector.compressstore %out[%c16], %mask, %c : memref<24xi32>, vector<5xi1>, vector<5xi32>
  affine.vector_store %c, %m[11] : memref<16xi32>, vector<5xi32>
  return
}
// -----
// Lane permutations
func.func @kernel(%a: vector<2x4xi8>, %b: vector<4xi8>, %bit: i1) -> (vector<4x2xi8>, vector<8xi8>, vector<2x4xi8>, i8, vector<2xi32>, vector<4xi8>, vector<2x4xi8>, vector<2xi8>) {
  %at = arith.index_castui %bit : i1 to index
  %turned = vector.transpose %a, [1, 0] : vector<2x4xi8> to vector<4x2xi8>
  %row = vector.extract %a[1] : vector<4xi8> from vector<2x4xi8>
  %woven = vector.interleave %row, %b : vector<4xi8> -> vector<8xi8>
  %lane = vector.extract %b[%at] : i8 from vector<4xi8>
  %put = vector.insert %lane, %a[0, %at] : i8 into vector<2x4xi8>
  %flat = vector.shape_cast %put : vector<2x4xi8> to vector<8xi8>
  %words = vector.bitcast %flat : vector<8xi8> to vector<2xi32>
  %mixed = vector.shuffle %row, %b [7, 0, 0, 5] : vector<4xi8>, vector<4xi8>
  %picked = arith.select %bit, %mixed, %b : vector<4xi8>
  %corner = vector.extract_strided_slice %a {offsets = [0, 1], sizes = [2, 2], strides = [1, 1]} : vector<2x4xi8> to vector<2x2xi8>
  %tall = vector.broadcast %b : vector<4xi8> to vector<2x4xi8>
  %patched = vector.insert_strided_slice %corner, %tall {offsets = [0, 2], strides = [1, 1]} : vector<2x2xi8> into vector<2x4xi8>
  %even, %odd = vector.deinterleave %b : vector<4xi8> -> vector<2xi8>
  return %turned, %woven, %put, %lane, %words, %picked, %patched, %odd : vector<4x2xi8>, vector<8xi8>, vector<2x4xi8>, i8, vector<2xi32>, vector<4xi8>, vector<2x4xi8>, vector<2xi8>
}
// -----
// Products and reductions, carried through a loop and a call
func.func private @twice(%v: vector<2x2xf32>) -> vector<2x2xf32> {
  %w = vector.fma %v, %v, %v : vector<2x2xf32>
  return %w : vector<2x2xf32>
}
func.func @kernel(%a: vector<2x4xf32>, %b: vector<4x2xf32>, %c: vector<2x2xf32>, %n: vector<4xi8>) -> (vector<2x2xf32>, vector<4xf32>, f32, i8, i8, vector<4xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %some = arith.constant dense<[0.0, 1.0, -0.0, 2.0]> : vector<4xf32>
  %sum = scf.for %i = %c0 to %c3 step %c1 iter_args(%acc = %c) -> vector<2x2xf32> {
    %next = vector.contract {indexing_maps = [affine_map<(i, j, k) -> (i, k)>, affine_map<(i, j, k) -> (k, j)>, affine_map<(i, j, k) -> (i, j)>], iterator_types = ["parallel", "parallel", "reduction"]} %a, %b, %acc : vector<2x4xf32>, vector<4x2xf32> into vector<2x2xf32>
    scf.yield %next : vector<2x2xf32>
  }
  %left = vector.extract %b[0] : vector<2xf32> from vector<4x2xf32>
  %more = func.call @twice(%sum) : (vector<2x2xf32>) -> vector<2x2xf32>
  %outer = vector.outerproduct %left, %left, %more : vector<2xf32>, vector<2xf32>
  %columns = vector.multi_reduction <add>, %a, %some [0] : vector<2x4xf32> to vector<4xf32>
  %least = vector.reduction <minimumf>, %columns : vector<4xf32> into f32
  %product = vector.reduction <mul>, %n : vector<4xi8> into i8
  %largest = vector.reduction <maxui>, %n : vector<4xi8> into i8
  %scaled = arith.mulf %columns, %some : vector<4xf32>
  return %outer, %columns, %least, %product, %largest, %scaled : vector<2x2xf32>, vector<4xf32>, f32, i8, i8, vector<4xf32>
}
// -----
// Ops inside a mask
func.func @kernel(%m: memref<6xi32>, %a: vector<2x3xi32>, %b: vector<2xi32>, %f: vector<4xf32>) -> (i32, f32, vector<2xi32>, vector<8xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %pad = arith.constant 77 : i32
  %three = vector.create_mask %c3 : vector<8xi1>
  %v = vector.mask %three { vector.transfer_read %m[%c3], %pad {in_bounds = [true]} : memref<6xi32>, vector<8xi32> } : vector<8xi1> -> vector<8xi32>
  vector.mask %three { vector.transfer_write %v, %m[%c1] {in_bounds = [true]} : vector<8xi32>, memref<6xi32> } : vector<8xi1>
  %top = vector.mask %three { vector.reduction <maxsi>, %v : vector<8xi32> into i32 } : vector<8xi1> -> i32
  %some = vector.constant_mask [3] : vector<4xi1>
  %sum = vector.mask %some { vector.reduction <add>, %f : vector<4xf32> into f32 } : vector<4xi1> -> f32
  %corner = vector.constant_mask [2, 2] : vector<2x3xi1>
  %rows = vector.mask %corner { vector.multi_reduction <mul>, %a, %b [1] : vector<2x3xi32> to vector<2xi32> } : vector<2x3xi1> -> vector<2xi32>
  affine.for %i = 0 to 2 {
    %pair = affine.vector_load %m[%i * 2 + 2] : memref<6xi32>, vector<2xi32>
    affine.vector_store %pair, %m[%i] : memref<6xi32>, vector<2xi32>
  }
  return %top, %sum, %rows, %v : i32, f32, vector<2xi32>, vector<8xi32>
}
// -----
// A contraction dimension that is absent from the result
func.func @kernel(%a: vector<1x1x2xi32>, %b: vector<1x3x2xi32>, %c: vector<1x3xi32>) -> vector<1x3xi32> {
  %sum = vector.contract {indexing_maps = [affine_map<(b, i, j, k) -> (b, i, k)>, affine_map<(b, i, j, k) -> (b, j, k)>, affine_map<(b, i, j, k) -> (i, j)>], iterator_types = ["reduction", "parallel", "parallel", "reduction"]} %a, %b, %c : vector<1x1x2xi32>, vector<1x3x2xi32> into vector<1x3xi32>
  return %sum : vector<1x3xi32>
}
