// Alias analysis: buffers that are provably distinct, and buffers that may alias.

memref.global "private" @table : memref<8xi32> = dense<1>
memref.global "private" constant @fixed : memref<8xi32> = dense<1>
func.func private @external()
func.func private @keep(memref<8xi32>)

func.func @no_caller(%a: memref<8xi32>, %b: memref<8xi32>) {
  // hoist-invariants: %x must stay: %a and %b may be the same buffer; if they never overlap, apply mark-noalias to @no_caller
  affine.for %i = 0 to 8 {
    %x = affine.load %a[0] : memref<8xi32>
    affine.store %x, %b[%i] : memref<8xi32>
  }
  return
}

func.func @attribute(%a: memref<8xi32> {llvm.noalias}, %b: memref<8xi32>) {
  // hoist-invariants: yes
  affine.for %i = 0 to 8 {
    %x = affine.load %a[0] : memref<8xi32>
    affine.store %x, %b[%i] : memref<8xi32>
  }
  return
}

func.func @declared(%p: memref<8xi32>, %q: memref<8xi32>) {
  %a, %b = memref.distinct_objects %p, %q : memref<8xi32>, memref<8xi32>
  // hoist-invariants: yes
  affine.for %i = 0 to 8 {
    %x = affine.load %a[0] : memref<8xi32>
    affine.store %x, %b[%i] : memref<8xi32>
  }
  return
}

func.func @allocations() {
  %a = memref.alloc() : memref<8xi32>
  %b = memref.alloca() : memref<8xi32>
  // hoist-invariants: yes
  affine.for %i = 0 to 8 {
    %x = affine.load %a[0] : memref<8xi32>
    affine.store %x, %b[%i] : memref<8xi32>
  }
  return
}

func.func @view() {
  %b = memref.alloc() : memref<8xi32>
  %a = memref.subview %b[2] [4] [1] : memref<8xi32> to memref<4xi32, strided<[1], offset: 2>>
  // hoist-invariants: %x must stay: %a and %b may be the same buffer
  affine.for %i = 0 to 8 {
    %x = affine.load %a[0] : memref<4xi32, strided<[1], offset: 2>>
    affine.store %x, %b[%i] : memref<8xi32>
  }
  return
}

func.func @choice(%c: i1, %p: memref<8xi32>) {
  %b = memref.alloc() : memref<8xi32>
  %a = arith.select %c, %p, %b : memref<8xi32>
  // hoist-invariants: %x must stay: %a and %b may be the same buffer
  affine.for %i = 0 to 8 {
    %x = affine.load %a[0] : memref<8xi32>
    affine.store %x, %b[%i] : memref<8xi32>
  }
  return
}

func.func @global(%b: memref<8xi32>) {
  %a = memref.get_global @table : memref<8xi32>
  // hoist-invariants: %x must stay: %a and %b may be the same buffer; if they never overlap, apply mark-noalias to @global
  affine.for %i = 0 to 8 {
    %x = affine.load %a[0] : memref<8xi32>
    affine.store %x, %b[%i] : memref<8xi32>
  }
  return
}

func.func @constant_global(%b: memref<8xi32>) {
  %a = memref.get_global @fixed : memref<8xi32>
  // hoist-invariants: yes
  affine.for %i = 0 to 8 {
    %x = affine.load %a[0] : memref<8xi32>
    affine.store %x, %b[%i] : memref<8xi32>
  }
  return
}

func.func private @always_distinct(%a: memref<8xi32>, %b: memref<8xi32>) {
  // hoist-invariants: yes
  affine.for %i = 0 to 8 {
    %x = affine.load %a[0] : memref<8xi32>
    affine.store %x, %b[%i] : memref<8xi32>
  }
  return
}

func.func private @passes_on(%a: memref<8xi32>, %b: memref<8xi32>) {
  call @always_distinct(%b, %a) : (memref<8xi32>, memref<8xi32>) -> ()
  return
}

func.func private @once_the_same(%a: memref<8xi32>, %b: memref<8xi32>) {
  // hoist-invariants: %x must stay: %a and %b may be the same buffer; if they never overlap, apply mark-noalias to @once_the_same
  affine.for %i = 0 to 8 {
    %x = affine.load %a[0] : memref<8xi32>
    affine.store %x, %b[%i] : memref<8xi32>
  }
  return
}

func.func private @address_taken(%a: memref<8xi32>, %b: memref<8xi32>) {
  // hoist-invariants: %x must stay: %a and %b may be the same buffer; if they never overlap, apply mark-noalias to @address_taken
  affine.for %i = 0 to 8 {
    %x = affine.load %a[0] : memref<8xi32>
    affine.store %x, %b[%i] : memref<8xi32>
  }
  return
}

func.func @public(%a: memref<8xi32>, %b: memref<8xi32>) {
  // hoist-invariants: %x must stay: %a and %b may be the same buffer; if they never overlap, apply mark-noalias to @public
  affine.for %i = 0 to 8 {
    %x = affine.load %a[0] : memref<8xi32>
    affine.store %x, %b[%i] : memref<8xi32>
  }
  return
}

func.func @caller() {
  %a = memref.alloc() : memref<8xi32>
  %b = memref.alloca() : memref<8xi32>
  call @always_distinct(%a, %b) : (memref<8xi32>, memref<8xi32>) -> ()
  call @passes_on(%a, %b) : (memref<8xi32>, memref<8xi32>) -> ()
  call @once_the_same(%a, %b) : (memref<8xi32>, memref<8xi32>) -> ()
  call @address_taken(%a, %b) : (memref<8xi32>, memref<8xi32>) -> ()
  call @public(%a, %b) : (memref<8xi32>, memref<8xi32>) -> ()
  call @once_the_same(%a, %a) : (memref<8xi32>, memref<8xi32>) -> ()
  %f = constant @address_taken : (memref<8xi32>, memref<8xi32>) -> ()
  return
}

func.func @called_by_main(%a: memref<8xi32>, %b: memref<8xi32>) {
  // hoist-invariants: %x must stay: %a and %b may be the same buffer; if they never overlap, apply mark-noalias to @called_by_main
  affine.for %i = 0 to 8 {
    %x = affine.load %a[0] : memref<8xi32>
    affine.store %x, %b[%i] : memref<8xi32>
  }
  return
}

func.func @main() {
  %a = memref.alloc() : memref<8xi32>
  %b = memref.alloca() : memref<8xi32>
  call @called_by_main(%a, %b) : (memref<8xi32>, memref<8xi32>) -> ()
  return
}

func.func @local_and_external() {
  %a = memref.alloc() : memref<8xi32>
  // hoist-invariants: yes
  affine.for %i = 0 to 8 {
    %x = affine.load %a[0] : memref<8xi32>
    func.call @external() : () -> ()
  }
  return
}

func.func @escaped_and_external() {
  %a = memref.alloc() : memref<8xi32>
  call @keep(%a) : (memref<8xi32>) -> ()
  // hoist-invariants: %x must stay: the call to @external may write %a
  affine.for %i = 0 to 8 {
    %x = affine.load %a[0] : memref<8xi32>
    func.call @external() : () -> ()
  }
  return
}
