"""Tensor and bufferization ops, and the control flow and calls that make tensors alias after bufferization."""

from support.generator.builder import TENSOR, Builder, Feature, Statement, define_templates, split_symbols


def emit_prologue(builder: Builder) -> None:
    """Defines the first tensors. In some programs, a long chain of inserts follows."""
    rows = [list(builder.random.randbytes(4)) for _ in range(4)]
    builder.instantiate(f"%out_tensor = arith.constant dense<{rows}> : $T")
    builder.instantiate("%out_tensor = tensor.insert $x into $t[%c1, %c2] : $T")
    if builder.draw_chance(0.3):
        chain = builder.emit_value(f"tensor.splat {builder.checksum} : tensor<2xi32>")
        index = builder.get_constant(0, "index")
        for _ in range(builder.random.randint(30, 40)):
            chain = builder.emit_value(f"tensor.insert {builder.choose_value()} into {chain}[{index}] : tensor<2xi32>")
        builder.update_checksum(builder.emit_value(f"tensor.extract {chain}[{index}] : tensor<2xi32>"))


def _emit_checksum(builder: Builder, tensor: str) -> None:
    builder.update_checksum(builder.emit_value(f"func.call @hash_tensor({tensor}) : ({TENSOR}) -> i32"))


def emit_checksums(builder: Builder, probability: float) -> None:
    """Reads each tensor in scope with `probability`. The others may be overwritten in place at their last use."""
    for tensor in builder.pools["tensor"]:
        if builder.draw_chance(probability):
            _emit_checksum(builder, tensor)


def observe_results(statement: Statement) -> Statement:
    """Returns `statement`, followed at random by an insert into a tensor and by checksums of the latest tensors."""

    def emit(builder: Builder) -> None:
        statement.emit(builder)
        if builder.draw_chance(0.4):
            builder.instantiate("%out_tensor = tensor.insert $checksum into $t[$k, $l] : $T")
        for tensor in builder.pools["tensor"][-3:]:
            if builder.draw_chance(0.4):
                _emit_checksum(builder, tensor)

    return Statement(statement.feature, emit, statement.weight, statement.has_nested_statements)


def _emit_region_with_tensors(builder: Builder) -> None:
    """Emits a region op with two tensor results, whose regions yield any tensors in scope."""
    result, first, second = (builder.create_name(prefix) for prefix in ("r", "carried", "carried"))
    types = f"{TENSOR}, {TENSOR}, i32"
    kind = builder.random.choice(["for", "for", "if", "switch"])
    checksum, index = builder.create_name("acc"), builder.create_name("i")
    if kind == "for":
        zero, one = builder.get_constant(0, "index"), builder.get_constant(1, "index")
        upper = builder.materialize_number(builder.random.randrange(4), "index")
        inits = [builder.choose_value("tensor"), builder.choose_value("tensor"), builder.checksum]
        pairs = ", ".join(f"{name} = {init}" for name, init in zip([first, second, checksum], inits))
        headers = [f"{result}:3 = scf.for {index} = {zero} to {upper} step {one} iter_args({pairs}) -> ({types}) {{"]
    elif kind == "if":
        headers = [f"{result}:3 = scf.if {builder.emit_condition()} -> ({types}) {{", "} else {"]
    else:
        builder.emit_line(f"{result}:3 = scf.index_switch {builder.choose_index()} -> {types}")
        headers = ["case 1 {", "} case 3 {", "} default {"]
    for header in headers:
        with builder.open_region(header, None, trip_count=3 if kind == "for" else 1):
            if kind == "for":
                builder.pools["tensor"] += [first, second]
                builder.pools["int"].append(checksum)
            if kind == "for" or builder.draw_chance(0.6):
                builder.emit_statements(2)
            yielded = [builder.choose_value("tensor"), builder.choose_value("tensor"), builder.checksum]
            builder.emit_line(f"scf.yield {', '.join(yielded)} : {types}")
    builder.emit_line("}")
    builder.pools["tensor"] += [f"{result}#0", f"{result}#1"]
    builder.pools["int"].append(f"{result}#2")


_TENSORS = """
    %out_tensor = tensor.insert $checksum into $t[$k, $l] : $T

    %out_int = tensor.extract $t[$k, $l] : $T

    %valid = arith.cmpi ult, $key, %c4_i32 : i32
    %out_int = scf.if %valid -> i32 {
      %row = arith.index_cast $key : i32 to index
      %element = tensor.extract $t[%row, $l] : $T
      scf.yield %element : i32
    } else {
      scf.yield $y : i32
    }

    %valid = arith.cmpi ult, $key, %c4_i32 : i32
    %out_tensor = scf.if %valid -> $T {
      %row = arith.index_cast $key : i32 to index
      %slice = tensor.extract_slice $t[%row, 0] [1, 4] [1, 1] : $T to tensor<4xi32>
      %updated = tensor.insert_slice %slice into $u[0, %row] [4, 1] [1, 1] : tensor<4xi32> into $T
      scf.yield %updated : $T
    } else {
      scf.yield $u : $T
    }

    %out_tensor = tensor.splat $x : $T

    %out_tensor = arith.$(addi|muli|xori) $t, $u : $T

    %out_tensor = arith.select $cond, $t, $u : $T

    %out_tensor = tensor.generate {
    ^bb0(%row: index, %column: index):
      %element = tensor.extract $t[%column, %row] : $T
      %sum = arith.addi %element, $x : i32
      tensor.yield %sum : i32
    } : $T

    %row = tensor.from_elements $x, $y, $z, $checksum : tensor<4xi32>
    %out_tensor = tensor.insert_slice %row into $t[$k, 0] [1, 4] [1, 1] : tensor<4xi32> into $T

    %tile = tensor.extract_slice $t[$(0|1), $(0|1)] [2, 2] [$(1|2), 1] : $T to tensor<2x2xi32>
    %updated = tensor.insert $checksum into %tile[%c1, %c0] : tensor<2x2xi32>
    %out_tensor = tensor.insert_slice $(%tile|%updated) into $u[$(0|1), 1] [2, 2] [1, $(1|2)] : tensor<2x2xi32> into $T

    %flat = tensor.collapse_shape $t [[0, 1]] : $T into tensor<16xi32>
    %updated = tensor.insert $checksum into %flat[$i] : tensor<16xi32>
    %out_tensor = tensor.expand_shape $(%flat|%updated) [[0, 1]] output_shape [4, 4] : tensor<16xi32> into $T

    %dynamic = tensor.cast $t : $T to tensor<?x4xi32>
    %out_index = tensor.dim %dynamic, %c0 : tensor<?x4xi32>
    %out_tensor = tensor.cast %dynamic : tensor<?x4xi32> to $T

    %tile = tensor.extract_slice $t[1, 0] [2, 3] [1, 1] : $T to tensor<2x3xi32>
    %out_tensor = tensor.pad %tile low[1, 0] high[1, 1] {
    ^bb0(%row: index, %column: index):
      tensor.yield $x : i32
    } : tensor<2x3xi32> to $T

    %top = tensor.extract_slice $t[2, 0] [2, 4] [1, 1] : $T to tensor<2x4xi32>
    %bottom = tensor.extract_slice $u[0, 0] [2, 4] [1, 1] : $T to tensor<2x4xi32>
    %out_tensor = tensor.concat dim(0) %top, %bottom : (tensor<2x4xi32>, tensor<2x4xi32>) -> $T

    %out_tensor, %count = scf.while (%before = $t, %n = %c0) : ($T, index) -> ($T, index) {
      %continues = arith.cmpi slt, %n, $k : index
      scf.condition(%continues) $(%before|%before|$u), %n : $T, index
    } do {
    ^bb0(%after: $T, %m: index):
      %updated = tensor.insert $x into %after[%m, $l] : $T
      %next = arith.addi %m, %c1 : index
      scf.yield $(%updated|%updated|$dest), %next : $T, index
    }

    %out_tensor = scf.execute_region -> $T {
      %updated = tensor.insert $checksum into $t[$k, $l] : $T
      scf.yield $(%updated|$t) : $T
    }

    %out_tensor = scf.forall (%n) in ($(2|4)) shared_outs(%shared = $dest) -> $T {
      %row = tensor.extract_slice $t[0, %n] [4, 1] [1, 1] : $T to tensor<4xi32>
      scf.forall.in_parallel {
        tensor.parallel_insert_slice %row into %shared[%n, 0] [1, 4] [1, 1] : tensor<4xi32> into $T
      }
    }

    %out_tensor, %out_tensor2 = func.call @$(duplicate_tensor|return_argument_and_update)($t, $x) : ($T, i32) -> ($T, $T)

    %out_tensor = func.call @copy_element($t, $u) : ($T, $T) -> $T
"""

_BUFFERIZATION = """
    %out_tensor = bufferization.alloc_tensor() copy($t) : $T

    %empty = bufferization.alloc_tensor() : $T
    %out_tensor = bufferization.materialize_in_destination $t in %empty : ($T, $T) -> $T

    %fresh = tensor.splat $x : $T
    %buffer = bufferization.to_buffer %fresh : $T to memref<4x4xi32>
    %old = memref.load %buffer[%c1, %c1] : memref<4x4xi32>
    %new = arith.addi %old, %c1_i32 : i32
    memref.store %new, %buffer[%c1, %c1] : memref<4x4xi32>
    %out_int = memref.load %buffer[%c1, %c1] : memref<4x4xi32>

    %buffer = bufferization.to_buffer $t read_only : $T to memref<4x4xi32, strided<[?, ?], offset: ?>>
    %out_int = memref.load %buffer[$k, $l] : memref<4x4xi32, strided<[?, ?], offset: ?>>

    %buffer = memref.alloc() : $G
    memref.copy $grid, %buffer : $G to $G
    %value = bufferization.to_tensor %buffer restrict : $G to tensor<6x6xi32>
    %element = tensor.extract %value[$i, $j] : tensor<6x6xi32>
    memref.dealloc %buffer : $G
    %out_int = scf.if $cond -> i32 {
      scf.yield %element : i32
    } else {
      scf.yield $y : i32
    }

    %buffer = memref.alloca() : memref<4x4xi32>
    bufferization.materialize_in_destination $t in writable %buffer : ($T, memref<4x4xi32>) -> ()
    %out_int = memref.load %buffer[$k, $l] : memref<4x4xi32>
"""

_CPU_RUNTIME = """
    %out_index = tensor.rank $t : $T

    %empty = tensor.empty($i) : tensor<?xi32>
    %filled = linalg.fill ins($x : i32) outs(%empty : tensor<?xi32>) -> tensor<?xi32>
    %out_index = tensor.dim %filled, %c0 : tensor<?xi32>
    %out_int = tensor.extract %filled[%c0] : tensor<?xi32>

    %shape = arith.constant dense<[2, 8]> : tensor<2xindex>
    %reshaped = tensor.reshape $t(%shape) : ($T, tensor<2xindex>) -> tensor<2x8xi32>
    %out_int = tensor.extract %reshaped[%c1, $i] : tensor<2x8xi32>
"""

SYMBOLS = split_symbols("""
    func.func private @hash_tensor(%tensor: $T) -> i32 {
      %zero = arith.constant 0 : i32
      %factor = arith.constant 33 : i32
      %hash = affine.for %i = 0 to 4 iter_args(%outer = %zero) -> i32 {
        %row = affine.for %j = 0 to 4 iter_args(%inner = %outer) -> i32 {
          %element = tensor.extract %tensor[%i, %j] : $T
          %scaled = arith.muli %inner, %factor : i32
          %next = arith.addi %scaled, %element : i32
          affine.yield %next : i32
        }
        affine.yield %row : i32
      }
      return %hash : i32
    }

    func.func private @duplicate_tensor(%tensor: $T, %x: i32) -> ($T, $T) {
      %one = arith.constant 1 : index
      %updated = tensor.insert %x into %tensor[%one, %one] : $T
      return %updated, %updated : $T, $T
    }

    func.func private @return_argument_and_update(%tensor: $T, %x: i32) -> ($T, $T) {
      %two = arith.constant 2 : index
      %updated = tensor.insert %x into %tensor[%two, %two] : $T
      return $(%tensor, %updated|%updated, %tensor|%tensor, %tensor) : $T, $T
    }

    func.func private @copy_element(%source: $T, %target: $T) -> $T {
      %zero = arith.constant 0 : index
      %one = arith.constant 1 : index
      %marker = arith.constant 99 : i32
      %marked = tensor.insert %marker into %target[%zero, %one] : $T
      %element = tensor.extract %source[%zero, %one] : $T
      %updated = tensor.insert %element into %marked[%one, %zero] : $T
      return %updated : $T
    }
""")

STATEMENTS = [
    observe_results(Statement(Feature.TENSORS, _emit_region_with_tensors, 8, has_nested_statements=True)),
    observe_results(define_templates(Feature.TENSORS, 10, _TENSORS)),
    observe_results(define_templates(Feature.TENSORS | Feature.BUFFERIZATION, 10, _BUFFERIZATION)),
    observe_results(define_templates(Feature.TENSORS | Feature.CPU_RUNTIME, 4, _CPU_RUNTIME)),
]
