"""Accesses, allocations, views, layouts, globals and atomics of memrefs."""

from support.generator.builder import GRID, Builder, Feature, Index, Statement, define_templates, split_symbols


def _choose_element(builder: Builder) -> tuple[str, str]:
    """Returns the dialect and the operands of an access, such as `affine` and `%a[%i, 2] : memref<...>`."""
    indices: list[Index | None] = [*builder.indices[-2:], None, None][:2]
    if builder.draw_chance(0.25):
        indices = [builder.random.choice([*builder.indices, None]) for _ in range(2)]
    is_affine = all(index.is_affine for index in indices if index) and builder.draw_chance(0.8)
    subscripts = []
    for index in indices:
        offset = builder.random.choice([0, 0, 0, 0, 1, -1])
        if index is None:
            subscripts.append(str(2 + offset) if is_affine else builder.get_constant(2 + offset, "index"))
        elif offset == 0:
            subscripts.append(index.name)
        elif is_affine:
            subscripts.append(f"{index.name} {'+' if offset > 0 else '-'} 1")
        else:
            addend = builder.get_constant(offset, "index")
            subscripts.append(builder.emit_value(f"arith.addi {index.name}, {addend} : index"))
    return "affine" if is_affine else "memref", f"{builder.choose_value('grid')}[{', '.join(subscripts)}] : {GRID}"


def emit_load(builder: Builder) -> None:
    dialect, element = _choose_element(builder)
    builder.update_checksum(builder.emit_value(f"{dialect}.load {element}", "x"))


def emit_store(builder: Builder) -> None:
    dialect, element = _choose_element(builder)
    builder.emit_line(f"{dialect}.store {builder.checksum}, {element}")


def _emit_update(builder: Builder) -> None:
    emit_load(builder)
    emit_store(builder)


_VIEWS = """
    %out_grid = memref.alloca() : $G
    memref.copy $grid, %out_grid : $G to $G

    %out_grid = arith.select $cond, $grid, $grid2 : $G

    %out_grid = scf.if $cond -> $G {
      scf.yield $grid : $G
    } else {
      scf.yield $grid2 : $G
    }

    %out_grid, %out_grid2 = scf.for %n = %c0 to $size step %c1 iter_args(%source = $grid, %target = $grid2) -> ($G, $G) {
      %element = memref.load %source[%n, $j] : $G
      %next = arith.addi %element, $x : i32
      memref.store %next, %target[$i, %n] : $G
      scf.yield %target, %source : $G, $G
    }

    %dynamic = memref.cast $grid : $G to memref<?x6xi32>
    %out_index = memref.dim %dynamic, %c0 : memref<?x6xi32>
    %out_grid = memref.cast %dynamic : memref<?x6xi32> to $G

    %out_grid = memref.assume_alignment $grid, 4 : $G

    %flat = memref.collapse_shape $grid [[0, 1]] : $G into memref<36xi32>
    %offset = arith.muli $i, %c7 : index
    memref.store $checksum, %flat[%offset] : memref<36xi32>
    %out_grid = memref.expand_shape %flat [[0, 1]] output_shape [6, 6] : memref<36xi32> into $G

    %tile = memref.subview $grid[$i, 1] [2, 3] [1, 2] : $G to memref<2x3xi32, strided<[6, 2], offset: ?>>
    %out_int = memref.load %tile[$(%c0|%c1), %c1] : memref<2x3xi32, strided<[6, 2], offset: ?>>
    memref.store $checksum, %tile[%c1, $(%c0|%c1|%c2)] : memref<2x3xi32, strided<[6, 2], offset: ?>>

    %column = memref.subview $grid[0, $j] [6, 1] [1, 1] : $G to memref<6xi32, strided<[6], offset: ?>>
    %out_int = memref.load %column[$i] : memref<6xi32, strided<[6], offset: ?>>
    memref.store $checksum, %column[$k] : memref<6xi32, strided<[6], offset: ?>>

    %transposed = memref.transpose $grid (d0, d1) -> (d1, d0) : $G to memref<6x6xi32, strided<[1, 6]>>
    %out_int = memref.load %transposed[$i, $j] : memref<6x6xi32, strided<[1, 6]>>
    memref.store $checksum, %transposed[$j, $k] : memref<6x6xi32, strided<[1, 6]>>

    %scratch = memref.alloc() : memref<6xi32>
    %row = memref.subview $grid[$i, 0] [1, 6] [1, 1] : $G to memref<6xi32, strided<[1], offset: ?>>
    %column = memref.subview $grid2[0, $j] [6, 1] [1, 1] : $G to memref<6xi32, strided<[6], offset: ?>>
    memref.copy %row, %scratch : memref<6xi32, strided<[1], offset: ?>> to memref<6xi32>
    memref.copy %scratch, %column : memref<6xi32> to memref<6xi32, strided<[6], offset: ?>>
    memref.dealloc %scratch : memref<6xi32>

    %scratch = memref.alloc() : memref<i32>
    memref.store $checksum, %scratch[] : memref<i32>
    memref.store $x, $grid[$i, $j] : $G
    %out_int = memref.load %scratch[] : memref<i32>
    memref.dealloc %scratch : memref<i32>
"""

_LAYOUTS = """
    %view = memref.reinterpret_cast $grid to offset: [7], sizes: [5, 5], strides: [1, 1] : $G to memref<5x5xi32, strided<[1, 1], offset: 7>>
    affine.for %n = 0 to 3 {
      affine.for %m = 0 to 3 {
        %old = affine.load %view[%n, %m] : memref<5x5xi32, strided<[1, 1], offset: 7>>
        %scaled = arith.muli %old, %c3_i32 : i32
        %index = arith.index_cast %n : index to i32
        %new = arith.addi %scaled, %index : i32
        affine.store %new, %view[%n, %m] : memref<5x5xi32, strided<[1, 1], offset: 7>>
      }
    }

    %broadcast = memref.alloca() : memref<5xi32, strided<[0]>>
    memref.store $x, %broadcast[$j] : memref<5xi32, strided<[0]>>
    memref.store $checksum, %broadcast[$i] : memref<5xi32, strided<[0]>>
    %out_int = memref.load %broadcast[$j] : memref<5xi32, strided<[0]>>

    %base = memref.reinterpret_cast $grid to offset: [0], sizes: [], strides: [] : $G to memref<i32>
    %out_int = func.call @load_through_base(%base, $i) : (memref<i32>, index) -> i32

    %base, %offset, %sizes:2, %strides:2 = memref.extract_strided_metadata $grid : $G -> memref<i32>, index, index, index, index, index
    %out_grid = memref.reinterpret_cast %base to offset: [0], sizes: [6, 6], strides: [6, 1] : memref<i32> to $G
    %out_index = arith.addi %sizes#0, %strides#1 : index

    %view = memref.reinterpret_cast $grid to offset: [0], sizes: [4, 9], strides: [9, 1] : $G to memref<4x9xi32>
    %out_int = memref.load %view[$k, $j] : memref<4x9xi32>
    memref.store $checksum, %view[%c1, $i] : memref<4x9xi32>
"""

_GLOBALS = """
    %out_grid = memref.get_global @grid$(0|1|2) : $G

    %counter = memref.get_global @counter : memref<i32>
    %out_int = memref.load %counter[] : memref<i32>

    %counter = memref.get_global @counter : memref<i32>
    memref.store $checksum, %counter[] : memref<i32>

    %table = memref.get_global @table : memref<5xi32>
    %out_int = memref.load %table[$i] : memref<5xi32>

    %out_int = func.call @advance_counter($x) : (i32) -> i32
"""

_ATOMICS = """
    %out_int = memref.atomic_rmw $(addi|assign|maxs|minu|ori|andi) $x, $grid[$i, $j] : (i32, $G) -> i32

    %unused = memref.atomic_rmw addi $x, $grid[$i, $j] : (i32, $G) -> i32

    %unused = memref.generic_atomic_rmw $grid[$i, $j] : $G {
    ^bb0(%old: i32):
      %scaled = arith.muli %old, %c3_i32 : i32
      %new = arith.addi %scaled, $x : i32
      memref.atomic_yield %new : i32
    }
"""

_CPU_RUNTIME = """
    %count = arith.addi $i, %c1 : index
    %buffer = memref.alloc(%count) : memref<?xi32>
    memref.store $checksum, %buffer[$i] : memref<?xi32>
    %out_index = memref.dim %buffer, %c0 : memref<?xi32>
    %out_int = memref.load %buffer[$i] : memref<?xi32>
    memref.dealloc %buffer : memref<?xi32>

    %buffer = memref.alloc() : memref<2xi32>
    memref.store $checksum, %buffer[%c1] : memref<2xi32>
    %grown = memref.realloc %buffer : memref<2xi32> to memref<8xi32>
    %out_int = memref.load %grown[%c1] : memref<8xi32>
    memref.dealloc %grown : memref<8xi32>

    %bytes = memref.alloca() {alignment = 8} : memref<32xi8>
    %first = memref.view %bytes[%c0][] : memref<32xi8> to memref<6xi32>
    %second = memref.view %bytes[%c4][] : memref<32xi8> to memref<6xi32>
    memref.store $x, %first[$i] : memref<6xi32>
    memref.store $checksum, %second[$k] : memref<6xi32>
    %out_int = memref.load %first[$i] : memref<6xi32>

    %slot = memref.alloca() : memref<$G>
    %local = memref.alloca() : $G
    memref.copy $grid, %local : $G to $G
    func.call @store_grid(%slot, $(%local|$grid2)) : (memref<$G>, $G) -> ()
    %out_grid = memref.load %slot[] : memref<$G>

    %unranked = memref.cast $grid : $G to memref<*xi32>
    %out_index = memref.rank %unranked : memref<*xi32>
    %out_grid = memref.cast %unranked : memref<*xi32> to $G

    %shape = memref.alloca() : memref<1xindex>
    memref.store %c36, %shape[%c0] : memref<1xindex>
    %flat = memref.reshape $grid(%shape) : ($G, memref<1xindex>) -> memref<36xi32>
    memref.store $checksum, %flat[$i] : memref<36xi32>

    %remote = memref.memory_space_cast $grid : $G to memref<6x6xi32, 1>
    %out_grid = memref.memory_space_cast %remote : memref<6x6xi32, 1> to $G

    %first = memref.extract_aligned_pointer_as_index $grid : $G -> index
    %second = memref.extract_aligned_pointer_as_index $grid : $G -> index
    %out_index = arith.subi %first, %second : index

    memref.prefetch $grid[$i, $j], read, locality<3>, data : $G
    affine.prefetch $grid[1, 2], read, locality<3>, data : $G

    %out_int = func.call @load_in_scope($grid, $x) : ($G, i32) -> i32

    %local = memref.alloca() : $G
    %target, %source = memref.distinct_objects %local, $grid : $G, $G
    affine.for %n = 0 to 3 {
      %element = affine.load %source[1, 2] : $G
      affine.store %element, %target[%n, 2] : $G
    }
    %out_int = affine.load %target[1, 2] : $G

    %copy = bufferization.clone $grid : $G to $G
    memref.store $checksum, %copy[$i, $j] : $G
    %out_int = memref.load %copy[%c2, %c2] : $G
    %true = arith.constant true
    bufferization.dealloc (%copy : $G) if (%true)
"""

SYMBOLS = split_symbols("""
    memref.global "private" @counter : memref<i32> = dense<5>

    memref.global "private" constant @table : memref<5xi32> = dense<[2, 3, 5, 7, 11]>

    func.func private @advance_counter(%x: i32) -> i32 {
      %counter = memref.get_global @counter : memref<i32>
      %old = memref.load %counter[] : memref<i32>
      %new = arith.subi %x, %old : i32
      memref.store %new, %counter[] : memref<i32>
      return %old : i32
    }

    func.func private @load_through_base(%base: memref<i32>, %i: index) -> i32 {
      %row = memref.reinterpret_cast %base to offset: [0], sizes: [6], strides: [1] : memref<i32> to memref<6xi32>
      %element = memref.load %row[%i] : memref<6xi32>
      return %element : i32
    }

    func.func private @store_grid(%slot: memref<$G>, %grid: $G) {
      memref.store %grid, %slot[] : memref<$G>
      return
    }

    func.func private @load_in_scope(%grid: $G, %x: i32) -> i32 {
      %result = memref.alloca_scope -> i32 {
        %local = memref.alloca() : memref<i32>
        memref.store %x, %local[] : memref<i32>
        %element = memref.load %local[] : memref<i32>
        memref.alloca_scope.return %element : i32
      }
      return %result : i32
    }
""")

STATEMENTS = [
    Statement(Feature.CORE, emit_load),
    Statement(Feature.CORE, emit_store),
    Statement(Feature.CORE, _emit_update, 2),
    define_templates(Feature.VIEWS, 7, _VIEWS),
    define_templates(Feature.LAYOUTS, 4, _LAYOUTS),
    define_templates(Feature.GLOBALS, 5, _GLOBALS),
    define_templates(Feature.ATOMICS, 3, _ATOMICS),
    define_templates(Feature.CPU_RUNTIME, 6, _CPU_RUNTIME),
]
