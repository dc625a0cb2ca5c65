"""emithls ops: variables and exprs as operands of any op, arrays, streams, loops, pragmas and helpers.

A stream in the pool holds three elements between statements, so no read blocks.
"""

from support.generator.builder import Builder, Feature, Index, Statement, define_templates, split_symbols

_ARRAY = "!emithls.array<6xi32>"
_STREAM = "!emithls.stream<i32>"


def _expand_types(text: str) -> str:
    return text.replace("$A", _ARRAY).replace("$S", _STREAM)


def emit_prologue(builder: Builder) -> None:
    for _ in range(2):
        builder.instantiate("%out_variable = emithls.variable as i32 = $x")
        builder.instantiate(f"%out_array = emithls.variable as {_ARRAY} = dense<{list(builder.random.randbytes(6))}>")
    builder.pools["operand"] += builder.pools["variable"]
    writes = [f"emithls.stream.write {value} to %out_stream : i32 -> {_STREAM}" for value in ("$x", "%c5_i32", "%c8_i32")]
    builder.instantiate("\n".join([f"%out_stream = emithls.variable as {_STREAM}", *writes]))
    for _ in range(builder.random.randrange(3)):
        _EXPRESSIONS.emit(builder)


def emit_checksums(builder: Builder) -> None:
    """Adds the final state of each variable, array and stream to the checksum."""
    for variable in builder.pools["variable"]:
        builder.update_checksum(variable)
    for array in builder.pools["array"]:
        builder.update_checksum(builder.emit_value(f"emithls.call @hash_array({array}) : ({_ARRAY}) -> i32"))
    for stream in builder.pools["stream"] * 3:
        builder.update_checksum(builder.emit_value(f"emithls.stream.read {stream} : {_STREAM} -> i32"))


def _emit_body(builder: Builder, allow_nesting: bool = True) -> None:
    builder.emit_statements(2, allow_nesting)
    builder.instantiate(
        builder.random.choice([
            "emithls.arith.fused add, $variable, $checksum : i32",
            f"emithls.array.write $checksum, $array[$i] : i32 -> {_ARRAY}",
        ])
    )


def _emit_loops(builder: Builder) -> None:
    """Emits a loop, a nest of two, or two adjacent loops with the same range."""
    ranges = ["1 to 5 step 1", "1 to 5 step 1", "1 to 5 step 2", "2 to 3 step 1", "1 to 4 step 1"]

    def emit_loop(loop_range: str, level_count: int) -> None:
        index = builder.create_name("i")
        with builder.open_region(f"emithls.for {index} = {loop_range} {{", trip_count=4):
            builder.indices.append(Index(index, is_affine=False))
            if level_count > 1:
                emit_loop(builder.random.choice(ranges), level_count - 1)
                return
            if builder.draw_chance(0.2):
                builder.instantiate("emithls.pragma.$(pipeline II=1|unroll factor=2|unroll)")
            _emit_body(builder)

    loop_range = builder.random.choice(ranges)
    for level_count in builder.random.choice([[1], [2], [1, 1]]):
        emit_loop(loop_range, level_count)


def _emit_dynamic_loop(builder: Builder) -> None:
    index, one = builder.create_name("i"), builder.get_constant(1, "index")
    header = f"emithls.dynamic_for {index} = {one} to {builder.choose_size()} step {one} : index {{"
    with builder.open_region(header, trip_count=4):
        builder.indices.append(Index(index, is_affine=False))
        _emit_body(builder)


def _emit_while_loop(builder: Builder) -> None:
    counter = builder.emit_value("emithls.variable as i32 = 0", "counter")
    with builder.open_region("emithls.while {", trip_count=3):
        limit = builder.materialize_number(builder.random.randrange(4), "i32")
        builder.emit_line(f"emithls.break_unless {builder.emit_value(f'emithls.arith.cmp lt, {counter}, {limit} : i32')}")
        builder.emit_line(f"emithls.arith.fused add, {counter}, {builder.get_constant(1)} : i32")
        _emit_body(builder)


def _emit_if(builder: Builder) -> None:
    sinkable = builder.emit_value(f"emithls.arith.add {builder.choose_operand()}, {builder.choose_value()} : i32")
    if builder.draw_chance(0.5):
        element = f"{builder.choose_value('array')}[{builder.get_constant(2, 'index')}]"
        sinkable = builder.emit_value(f"emithls.array.read {element} : {_ARRAY} -> i32")
    condition = builder.create_name("condition")
    with builder.open_region(f"{condition} = emithls.expr : i1 {{"):
        comparison = f"emithls.arith.cmp lt, {builder.choose_operand()}, {builder.choose_value()} : i32"
        builder.emit_line(f"emithls.yield {builder.emit_value(comparison)} : i1")
    has_else = builder.draw_chance(0.5)
    with builder.open_region(f"emithls.if {condition} {{", None if has_else else "}"):
        builder.update_checksum(sinkable)
        _emit_body(builder)
    if has_else:
        with builder.open_region("} else {"):
            _emit_body(builder, allow_nesting=False)


_EXPRESSIONS = define_templates(Feature.EMITHLS, 3, _expand_types("""
    %out_operand = emithls.expr : i32 {
      %value = emithls.arith.$(add|mul|xor) $variable, $x : i32
      emithls.yield %value : i32
    }

    %out_operand = emithls.expr : i32 {
      %element = emithls.array.read $array[$i] : $A -> i32
      emithls.yield %element : i32
    }

    %out_operand = emithls.expr : i32 {
      %front = emithls.call @rotate_stream($stream) : ($S) -> i32
      emithls.yield %front : i32
    }

    %out_operand = emithls.expr : i32 {
      %old = emithls.call @advance_array($array) : ($A) -> i32
      emithls.yield %old : i32
    }
"""))

_TEMPLATES = """
    %out_int = emithls.arith.$(add|sub|mul|and|or|xor|min|max) $operand, $operand2 : i32

    %out_int = emithls.arith.$(div|rem|shl|shr) $operand, %c5_i32 : i32

    %out_int = emithls.arith.neg $operand : i32

    %less = emithls.arith.cmp $(lt|ge|ne), $operand, $y : i32
    %holds = emithls.arith.$(logical_and|logical_or) %less, $cond : i1
    %out_int = emithls.arith.select %holds, $operand2, $x : i32

    %narrow = emithls.arith.cast $operand : i32 to ui8
    %out_int = emithls.arith.cast %narrow : ui8 to i32

    %narrow = emithls.arith.data_range $operand(%c9, %c2) : i32 -> i8
    %out_int = emithls.arith.cast %narrow : i8 to i32

    %magnitude = emithls.math "fabs"($f) : (f32) -> f32
    %out_int = emithls.arith.bitcast %magnitude : f32 to i32

    %valid = emithls.arith.cmp gt, $key, %c0_i32 : i32
    emithls.if %valid {
      %quotient = emithls.arith.$(div|rem) $x, $key : i32
      emithls.update $variable with %quotient : i32 <- i32
    }

    %out_operand = emithls.variable as $(const |)i32 = $operand

    emithls.update $variable with $operand : i32 <- i32

    emithls.arith.fused $(add|sub|mul), $variable, $operand : i32

    emithls.update $array[$i] with $array[$j] : $A <- $A

    %out_int = emithls.array.read $array[$i] : $A -> i32

    emithls.array.write $operand, $array[$i] : i32 -> $A

    %out_int = emithls.call @exchange_element($array, $i, $operand) : ($A, index, i32) -> i32

    %state = emithls.get_global @hls_state : $A
    %out_int = emithls.call @advance_array(%state) : ($A) -> i32

    emithls.stream.write $operand to $stream : i32 -> $S
    %out_int = emithls.stream.read $stream : $S -> i32

    %pop = emithls.expr : i32 {
      %front = emithls.stream.read $stream : $S -> i32
      emithls.yield %front : i32
    }
    emithls.stream.write $x to $stream : i32 -> $S
    %unused = $(arith.trunci|emithls.arith.cast) %pop : i32 to i8

    emithls.for %n = 0 to 3 step 1 {
      %element = emithls.array.read $array[%n] : $A -> i32
      emithls.stream.write $(%element|$operand) to $stream : i32 -> $S
    }
    emithls.for %n = 0 to 3 step 1 {
      %front = emithls.stream.read $stream : $S -> i32
      emithls.array.write %front, $array[$(%n|$i)] : i32 -> $A
    }

    emithls.for %n = 0 to 2 step 1 {
      %front = emithls.stream.read $stream : $S -> i32
      emithls.arith.fused sub, $variable, %front : i32
    }
    emithls.for %n = 0 to 2 step 1 {
      emithls.stream.write $operand to $stream : i32 -> $S
    }

    emithls.call @run_dataflow($array) : ($A) -> ()

    emithls.call @$(accumulate_channels|accumulate_elements|delay_tokens|slide_window)($array) : ($A) -> ()
"""

SYMBOLS = split_symbols(_expand_types("""
    emithls.global @hls_state as $A = dense<[1, 2, 3, 4, 5, 6]>

    emithls.func @hash_array(%array: $A) -> i32 {
      %factor = emithls.variable as const i32 = 33
      %hash = emithls.variable as i32 = 0
      emithls.for %i = 0 to 6 step 1 {
        %element = emithls.array.read %array[%i] : $A -> i32
        emithls.arith.fused mul, %hash, %factor : i32
        emithls.arith.fused add, %hash, %element : i32
      }
      emithls.return %hash : i32
    }

    emithls.func @rotate_stream(%stream: $S) -> i32 {
      %front = emithls.stream.read %stream : $S -> i32
      %one = emithls.variable as const i32 = 1
      %next = emithls.arith.add %front, %one : i32
      emithls.stream.write %next to %stream : i32 -> $S
      emithls.return %front : i32
    }

    emithls.func @advance_array(%array: $A) -> i32 {
      %two = emithls.variable as const index = 2
      %seven = emithls.variable as const i32 = 7
      %old = emithls.array.read %array[%two] : $A -> i32
      %new = emithls.arith.add %old, %seven : i32
      emithls.array.write %new, %array[%two] : i32 -> $A
      emithls.return %old : i32
    }

    emithls.func @exchange_element(%pointer: !emithls.ptr<i32>, %i: index, %x: i32) -> i32 {
      emithls.pragma.inline
      %old = emithls.array.ptr_read %pointer[%i] : !emithls.ptr<i32> -> i32
      emithls.array.ptr_write %x, %pointer[%i] : i32 -> !emithls.ptr<i32>
      emithls.return %old : i32
    }

    emithls.func @produce_elements(%array: $A, %stream: $S) {
      emithls.for %i = 0 to 3 step 1 {
        %element = emithls.array.read %array[%i] : $A -> i32
        emithls.stream.write %element to %stream : i32 -> $S
      }
    }

    emithls.func @consume_elements(%stream: $S, %array: $A) {
      emithls.for %i = 3 to 6 step 1 {
        %element = emithls.stream.read %stream : $S -> i32
        emithls.array.write %element, %array[%i] : i32 -> $A
      }
    }

    emithls.func @run_dataflow(%array: $A) {
      emithls.top_interface
      %channel = emithls.variable as $S
      emithls.pragma.stream variable=%channel($S) depth=4
      emithls.pragma.bind_storage variable=%channel($S) type=fifo impl=srl
      emithls.pragma.array_partition variable=%array($A) type=complete
      emithls.pragma.dataflow {
        emithls.call @produce_elements(%array, %channel) : ($A, $S) -> ()
        emithls.call @consume_elements(%channel, %array) : ($S, $A) -> ()
      }
    }

    emithls.func @accumulate_channels(%array: $A) {
      emithls.for %channel = 0 to 4 step 1 {
        %sums = memref.alloc() {fill_with = $(0|3) : i32} : memref<4xi32>
        emithls.for %k = 0 to 3 step 1 {
          %element = emithls.array.read %array[%k] : $A -> i32
          emithls.helper.accumulate %sums at [%channel] $(add|sub) %element : memref<4xi32>
        }
        emithls.for %j = 0 to 4 step 1 {
          %sum = memref.load %sums[%j] : memref<4xi32>
          emithls.array.write %sum, %array[%j] : i32 -> $A
        }
      }
    }

    emithls.func @accumulate_elements(%array: $A) {
      %sums = memref.alloc() {fill_with = 1 : i32} : memref<2xi32>
      emithls.for %k = 0 to 3 step 1 {
        emithls.for %i = 0 to 2 step 1 {
          %element = emithls.array.read %array[%k] : $A -> i32
          emithls.helper.accumulate %sums at [%i] $(add|mul) %element : memref<2xi32>
        }
      }
      emithls.for %j = 0 to 2 step 1 {
        %sum = memref.load %sums[%j] : memref<2xi32>
        emithls.array.write %sum, %array[%j] : i32 -> $A
      }
    }

    emithls.func @delay_tokens(%array: $A) {
      %zero = emithls.variable as const index = 0
      emithls.for %row = 0 to 2 step 1 {
        emithls.for %column = 0 to 4 step 1 {
          %token = memref.alloc() : memref<1xi32>
          %element = emithls.array.read %array[%column] : $A -> i32
          memref.store %element, %token[%zero] : memref<1xi32>
          %line = emithls.helper.linebuf %token num_chan [1] num_line 2 : memref<1xi32> -> !emithls.array<1x2xi32>
          %delayed = emithls.array.read %line[%zero, %zero] : !emithls.array<1x2xi32> -> i32
          %sum = emithls.arith.add %delayed, %element : i32
          emithls.array.write %sum, %array[%column] : i32 -> $A
        }
      }
    }

    emithls.func @slide_window(%array: $A) {
      %zero = emithls.variable as const index = 0
      %one = emithls.variable as const index = 1
      emithls.for %row = 0 to 3 step 1 {
        emithls.for %column = 0 to 4 step 1 {
          %token = emithls.variable as !emithls.array<1xi32>
          emithls.update %token[%zero] with %array[%column] : !emithls.array<1xi32> <- $A
          %lines = emithls.helper.linebuf %token num_chan [1] num_line 2 keep %column : !emithls.array<1xi32> -> !emithls.array<1x2x4xi32>
          %window = emithls.helper.window %lines from [%row, %column] : !emithls.array<1x2x4xi32> -> !emithls.array<1x3x3xi32>
          %neighbor = emithls.array.read %window[%zero, %one, %one] : !emithls.array<1x3x3xi32> -> i32
          %element = emithls.array.read %array[%column] : $A -> i32
          %sum = emithls.arith.add %neighbor, %element : i32
          emithls.array.write %sum, %array[%column] : i32 -> $A
        }
      }
    }
"""))

STATEMENTS = [
    Statement(Feature.EMITHLS, _emit_loops, 12, has_nested_statements=True),
    Statement(Feature.EMITHLS, _emit_dynamic_loop, 2, has_nested_statements=True),
    Statement(Feature.EMITHLS, _emit_while_loop, 2, has_nested_statements=True),
    Statement(Feature.EMITHLS, _emit_if, 4, has_nested_statements=True),
    _EXPRESSIONS,
    define_templates(Feature.EMITHLS, 14, _expand_types(_TEMPLATES)),
]
