"""Vector arithmetic, shape ops and memory accesses."""

from support.generator.builder import Builder, Feature, Statement, define_templates


def emit_prologue(builder: Builder) -> None:
    builder.instantiate(f"%out_vector = arith.constant dense<{list(builder.random.randbytes(4))}> : $V")


_TEMPLATES = """
    %out_vector = vector.$(broadcast $x : i32 to|from_elements $x, $y, $z, $checksum :) $V

    %out_vector = arith.$(addi|muli|xori|maxsi) $v, $w : $V

    %out_vector = vector.insert $checksum, $v[$(1|$k)] : i32 into $V

    %out_int = vector.extract $v[$(2|$k)] : i32 from $V

    %out_int, %out_int2, %out_int3, %out_int4 = vector.to_elements $v : $V

    %out_vector = vector.shuffle $v, $w [7, 0, 5, 2] : $V, $V

    %steps = vector.step : vector<4xindex>
    %out_vector = arith.index_cast %steps : vector<4xindex> to $V

    %interleaved = vector.interleave $v, $w : $V -> vector<8xi32>
    %out_vector = vector.extract_strided_slice %interleaved {offsets = [1], sizes = [4], strides = [1]} : vector<8xi32> to $V
    %updated = vector.insert_strided_slice $v, %interleaved {offsets = [3], strides = [1]} : $V into vector<8xi32>
    %out_vector2, %out_vector3 = vector.deinterleave %updated : vector<8xi32> -> $V

    %matrix = vector.shape_cast $v : $V to vector<2x2xi32>
    %transposed = vector.transpose %matrix, [1, 0] : vector<2x2xi32> to vector<2x2xi32>
    %out_vector = vector.shape_cast %transposed : vector<2x2xi32> to $V

    %floats = vector.bitcast $v : $V to vector<4xf32>
    %out_vector = vector.bitcast %floats : vector<4xf32> to $V

    %left = vector.broadcast $f : f32 to vector<4xf32>
    %right = vector.broadcast $g : f32 to vector<4xf32>
    %result = vector.fma %left, %right, %left : vector<4xf32>
    %out_vector = arith.fptosi %result : vector<4xf32> to $V

    %product = vector.outerproduct $v, $w : $V, $V
    %out_vector = vector.multi_reduction <add>, %product, $v [$(0|1)] : vector<4x4xi32> to $V

    %out_int = vector.contract {indexing_maps = [affine_map<(d0) -> (d0)>, affine_map<(d0) -> (d0)>, affine_map<(d0) -> ()>], iterator_types = ["reduction"], kind = #vector.kind<add>} $v, $w, $x : $V, $V into i32

    %out_vector = vector.load $grid[$i, $(%c0|%c1|%c2)] : $G, $V

    %out_vector = affine.vector_load $grid[2, $(0|1|2)] : $G, $V

    vector.store $v, $grid[$i, $(%c0|%c1|%c2)] : $G, $V

    affine.vector_store $v, $grid[2, $(0|1|2)] : $G, $V

    %out_vector = vector.transfer_read $grid[$i, $j], $x : $G, $V

    %out_vector = vector.transfer_read $grid[%c1, $j], $x {in_bounds = [true], permutation_map = affine_map<(d0, d1) -> (d0)>} : $G, $V

    vector.transfer_write $v, $grid[$i, $j] : $V, $G

    %mask = vector.$(create_mask $k|constant_mask [3]) : vector<4xi1>
    %out_vector = vector.maskedload $grid[$i, %c3], %mask, $w : $G, vector<4xi1>, $V into $V
    vector.maskedstore $grid2[$j, %c3], %mask, $v : $G, vector<4xi1>, $V

    %mask = vector.create_mask $i : vector<4xi1>
    %out_vector = vector.mask %mask { vector.transfer_read $grid[$j, %c1], $x {in_bounds = [true]} : $G, $V } : vector<4xi1> -> $V

    %mask = vector.create_mask $i : vector<4xi1>
    %offsets = arith.constant dense<[3, 0, 4, 1]> : $V
    %out_vector = vector.gather $grid[$j, %c1] [%offsets], %mask, $w : $G, $V, vector<4xi1>, $V into $V
    vector.scatter $grid2[$i, %c0] [%offsets], %mask, $v : $G, $V, vector<4xi1>, $V

    %mask = arith.cmpi slt, $v, $w : $V
    %out_vector = vector.expandload $grid[$i, %c1], %mask, $w : $G, vector<4xi1>, $V into $V
    vector.compressstore $grid2[$j, %c2], %mask, $v : $G, vector<4xi1>, $V

    %valid = arith.cmpi sgt, $key, %c0_i32 : i32
    %out_vector = scf.if %valid -> $V {
      %divisors = vector.broadcast $key : i32 to $V
      %quotients = arith.$(divsi|remui) $v, %divisors : $V
      scf.yield %quotients : $V
    } else {
      scf.yield $w : $V
    }

    %buffer = memref.alloca() {alignment = 16} : memref<4xi32>
    vector.store $v, %buffer[%c0] : memref<4xi32>, $V
    %view = vector.type_cast %buffer : memref<4xi32> to memref<$V>
    memref.store $checksum, %buffer[$k] : memref<4xi32>
    %out_vector = memref.load %view[] : memref<$V>
"""

_OPS = define_templates(Feature.VECTORS, 1, _TEMPLATES)


def _emit_vector_op(builder: Builder) -> None:
    """Emits a vector op, and adds a weighted sum of the elements of the latest vector to the checksum."""
    _OPS.emit(builder)
    weights = builder.emit_value("arith.constant dense<[1, 3, 5, 7]> : vector<4xi32>")
    weighted = builder.emit_value(f"arith.muli {builder.pools['vector'][-1]}, {weights} : vector<4xi32>")
    builder.update_checksum(builder.emit_value(f"vector.reduction <add>, {weighted} : vector<4xi32> into i32"))


STATEMENTS = [Statement(Feature.VECTORS, _emit_vector_op, 10)]
