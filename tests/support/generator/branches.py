"""Conditionals, switches and unstructured control flow."""

from support.generator.builder import Builder, Feature, Statement, define_templates
from support.generator.memory import emit_store


def _emit_if_condition(builder: Builder) -> tuple[str, str]:
    """Returns the dialect and the condition of an if."""
    affine_indices = [index.name for index in builder.indices if index.is_affine]
    if not affine_indices or builder.draw_chance(0.5):
        return "scf", builder.emit_condition()
    constraint = builder.random.choice(["d0 - 2 >= 0", "d0 mod 2 == 0", "s0 - d0 - 1 >= 0", "d0 - 2 >= 0, 3 - d0 >= 0"])
    index = builder.random.choice(affine_indices)
    return "affine", f"affine_set<(d0)[s0] : ({constraint})>({index})[{builder.choose_size()}]"


def _emit_if(builder: Builder) -> None:
    # A value that only one branch uses is a candidate for `sink`.
    before = list(builder.pools["int"])
    if builder.draw_chance(0.5):
        builder.emit_statements(1, allow_nesting=False)
    sinkable, builder.pools["int"] = builder.checksum, before
    if builder.draw_chance(0.3):
        builder.emit_statements(1, allow_nesting=False)

    dialect, condition = _emit_if_condition(builder)
    is_pure = builder.draw_chance(0.4)
    if not is_pure and builder.draw_chance(0.4):
        with builder.open_region(f"{dialect}.if {condition} {{"):
            builder.update_checksum(sinkable)
            builder.emit_statements(2)
            emit_store(builder)
        return
    result = builder.create_name("r")
    for header, footer in [(f"{result} = {dialect}.if {condition} -> (i32) {{", None), ("} else {", "}")]:
        with builder.open_region(header, footer):
            if footer is None:
                builder.update_checksum(sinkable)
            if is_pure:
                builder.instantiate("%out_int = arith.$(addi|muli|xori) $operand, $y : i32")
            else:
                builder.emit_statements(1)
            builder.emit_line(f"{dialect}.yield {builder.checksum} : i32")
    builder.pools["int"].append(result)


def _emit_index_switch(builder: Builder) -> None:
    selector = builder.choose_index()
    if builder.draw_chance(0.3):
        selector = builder.add_parameter("index", builder.random.choice([-1, 2**32 + 1, 2**32 + 2, 3 - 2**32]))
    result = builder.emit_value(f"scf.index_switch {selector} -> i32", "r")
    for label in [*(f"case {value}" for value in builder.random.sample(range(1, 5), 2)), "default"]:
        with builder.open_region(f"{label} {{"):
            builder.emit_statements(1)
            builder.emit_line(f"scf.yield {builder.checksum} : i32")
    builder.pools["int"].append(result)


def _emit_execute_region(builder: Builder) -> None:
    result = builder.create_name("r")
    with builder.open_region(f"{result} = scf.execute_region -> i32 {{"):
        builder.emit_statements(2)
        builder.emit_line(f"scf.yield {builder.checksum} : i32")
    builder.pools["int"].append(result)


_UNSTRUCTURED = """
    %out_int = scf.execute_region -> i32 {
      cf.switch $key : i32, [
        default: ^exit($x : i32),
        0: ^store,
        3: ^divide
      ]
    ^store:
      memref.store $checksum, $grid[$i, $j] : $G
      cf.br ^exit($y : i32)
    ^divide:
      %quotient = arith.divsi $x, $key : i32
      cf.br ^exit(%quotient : i32)
    ^exit(%result: i32):
      scf.yield %result : i32
    }

    %out_int = scf.execute_region -> i32 {
      cf.br ^header(%c0, $x : index, i32)
    ^header(%n: index, %acc: i32):
      %continues = arith.cmpi slt, %n, $size : index
      cf.cond_br %continues, ^body, ^exit
    ^body:
      %element = memref.load $grid[%n, $j] : $G
      %sum = arith.addi %acc, %element : i32
      memref.store %sum, $grid2[$i, %n] : $G
      %next = arith.addi %n, %c1 : index
      cf.br ^header(%next, %sum : index, i32)
    ^exit:
      scf.yield %acc : i32
    }
"""

STATEMENTS = [
    Statement(Feature.CORE, _emit_if, 3, has_nested_statements=True),
    Statement(Feature.SWITCHES, _emit_index_switch, 8, has_nested_statements=True),
    Statement(Feature.SWITCHES, _emit_execute_region, 3, has_nested_statements=True),
    define_templates(Feature.SWITCHES, 2, _UNSTRUCTURED),
]
