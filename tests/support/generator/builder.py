"""The state of one generated function: its text, its parameters, and the values in scope."""

import enum
import random
import re
import textwrap
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

GRID_SIZE = 6
GRID = f"memref<{GRID_SIZE}x{GRID_SIZE}xi32>"
TENSOR = "tensor<4x4xi32>"
VECTOR = "vector<4xi32>"
GRID_PARAMETERS = ("%a", "%b", "%c")


class Feature(enum.Flag):
    """A group of statements. Each program enables a random subset, so that a few groups interact densely."""

    CORE = 0
    ATOMICS = enum.auto()
    BUFFERIZATION = enum.auto()
    CALLS = enum.auto()
    # Dynamic allocation, recursion, assertions and pointers, which only a CPU target supports.
    CPU_RUNTIME = enum.auto()
    EMITHLS = enum.auto()
    FLOATS = enum.auto()
    GLOBALS = enum.auto()
    GPU = enum.auto()
    GUARDS = enum.auto()
    # Ops whose result bits depend on the lowering, or that the reference replaces. Only actions are compared on them.
    INEXACT = enum.auto()
    INTEGERS = enum.auto()
    LAYOUTS = enum.auto()
    LINALG = enum.auto()
    SWITCHES = enum.auto()
    TENSORS = enum.auto()
    TOSA = enum.auto()
    VECTORS = enum.auto()
    VIEWS = enum.auto()


@dataclass(frozen=True)
class Statement:
    """An entry of a family's table. `emit` appends ops, and may use any enabled feature in nested statements."""

    feature: Feature
    emit: Callable[["Builder"], None]
    weight: float = 1
    has_nested_statements: bool = False


@dataclass(frozen=True)
class Index:
    """An induction variable in [1, 4], so that it is a valid subscript of a grid with an offset of 1 or -1."""

    name: str
    is_affine: bool


def split_templates(text: str) -> list[str]:
    """Returns the templates of `text`, which blank lines separate."""
    return textwrap.dedent(text).strip().split("\n\n")


def define_templates(feature: Feature, weight: float, text: str) -> Statement:
    """Returns a statement that instantiates a random template of `text`. A choice counts as one more template."""
    templates = split_templates(text)
    weights = [1 + template.count("|") / 2 for template in templates]
    return Statement(feature, lambda builder: builder.instantiate(builder.random.choices(templates, weights)[0]), weight)


def split_symbols(text: str) -> dict[str, str]:
    """Maps each symbol name to its definition in `text`."""
    return {re.findall(r"@(\w+)", definition)[0]: definition for definition in split_templates(text)}


_TYPE_PLACEHOLDERS = {"G": GRID, "T": TENSOR, "V": VECTOR}
_POOL_PLACEHOLDERS = {
    **dict.fromkeys(["x", "y", "z"], "int"),
    **dict.fromkeys(["grid", "grid2"], "grid"),
    **dict.fromkeys(["t", "u", "dest"], "tensor"),
    **dict.fromkeys(["v", "w"], "vector"),
    **dict.fromkeys(["variable", "variable2"], "variable"),
    **{pool: pool for pool in ("array", "stream")},
}


class Builder:
    """Appends ops to the body of `@kernel`."""

    def __init__(self, generator: random.Random, features: Feature, statements: Sequence[Statement]) -> None:
        self.random = generator
        self.features = features
        self.statements = [statement for statement in statements if statement.feature in features]
        self.lines: list[str] = []
        self.constants: dict[str, str] = {}
        # The type and the argument value of each scalar parameter.
        self.parameters: list[tuple[str, int]] = []
        self.size_parameters: list[str] = []
        # For each grid parameter, the number of the grid that `@main` passes.
        self.grid_arguments: tuple[int, ...] = (0, 1, 2)
        self.remaining_depth = 2
        # An upper bound on how often the current block executes.
        self.execution_count = 1
        self.indices: list[Index] = []
        # The values in scope. An "operand" is an i32 that is evaluated again at each use.
        self.pools: dict[str, list[str]] = {pool: [] for pool in [*_POOL_PLACEHOLDERS.values(), "operand"]}
        self._indent = 1
        self._name_count = 0
        self.pools["int"] = [self.add_parameter("i32", self.random.randint(-99, 99)), self.get_constant(3)]
        self.pools["grid"] = list(GRID_PARAMETERS)

    def draw_chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def create_name(self, prefix: str) -> str:
        self._name_count += 1
        return f"%{prefix}{self._name_count}"

    def emit_line(self, line: str) -> None:
        self.lines.append("  " * self._indent + line)

    def emit_value(self, op: str, prefix: str = "t") -> str:
        """Appends `op` and returns the name of its result."""
        name = self.create_name(prefix)
        self.emit_line(f"{name} = {op}")
        return name

    @contextmanager
    def open_region(self, header: str, footer: str | None = "}", trip_count: int = 1) -> Iterator[None]:
        """Emits `header` and `footer` around a region that executes at most `trip_count` times."""
        self.emit_line(header)
        outer = {pool: list(values) for pool, values in self.pools.items()}, list(self.indices), self.execution_count
        self._indent += 1
        self.execution_count *= trip_count
        yield
        self._indent -= 1
        self.pools, self.indices, self.execution_count = outer
        if footer:
            self.emit_line(footer)

    # Operands.

    def get_constant(self, value: int, type: str = "i32") -> str:
        name = f"%c{value}".replace("-", "m") + ("" if type == "index" else f"_{type}")
        self.constants[name] = f"  {name} = arith.constant {value}{'.0' * type.startswith('f')} : {type}"
        return name

    def add_parameter(self, type: str, value: int) -> str:
        """Returns a new parameter for which `@main` passes `value`."""
        self.parameters.append((type, value))
        return f"%p{len(self.parameters) - 1}"

    def materialize_number(self, value: int, type: str, parameter_probability: float = 0.5) -> str:
        """Returns a constant or a parameter that equals `value`."""
        is_parameter = self.draw_chance(parameter_probability)
        return self.add_parameter(type, value) if is_parameter else self.get_constant(value, type)

    def choose_size(self) -> str:
        """Returns an index parameter of at most 5. Loops often share one, which relates their ranges."""
        if not self.size_parameters or self.draw_chance(0.4):
            self.size_parameters.append(self.add_parameter("index", self.random.choice([5, 5, 5, 4, 3, 2, 1, -1, -2])))
        return self.size_parameters[-1]

    def choose_value(self, pool: str = "int") -> str:
        """Returns a value of `pool`. Recent tensors and vectors are preferred, which makes def-use chains long."""
        values = self.pools[pool]
        return self.random.choice(values[-3:] if pool in ("tensor", "vector") and self.draw_chance(0.7) else values)

    def choose_operand(self) -> str:
        """Returns an i32 whose value may differ between two uses."""
        return self.choose_value("operand" if self.pools["operand"] and self.draw_chance(0.6) else "int")

    def choose_index(self) -> str:
        """Returns an index in [1, 4]."""
        if self.indices and self.draw_chance(0.7):
            return self.random.choice(self.indices).name
        return self.materialize_number(self.random.randint(1, 4), "index", 0.2)

    def emit_condition(self) -> str:
        if self.draw_chance(0.25):
            return self.add_parameter("i1", self.random.randrange(2))
        predicate = self.random.choice(["slt", "sge", "ult", "ugt", "ne"])
        return self.emit_value(f"arith.cmpi {predicate}, {self.choose_operand()}, {self.choose_value()} : i32")

    # The checksum. Each statement updates it, so that nearly all ops affect the result.

    @property
    def checksum(self) -> str:
        return self.pools["int"][-1]

    def update_checksum(self, value: str, type: str = "i32") -> None:
        """Adds `value`, of the integer or index `type`, to the checksum."""
        if type != "i32":
            cast = {"index": "index_cast", "i64": "trunci"}.get(type, "extsi")
            value = self.emit_value(f"arith.{cast} {value} : {type} to i32")
        scaled = self.emit_value(f"arith.muli {self.checksum}, {self.get_constant(31)} : i32")
        self.pools["int"].append(self.emit_value(f"arith.addi {scaled}, {value} : i32", "v"))

    # Statements.

    def emit_statement(self, has_nested_statements: bool) -> None:
        candidates = [entry for entry in self.statements if entry.has_nested_statements == has_nested_statements]
        # lavapipe terminates a shader after 65,535 loop iterations, and these statements lower to loop nests.
        if self.execution_count > 20:
            expensive = Feature.TENSORS | Feature.BUFFERIZATION | Feature.LINALG | Feature.VIEWS
            candidates = [entry for entry in candidates if not entry.feature & expensive]
        statement = self.random.choices(candidates, [entry.weight for entry in candidates])[0]
        self.remaining_depth -= has_nested_statements
        statement.emit(self)
        self.remaining_depth += has_nested_statements

    def emit_statements(self, max_count: int, allow_nesting: bool = True) -> None:
        for _ in range(self.random.randint(1, max_count)):
            self.emit_statement(allow_nesting and self.remaining_depth > 0 and self.draw_chance(0.3))

    # Templates.

    def expand_choices(self, template: str) -> str:
        """Replaces each `$(a|b)` by one alternative, and `$G`, `$T` and `$V` by the grid, tensor and vector types."""
        template = re.sub(r"\$\(([^()]*)\)", lambda match: str(self.random.choice(match[1].split("|"))), template)
        return re.sub(r"\$([GTV])\b", lambda match: _TYPE_PLACEHOLDERS[match[1]], template)

    def _resolve_placeholder(self, name: str) -> str:
        match name:
            case "checksum":
                return self.checksum
            case "operand" | "operand2":
                return self.choose_operand()
            case "cond":
                return self.emit_condition()
            case "i" | "j":
                return self.choose_index()
            case "k" | "l":
                return self.emit_value(f"arith.subi {self.choose_index()}, {self.get_constant(1, 'index')} : index")
            case "size":
                return self.choose_size()
            case "f" | "g":
                return self.emit_value(f"arith.sitofp {self._resolve_placeholder('small')} : i32 to f32")
            case "small":
                return self.emit_value(f"arith.remsi {self.choose_value()}, {self.get_constant(23)} : i32")
            case "key":
                if self.draw_chance(0.3):
                    return self.emit_value(f"arith.andi {self.choose_value()}, {self.get_constant(7)} : i32")
                return self.materialize_number(self.random.choice([0, 0, 1, 3, -1, 40, 2_000_000_000]), "i32", 0.8)
        return self.choose_value(_POOL_PLACEHOLDERS[name])

    def instantiate(self, template: str) -> None:
        """Appends `template`, which is MLIR text with the choices of `expand_choices` and these names:

        - `$x`, `$y`, `$z`: any i32. `$checksum`: the latest. `$small`: one in [-22, 22]. `$key`: one that is often
          invalid as a divisor, shift amount or subscript. `$operand`, `$operand2`: see `choose_operand`.
        - `$i`, `$j`: indices in [1, 4]. `$k`, `$l`: in [0, 3]. `$size`: see `choose_size`.
        - `$f`, `$g`: integral f32 values in [-22, 22]. `$cond`: an i1.
        - The keys of `_POOL_PLACEHOLDERS`: a value of that pool.
        - `%c4`, `%cm1_i32`, `%c2_f32`: constants, where `m` is the minus sign and the default type is index.
        - `%out_POOL`, with an optional digit: a result that joins POOL. `%out_int` and `%out_index` update the checksum.

        A placeholder has one value in an instance. All other SSA names but those of parameters are local to it.
        """
        suffix = self.create_name("")[1:]
        names: dict[str, str] = {}

        def substitute(match: re.Match[str]) -> str:
            name = match[0]
            if name not in names:
                if constant := re.fullmatch(r"%c(m?\d+)(?:_(\w+))?", name):
                    names[name] = self.get_constant(int(constant[1].replace("m", "-")), constant[2] or "index")
                elif re.fullmatch(r"%p\d+", name):
                    names[name] = name
                elif name.startswith("$"):
                    names[name] = self._resolve_placeholder(name[1:])
                else:
                    names[name] = f"{name.replace('%out_', '%')}_{suffix}"
            return names[name]

        for line in re.sub(r"[%$]\w+", substitute, self.expand_choices(template)).splitlines():
            self.emit_line(line)
        for name, value in names.items():
            pool = name.removeprefix("%out_").rstrip("0123456789")
            if pool in ("int", "index"):
                self.update_checksum(value, "i32" if pool == "int" else "index")
            elif pool in self.pools:
                self.pools[pool].append(value)
