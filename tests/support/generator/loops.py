"""Loops with empty and backward ranges, narrow and unsigned induction variables, and permuted iter_args."""

from collections.abc import Callable
from dataclasses import dataclass

from support.generator.builder import GRID, GRID_PARAMETERS, Builder, Feature, Index, Statement, define_templates
from support.generator.memory import emit_store


@dataclass(frozen=True)
class _LoopHeader:
    """A counted loop without its induction variable and iter_args."""

    dialect: str
    range: str
    type: str = "index"
    is_unsigned: bool = False
    # Whether the induction variable is in [1, 4].
    is_subscript: bool = True
    max_trip_count: int = 4


def _create_affine_header(builder: Builder) -> _LoopHeader:
    choose = builder.random.choice
    outer_indices = [index.name for index in builder.indices if index.is_affine]
    lower, upper = str(choose([1, 1, 1, 2, 4])), str(choose([5, 5, 5, 4, 2]))
    if builder.draw_chance(0.4):
        upper = builder.choose_size()
    if builder.draw_chance(0.15):
        lower = builder.add_parameter("index", choose([1, 1, 2, 3, 7]))
    if outer_indices and builder.draw_chance(0.4):
        index = choose([outer_indices[-1], *outer_indices])
        bound = f"affine_map<(d0) -> ({choose(['d0', 'd0 + 1', '5 - d0'])})>({index})"
        if builder.draw_chance(0.5):
            upper = f"min affine_map<(d0) -> (d0 * 2, 5)>({index})" if builder.draw_chance(0.3) else bound
        else:
            lower = f"max affine_map<(d0) -> (d0 * 2 - 3, 1)>({index})" if builder.draw_chance(0.3) else bound
    return _LoopHeader("affine", f"{lower} to {upper}{choose(['', '', '', '', ' step 2', ' step 3'])}")


def _create_scf_header(builder: Builder) -> _LoopHeader:
    choose = builder.random.choice
    lower = builder.materialize_number(choose([1, 1, 1, 1, 2, 4, 7]), "index", 0.2)
    upper = builder.get_constant(choose([5, 5, 5, 4, 2, 1, -2]), "index")
    if builder.draw_chance(0.5):
        upper = builder.choose_size()
    if builder.indices and builder.draw_chance(0.35):
        bound = builder.indices[-1].name
        if builder.draw_chance(0.5):
            bound = builder.emit_value(f"arith.addi {bound}, {builder.get_constant(1, 'index')} : index")
        lower, upper = (bound, upper) if builder.draw_chance(0.5) else (lower, bound)
    step = builder.materialize_number(choose([1, 1, 1, 1, 2, 3]), "index", 0.1)
    return _LoopHeader("scf", f"{lower} to {upper} step {step}")


def _create_boundary_header(builder: Builder) -> _LoopHeader:
    """Returns a loop of a few iterations, often at the limits of its type. The last increment does not overflow."""
    choose = builder.random.choice
    type = choose(["i8", "i8", "i16", "i32", "i64", "index"])
    half = 1 << (63 if type == "index" else int(type[1:]) - 1)
    is_unsigned = builder.draw_chance(0.4)
    minimum, maximum = (0, 2 * half - 1) if is_unsigned else (-half, half - 1)
    trip_count = choose([0, 0, 1, 2, 3, 4, 5, 7, 9])
    step = choose([1, 1, 1, 2, 3, 5, min(half - 1, (maximum - minimum) // max(trip_count, 1))])
    max_lower = maximum - trip_count * step
    lower = choose([minimum, max_lower, 0, -3, half - 2, builder.random.randint(minimum, max_lower)])
    lower = min(max(lower, minimum), max_lower)
    upper = lower + trip_count * step - builder.random.randrange(step)
    if trip_count == 0:
        upper = choose([lower, minimum, max(minimum, lower - 3)])
    operands = [
        builder.materialize_number((value + half) % (2 * half) - half, type, probability)
        for value, probability in [(lower, 0.5), (upper, 0.6), (step, 0.15)]
    ]
    return _LoopHeader("scf", "{} to {} step {}".format(*operands), type, is_unsigned, False, max(trip_count, 1))


def _create_header(builder: Builder, dialect: str | None = None) -> _LoopHeader:
    if (dialect or builder.random.choice(["affine", "scf"])) == "affine":
        return _create_affine_header(builder)
    return _create_boundary_header(builder) if builder.draw_chance(0.4) else _create_scf_header(builder)


def _emit_counted_loop(
    builder: Builder, header: _LoopHeader, inits: list[str], emit_body: Callable[[list[str], str], list[str]]
) -> list[str]:
    """Returns the results. `emit_body` takes the iter_args and the induction variable, and returns what to yield."""
    index, result = builder.create_name("i"), builder.create_name("r")
    iter_args = [builder.create_name("acc") for _ in inits]
    types = ", ".join(["i32"] * len(inits))
    text = f"{header.dialect}.for {'unsigned ' * header.is_unsigned}{index} = {header.range}"
    if inits:
        pairs = ", ".join(f"{name} = {init}" for name, init in zip(iter_args, inits))
        text = f"{result}{f':{len(inits)}' * (len(inits) > 1)} = {text} iter_args({pairs}) -> ({types})"
    text += " {" if header.type == "index" else f" : {header.type} {{"
    with builder.open_region(text, trip_count=header.max_trip_count):
        if header.is_subscript:
            builder.indices.append(Index(index, header.dialect == "affine"))
        yielded = emit_body(iter_args, index)
        if inits:
            builder.emit_line(f"{header.dialect}.yield {', '.join(yielded)} : {types}")
    return [result] if len(inits) == 1 else [f"{result}#{number}" for number in range(len(inits))]


def _finish_body(builder: Builder, iter_args: list[str], is_reduction: bool) -> list[str]:
    """Makes the checksum observable outside the loop, and returns the values to yield."""
    if not iter_args:
        emit_store(builder)
    if is_reduction:
        op = builder.random.choice(["addi", "xori", "maxsi"])
        return [builder.emit_value(f"arith.{op} {name}, {builder.checksum} : i32") for name in iter_args]
    yielded = [builder.checksum, *iter_args[:-1]][: len(iter_args)]
    builder.random.shuffle(yielded)
    return yielded


def _emit_loop(builder: Builder, header: _LoopHeader | None = None, first_template: str = "") -> None:
    loop_header = header or _create_header(builder)

    def emit_body(iter_args: list[str], index: str) -> list[str]:
        builder.instantiate(first_template)
        for name in iter_args:
            builder.update_checksum(name)
        if builder.draw_chance(0.6):
            builder.update_checksum(index, loop_header.type)
        builder.emit_statements(2)
        return _finish_body(builder, iter_args, is_reduction=False)

    inits = [builder.choose_operand() for _ in range(builder.random.choice([0, 0, 1, 1, 2, 3]))]
    for result in _emit_counted_loop(builder, loop_header, inits, emit_body):
        builder.update_checksum(result)


def _emit_dividing_loop(builder: Builder) -> None:
    """Emits a loop whose invariant divisor is zero exactly if the loop is empty."""
    trip_count = builder.random.choice([0, 0, 2, 4])
    upper, divisor = builder.materialize_number(1 + trip_count, "index", 0.7), builder.add_parameter("i32", trip_count)
    one = builder.get_constant(1, "index")
    division = f"%out_int = arith.$(divsi|divui|remsi|remui|floordivsi) %p0, {divisor} : i32"
    _emit_loop(builder, _LoopHeader("scf", f"{one} to {upper} step {one}"), division)


def _emit_nest(builder: Builder) -> None:
    dialect = builder.random.choice(["affine", "scf"])
    is_reduction = builder.draw_chance(0.6)

    def emit_level(level_count: int, inits: list[str], outer_indices: list[tuple[str, str]]) -> list[str]:
        header = _create_header(builder, dialect)

        def emit_body(iter_args: list[str], index: str) -> list[str]:
            indices = [*outer_indices, (index, header.type)]
            if level_count > 1:
                if builder.draw_chance(0.15):
                    builder.emit_statements(1, allow_nesting=False)
                return emit_level(level_count - 1, iter_args, indices)
            for name in [] if is_reduction else iter_args:
                builder.update_checksum(name)
            for name, type in indices:
                if builder.draw_chance(0.5):
                    builder.update_checksum(name, type)
            builder.emit_statements(2, allow_nesting=False)
            return _finish_body(builder, iter_args, is_reduction)

        return _emit_counted_loop(builder, header, inits, emit_body)

    inits = [builder.choose_operand() for _ in range(builder.random.choice([0, 0, 0, 1, 2]))]
    for result in emit_level(builder.random.choice([2, 2, 2, 3]), inits, []):
        builder.update_checksum(result)


def _emit_adjacent_loops(builder: Builder) -> None:
    header = _create_header(builder)
    before = list(builder.pools["int"])
    _emit_loop(builder, header)
    first_checksum = builder.checksum
    if builder.draw_chance(0.8):
        builder.pools["int"] = before
    if builder.draw_chance(0.2):
        builder.emit_statements(1, allow_nesting=False)
    _emit_loop(builder, header if builder.draw_chance(0.85) else _create_header(builder, header.dialect))
    builder.update_checksum(first_checksum)


def _emit_parallel_loops(builder: Builder) -> None:
    """Emits loops whose iterations each access a distinct element of the written grid, so there is no data race."""
    rank = builder.random.choice([1, 2, 2])
    bounds = [
        ", ".join(builder.materialize_number(builder.random.choice(values), "index", 0.3) for _ in range(rank))
        for values in ([1, 1, 2], [5, 5, 4, 2, -1], [1, 1, 2])
    ]
    for _ in range(builder.random.choice([1, 1, 2])):
        indices = [builder.create_name("i") for _ in range(rank)]
        written = [*indices, builder.get_constant(2, "index")][:2]
        source, target = builder.random.randrange(3), builder.random.randrange(3)
        is_distinct = builder.grid_arguments[source] != builder.grid_arguments[target]
        read = written[::-1] if is_distinct and builder.draw_chance(0.5) else written
        header = "scf.parallel ({}) = ({}) to ({}) step ({})".format(", ".join(indices), *bounds)
        result = builder.create_name("r") if builder.draw_chance(0.3) else None
        if result:
            header = f"{result} = {header} init ({builder.choose_value()}) -> i32"
        with builder.open_region(header + " {"):
            load = f"memref.load {GRID_PARAMETERS[source]}[{', '.join(read)}] : {GRID}"
            builder.update_checksum(builder.emit_value(load))
            builder.update_checksum(indices[-1], "index")
            builder.emit_line(f"memref.store {builder.checksum}, {GRID_PARAMETERS[target]}[{', '.join(written)}] : {GRID}")
            if result:
                with builder.open_region(f"scf.reduce({builder.checksum} : i32) {{"):
                    builder.emit_line("^bb0(%left: i32, %right: i32):")
                    builder.emit_line(f"scf.reduce.return {builder.emit_value('arith.addi %left, %right : i32')} : i32")
        if result:
            builder.update_checksum(result)


def _emit_while_loop(builder: Builder) -> None:
    kind = builder.random.choice(["counted", "early exit", "bounded", "doubling", "single iteration", "indexing"])
    one = builder.get_constant(1, "index")
    limit = builder.get_constant(builder.random.choice([0, 2, 3, 5]), "index")
    if kind in ("bounded", "indexing", "single iteration"):
        limit = builder.add_parameter("index", builder.random.choice([-1, 2, 4, 5]))
    if kind == "bounded":
        limit = builder.emit_value(f"arith.minsi {limit}, {builder.get_constant(4, 'index')} : index")
    result, counter, checksum = builder.create_name("r"), builder.create_name("k"), builder.create_name("acc")
    inits = f"({counter} = {one}, {checksum} = {builder.checksum})"
    with builder.open_region(f"{result}:2 = scf.while {inits} : (index, i32) -> (i32, index) {{", None, trip_count=5):
        builder.pools["int"].append(checksum)
        if builder.draw_chance(0.3):
            builder.emit_statements(1, allow_nesting=False)
        condition = builder.emit_value(f"arith.cmpi slt, {counter}, {limit} : index")
        if kind in ("early exit", "single iteration"):
            comparison = f"eq, {counter}, {one} : index"
            if kind == "early exit":
                comparison = f"ult, {checksum}, {builder.get_constant(-(1 << 30))} : i32"
            condition = builder.emit_value(f"arith.andi {condition}, {builder.emit_value(f'arith.cmpi {comparison}')} : i1")
        builder.emit_line(f"scf.condition({condition}) {builder.checksum}, {counter} : i32, index")
    counter, checksum = builder.create_name("k"), builder.create_name("acc")
    with builder.open_region("} do {", trip_count=4):
        builder.emit_line(f"^bb0({checksum}: i32, {counter}: index):")
        builder.pools["int"].append(checksum)
        builder.indices.append(Index(counter, is_affine=False))
        builder.emit_statements(2)
        op, operand = ("muli", builder.get_constant(2, "index")) if kind == "doubling" else ("addi", one)
        next_counter = builder.emit_value(f"arith.{op} {counter}, {operand} : index")
        builder.emit_line(f"scf.yield {next_counter}, {builder.checksum} : index, i32")
    builder.pools["int"].append(f"{result}#0")
    builder.update_checksum(f"{result}#1", "index")


_OTHER_PARALLEL_LOOPS = """
    %out_int = affine.parallel (%n, %m) = (0, 1) to (2, 3) reduce ("addi") -> i32 {
      %element = affine.load $grid[%n, %m] : $G
      affine.yield %element : i32
    }

    scf.forall (%n) in ($i) {
      %old = memref.load $grid[%n, $j] : $G
      %new = arith.addi %old, $x : i32
      memref.store %new, $grid[%n, $j] : $G
    }
"""

# An accumulator in memory may be an element that the loop also reads.
_ACCUMULATING_LOOPS = """
    scf.for %n = %c0 to $k step %c1 {
      %term = memref.load $grid[$(%n, $j|%c0, %n|%n, %c0|%c0, $l)] : $G
      %old = memref.load $grid[$i, $j] : $G
      %new = arith.$(addi|subi) %old, %term : i32
      memref.store %new, $grid[$i, $j] : $G
    }

    affine.for %n = 0 to 6 {
      affine.store $x, $grid[%n, 0] : $G
      affine.for %m = 1 to 4 {
        %old = affine.load $grid[%n, 0] : $G
        %term = affine.load $grid[$(%n, %m|%m, 0|5 - %n, %m)] : $G
        %new = arith.addi %old, %term : i32
        affine.store %new, $grid[%n, 0] : $G
      }
    }

    %out_int = affine.for %n = 0 to $(1|5|6) iter_args(%partial = $x) -> i32 {
      %term = affine.load $grid[%n, 2] : $G
      %next = arith.$(addi|subi|muli|ori|minui) %partial, %term : i32
      affine.yield %next : i32
    }
"""

STATEMENTS = [
    Statement(Feature.CORE, _emit_loop, 3, has_nested_statements=True),
    Statement(Feature.CORE, _emit_nest, 3, has_nested_statements=True),
    Statement(Feature.CORE, _emit_adjacent_loops, 2, has_nested_statements=True),
    Statement(Feature.CORE, _emit_dividing_loop, 1, has_nested_statements=True),
    Statement(Feature.CORE, _emit_while_loop, 2, has_nested_statements=True),
    Statement(Feature.CORE, _emit_parallel_loops, 1, has_nested_statements=True),
    define_templates(Feature.CORE, 1, _ACCUMULATING_LOOPS),
    define_templates(Feature.LINALG, 1, _OTHER_PARALLEL_LOOPS),
]
