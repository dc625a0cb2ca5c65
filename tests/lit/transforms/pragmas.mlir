// RUN: mlird-opt %s --mlird-unroll-by=factor=4 | FileCheck %s --check-prefix=UNROLL
// RUN: mlird-opt %s --mlird-peel-first | FileCheck %s --check-prefix=PEEL
// RUN: mlird-opt %s --mlird-fuse-loops | FileCheck %s --check-prefix=FUSE
// RUN: mlird-opt %s --mlird-collapse-loops | FileCheck %s --check-prefix=COLLAPSE
// RUN: mlird-opt %s --mlird-interchange-loops | FileCheck %s --check-prefix=SWAP
// RUN: mlird-opt %s --mlird-tile-loops=factor=4 | FileCheck %s --check-prefix=TILE

// UNROLL-LABEL: @strip
// UNROLL:      emithls.for %{{.*}} = 0 to 16 step 4
// UNROLL-NEXT:   pragma.pipeline II=2
// UNROLL-NEXT:   pragma.unroll factor=2
// UNROLL-NEXT:   pragma.array_partition
// UNROLL-NOT:    pragma
// UNROLL:      emithls.for %{{.*}} = 16 to 18 step 1
// UNROLL-NEXT:   pragma.pipeline II=2

// PEEL-LABEL: @strip
// PEEL-NOT:  pragma
// PEEL:      array.write
// PEEL-NEXT: emithls.for %{{.*}} = 1 to 18 step 1
// PEEL-NEXT:   pragma.pipeline II=2

// TILE-LABEL: @strip
// TILE:      emithls.for %{{.*}} = 0 to 18 step 4
// TILE-NEXT:   emithls.for %{{.*}} = 0 to 4 step 1
// TILE-NEXT:     pragma.pipeline II=2
// TILE:          emithls.if
emithls.func @strip(%a: !emithls.array<18xi8>, %x: i8) {
  emithls.for %i = 0 to 18 step 1 {
    emithls.pragma.pipeline II=2
    emithls.pragma.unroll factor=8
    emithls.pragma.array_partition variable=%a(!emithls.array<18xi8>) type=complete
    emithls.array.write %x, %a[%i] : i8 -> !emithls.array<18xi8>
  }
}

// COLLAPSE-LABEL: @nest
// COLLAPSE:      emithls.for %{{.*}} = 0 to 15 step 1
// COLLAPSE-NEXT:   pragma.pipeline II=1
// COLLAPSE-NEXT:   pragma.unroll factor=5

// SWAP-LABEL: @nest
// SWAP-NEXT: emithls.for %{{.*}} = 0 to 5 step 1
// SWAP-NEXT:   pragma.unroll
// SWAP-NEXT:   emithls.for %{{.*}} = 0 to 3 step 1
// SWAP-NEXT:     pragma.pipeline II=1
emithls.func @nest(%a: !emithls.array<3x5xi8>, %x: i8) {
  emithls.for %i = 0 to 3 step 1 {
    emithls.for %j = 0 to 5 step 1 {
      emithls.pragma.pipeline II=1
      emithls.pragma.unroll
      emithls.array.write %x, %a[%i, %j] : i8 -> !emithls.array<3x5xi8>
    }
  }
}

// FUSE-LABEL: @pair
// FUSE-NEXT: emithls.for
// FUSE-NEXT:   pragma.pipeline II=1
// FUSE-NEXT:   array.write
// FUSE-NEXT:   array.write
// FUSE-NEXT: }
emithls.func @pair(%a: !emithls.array<8xi8>, %x: i8) {
  emithls.for %i = 0 to 8 step 1 {
    emithls.pragma.pipeline II=1
    emithls.array.write %x, %a[%i] : i8 -> !emithls.array<8xi8>
  }
  emithls.for %j = 0 to 8 step 1 {
    emithls.pragma.pipeline II=1
    emithls.array.write %x, %a[%j] : i8 -> !emithls.array<8xi8>
  }
}
