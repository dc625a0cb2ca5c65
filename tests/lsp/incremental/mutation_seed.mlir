// Every kind of name that one op can take from another.
#shift = affine_map<(d0)[s0] -> (d0 + s0)>
!row = memref<8xf32>
!pair = !llvm.struct<"pair", (i32, i32)>
#origin = loc("model.py":1:1)
#nested = [#shift, !row]
module attributes {test.tag = #nested} {
  memref.global "private" constant @table : memref<2xi32> = dense<[1, 2]>
  func.func private @external(!pair, f32) -> f32
  module @inner {
    func.func @leaf(%x: i32) -> i32 {
      return %x : i32 loc(#later)
    }
  }
  func.func @branches(%n: i32, %flag: i1) -> i32 {
    %zero = arith.constant 0 : i32
    cf.cond_br %flag, ^left, ^right(%n : i32)
  ^left:
    %twice:2 = arith.mului_extended %n, %n : i32 loc(#origin)
    %sum = arith.addi %twice#0, %twice#1 : i32
    cf.br ^join(%sum : i32)
  ^right(%m: i32):
    %table = memref.get_global @table : memref<2xi32>
    %less = arith.subi %m, %zero : i32
    cf.br ^join(%less : i32)
  ^join(%result: i32):
    return %result : i32
  }
  func.func @loops(%row: !row, %size: index, %pair: !pair) -> f32 {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %start = arith.constant 0.0 : f32
    %offset = arith.addi %size, %c1 : index
    %further = arith.muli %offset, %c1 : index
    affine.for %i = 0 to 4 {
      %at = affine.apply #shift(%i)[%further]
      %x = affine.load %row[%at] : !row
      %y = func.call @external(%pair, %x) : (!pair, f32) -> f32
      affine.store %y, %row[%i] : !row
    }
    %total = scf.for %i = %c0 to %size step %c1 iter_args(%acc = %start) -> f32 {
      %x = memref.load %row[%i] : !row
      %odd = acme.twiddle %x, %acc : f32
      %next = arith.addf %acc, %odd : f32
      scf.yield %next : f32
    }
    %n = arith.constant 3 : i32
    %flag = arith.constant true
    %r = call @branches(%n, %flag) : (i32, i1) -> i32
    acme.region @local(%inside: i32) {
      %x = arith.addi %inside, %r : i32
      acme.yield %x
    }
    return %total : f32
  }
}
#later = loc(callsite(#origin at #origin))
