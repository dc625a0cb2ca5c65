"""Calls of functions that are pure, read, write, allocate, branch or recurse."""

from support.generator.builder import Feature, define_templates, split_symbols

_CORE = """
    %out_int = func.call @hash_pair($operand, $y) : (i32, i32) -> i32

    %out_int = func.call @$(read_element|update_element)($grid, $operand) : ($G, i32) -> i32
"""

_CALLS = """
    func.call @scale_row($grid, $grid2, $size) : ($G, $G, index) -> ()

    %out_grid = func.call @select_grid($cond, $grid, $grid2) : (i1, $G, $G) -> $G

    %out_int, %out_int2 = func.call @swap_through_stack($operand, $operand2) : (i32, i32) -> (i32, i32)

    %out_int = func.call @divide_or_return($x, $key) : (i32, i32) -> i32

    %valid = arith.cmpi sgt, $key, %c0_i32 : i32
    %out_int = scf.if %valid -> i32 {
      %quotient = func.call @divide($x, $key) : (i32, i32) -> i32
      scf.yield %quotient : i32
    } else {
      scf.yield $y : i32
    }

    %buffer = func.call @allocate_pair($x) : (i32) -> memref<2xi32>
    %old = memref.load %buffer[%c1] : memref<2xi32>
    %new = arith.addi %old, $checksum : i32
    memref.store %new, %buffer[%c1] : memref<2xi32>
    %out_int = memref.load %buffer[%c1] : memref<2xi32>
    memref.dealloc %buffer : memref<2xi32>
"""

_CPU_RUNTIME = """
    %out_int = func.call @sum_recursively($grid, $i) : ($G, index) -> i32

    %callee = func.constant @update_element : ($G, i32) -> i32
    %out_int = func.call_indirect %callee($grid, $x) : ($G, i32) -> i32
"""

SYMBOLS = split_symbols("""
    func.func private @hash_pair(%x: i32, %y: i32) -> i32 {
      %factor = arith.constant 17 : i32
      %scaled = arith.muli %x, %factor : i32
      %hash = arith.xori %scaled, %y : i32
      return %hash : i32
    }

    func.func private @read_element(%grid: $G, %x: i32) -> i32 {
      %element = affine.load %grid[1, 2] : $G
      %sum = arith.addi %element, %x : i32
      return %sum : i32
    }

    func.func private @update_element(%grid: $G, %x: i32) -> i32 {
      %old = affine.load %grid[2, 2] : $G
      %doubled = arith.addi %old, %old : i32
      %new = arith.subi %x, %doubled : i32
      affine.store %new, %grid[2, 2] : $G
      return %old : i32
    }

    func.func $(private |)@scale_row(%source: $G, %target: $G, %count: index) {
      affine.for %i = 0 to %count {
        %gain = affine.load %source[2, 1] : $G
        %old = affine.load %target[2, %i] : $G
        %new = arith.addi %old, %gain : i32
        affine.store %new, %target[2, %i] : $G
      }
      return
    }

    func.func private @select_grid(%condition: i1, %first: $G, %second: $G) -> $G {
      %grid = arith.select %condition, %first, %second : $G
      return %grid : $G
    }

    func.func private @swap_through_stack(%x: i32, %y: i32) -> (i32, i32) {
      %slot = memref.alloca() : memref<i32>
      memref.store %x, %slot[] : memref<i32>
      %loaded = memref.load %slot[] : memref<i32>
      return %y, %loaded : i32, i32
    }

    func.func private @divide(%x: i32, %y: i32) -> i32 {
      %quotient = arith.divsi %x, %y : i32
      return %quotient : i32
    }

    func.func private @divide_or_return(%x: i32, %y: i32) -> i32 {
      %zero = arith.constant 0 : i32
      %valid = arith.cmpi sgt, %y, %zero : i32
      cf.cond_br %valid, ^divide, ^invalid
    ^divide:
      %quotient = func.call @divide(%x, %y) : (i32, i32) -> i32
      return %quotient : i32
    ^invalid:
      return %x : i32
    }

    func.func private @allocate_pair(%x: i32) -> memref<2xi32> {
      %pair = memref.alloc() : memref<2xi32>
      affine.store %x, %pair[1] : memref<2xi32>
      return %pair : memref<2xi32>
    }

    func.func private @sum_recursively(%grid: $G, %i: index) -> i32 {
      %zero = arith.constant 0 : index
      %one = arith.constant 1 : index
      %element = memref.load %grid[%i, %one] : $G
      %has_next = arith.cmpi sgt, %i, %zero : index
      %result = scf.if %has_next -> i32 {
        %next = arith.subi %i, %one : index
        memref.store %element, %grid[%next, %i] : $G
        %rest = func.call @sum_recursively(%grid, %next) : ($G, index) -> i32
        %sum = arith.addi %rest, %element : i32
        scf.yield %sum : i32
      } else {
        scf.yield %element : i32
      }
      return %result : i32
    }
""")

STATEMENTS = [
    define_templates(Feature.CORE, 1, _CORE),
    define_templates(Feature.CALLS, 6, _CALLS),
    define_templates(Feature.CPU_RUNTIME, 2, _CPU_RUNTIME),
]
