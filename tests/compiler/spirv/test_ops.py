"""Tests that each arith and index op matches mlir-runner on the edge values of every type."""

import itertools
import math
import random
from collections import defaultdict

import pytest

from support.shaders import Buffer, compile_shader, get_bit_width, is_same_value, run_on_cpu, run_shader, unpack_values

INTEGERS = ["i1", "i4", "i8", "i16", "i24", "i32", "i40", "i64"]
FLOATS = ["f16", "bf16", "f32", "f64"]
INTEGER_PREDICATES = "eq ne slt sle sgt sge ult ule ugt uge".split()
FLOAT_PREDICATES = "false oeq ogt oge olt ole one ord ueq ugt uge ult ule une uno true".split()
INDEX_OPS = {
    **{name: name + "i" for name in "add sub mul and or xor shl".split()},
    **{name + sign: name + sign + "i" for name in "div ceildiv rem min max shr".split() for sign in "su"},
    "floordivs": "floordivsi",
}


class Kernel:
    """Applies many ops to each pair of %a and %b. Results of one type share a buffer."""

    def __init__(self, scalar, lanes, max_width):
        self.scalar, self.lanes = scalar, lanes
        self.integers, self.floats = ([t for t in types if get_bit_width(t) <= max_width] for types in (INTEGERS, FLOATS))
        self.type = self.get_shaped_type(scalar)
        self.lines, self.columns = [], defaultdict(list)

    def get_shaped_type(self, scalar):
        return f"vector<{self.lanes}x{scalar}>" if self.lanes > 1 else scalar

    def add_value(self, expression, results=1):
        name = f"%v{len(self.lines)}"
        self.lines.append(f"{name}:{results} = {expression}")
        return name

    def add_constant(self, value):
        return self.add_value(f"arith.constant {f'dense<{value}>' if self.lanes > 1 else value} : {self.type}")

    def add_select(self, condition, a, b):
        types = f"{self.get_shaped_type('i1')}, {self.type}" if self.lanes > 1 else self.type
        return self.add_value(f"arith.select {condition}, {a}, {b} : {types}")

    def record_output(self, label, value, scalar):
        self.columns[scalar].append((label, value))

    def add_checked_expression(self, expression, *scalars):
        name = self.add_value(expression, len(scalars) or 1)
        for index, scalar in enumerate(scalars or [self.scalar]):
            self.record_output(expression, f"{name}#{index}", scalar)

    def add_checked_op(self, name, *operands):
        self.add_checked_expression(f"{name} {', '.join(operands)} : {self.type}")

    def add_checked_cast(self, name, operand, target_type):
        self.add_checked_expression(f"arith.{name} {operand} : {self.type} to {self.get_shaped_type(target_type)}", target_type)

    def run_on_pairs(self, pairs, execute):
        """Runs the kernel with `execute`, and returns (label, type, pair, value) for each op and each of `pairs`."""
        pairs = pairs + pairs[: -len(pairs) % self.lanes]
        count, scalar = len(pairs), self.scalar
        buffers = [Buffer(f"memref<{count}x{scalar}>", values) for values in zip(*pairs)]
        buffers += [Buffer(f"memref<{len(self.columns[t])}x{count}x{t}>") for t in self.columns]
        lanes = range(self.lanes)
        body = [f"%at{lane} = affine.apply affine_map<(i) -> (i + {lane})>(%i)" for lane in lanes]
        for index, name in enumerate("ab"):
            loaded = [f"%{name}{lane if self.lanes > 1 else ''}" for lane in lanes]
            body += [f"{loaded[lane]} = memref.load %m{index}[%at{lane}] : {buffers[0].type}" for lane in lanes]
            if self.lanes > 1:
                body.append(f"%{name} = vector.from_elements {', '.join(loaded)} : {self.type}")
        body += self.lines
        for index, (result, column) in enumerate(self.columns.items(), 2):
            for (row, (_, value)), lane in itertools.product(enumerate(column), lanes):
                if self.lanes > 1:
                    body.append(f"%e{len(body)} = vector.extract {value}[{lane}] : {result} from {self.get_shaped_type(result)}")
                    value = f"%e{len(body) - 1}"
                body.append(f"affine.store {value}, %m{index}[{row}, %i + {lane}] : {buffers[index].type}")
        signature = ", ".join(f"%m{index}: {buffer.type}" for index, buffer in enumerate(buffers))
        loop = [f"affine.for %i = 0 to {count} step {self.lanes} {{", *body, "}"]
        outputs = execute("\n".join([f"func.func @kernel({signature}) {{", *loop, "return", "}"]), buffers)
        return [
            (label, result, pair, values[row * count + index])
            for (result, column), values in zip(self.columns.items(), outputs[2:])
            for row, (label, _) in enumerate(column)
            for index, pair in enumerate(pairs)
        ]


def execute_on_cpu(text, buffers):
    return run_on_cpu(text, "kernel", buffers)


def create_lavapipe_executor(environment):
    return lambda text, buffers: run_shader(compile_shader(text, None, environment), "kernel", buffers)


def generate_random_pairs(scalar, count):
    values = unpack_values(scalar, random.Random(scalar).randbytes(16 * count))
    return list(zip(values[:count], values[count:]))


def generate_integer_pairs(scalar):
    half = 1 << get_bit_width(scalar) - 1
    edge_values = [0, 1, 2, 3, 7, -1, -2, -7, half - 1, half - 2, -half, 1 - half, half // 2, half // 3, 2049, 0x1000001]
    edge_values = sorted({(edge + half) % (2 * half) - half for edge in edge_values})
    return [*itertools.product(edge_values, edge_values), *generate_random_pairs(scalar, 60)]


def create_operand_selector(kernel):
    """Returns a function that maps an op name to operands, derived from %a and %b, that avoid undefined behavior."""
    width = get_bit_width(kernel.scalar)
    zero, one, minus_one, minimum = (kernel.add_constant(value) for value in (0, 1, -1, -(1 << width - 1)))
    compare_equal = lambda a, b: kernel.add_value(f"arith.cmpi eq, {a}, {b} : {kernel.type}")
    divisor = kernel.add_select(compare_equal("%b", zero), one, "%b")
    overflows = kernel.add_value(f"arith.andi {compare_equal('%a', minimum)}, {compare_equal(divisor, minus_one)} : {kernel.get_shaped_type('i1')}")
    shift_amount = kernel.add_value(f"arith.remui %b, {kernel.add_constant(width)} : {kernel.type}")
    return lambda name: (
        (kernel.add_select(overflows, zero, "%a"), divisor)
        if "div" in name or "rem" in name
        else ("%a", shift_amount if name.startswith("sh") else "%b")
    )


def add_integer_ops(kernel):
    operands, width = create_operand_selector(kernel), get_bit_width(kernel.scalar)
    for name in INDEX_OPS.values():
        kernel.add_checked_op(f"arith.{name}", *operands(name))
    for predicate in INTEGER_PREDICATES:
        kernel.add_checked_expression(f"arith.cmpi {predicate}, %a, %b : {kernel.type}", "i1")
    kernel.add_checked_expression(f"arith.addui_extended %a, %b : {kernel.type}, {kernel.get_shaped_type('i1')}", kernel.scalar, "i1")
    for sign in "su":
        kernel.add_checked_expression(f"arith.mul{sign}i_extended %a, %b : {kernel.type}", kernel.scalar, kernel.scalar)
        for target_type in kernel.floats:
            kernel.add_checked_cast(f"{sign}itofp", "%a", target_type)
        for target_type in kernel.integers:
            if get_bit_width(target_type) > width:
                kernel.add_checked_cast(f"ext{sign}i", "%a", target_type)
    for target_type in kernel.integers:
        if get_bit_width(target_type) < width:
            kernel.add_checked_cast("trunci", "%a", target_type)
    for name in ["index_cast", "index_castui"]:
        index = kernel.add_value(f"arith.{name} %a : {kernel.type} to {kernel.get_shaped_type('index')}")
        for target_type in ["i1", "i8", kernel.integers[-1]]:
            kernel.add_checked_expression(f"arith.{name} {index} : {kernel.get_shaped_type('index')} to {kernel.get_shaped_type(target_type)}", target_type)
    for name in ["absi", "ctlz", "cttz", "ctpop"]:
        kernel.add_checked_op(f"math.{name}", "%a")


def generate_float_pairs(scalar):
    max_values = {"f16": 65504.0, "bf16": 255 * 2.0**120, "f32": (2**24 - 1) * 2.0**104, "f64": 1.7976931348623157e308}
    edge_values = [0.0, -0.0, 1.0, -1.0, 0.5, 2.5, -3.5, 7.0, 0.1, 2049.0, 2**-14, 2**-24, math.inf, -math.inf, math.nan]
    edge_values += [max_values[scalar], 1 + 2**-11 + 2**-40, 257.0]
    rng = random.Random(scalar)
    midrange_pairs = [(rng.uniform(-300, 300), rng.uniform(-9, 9)) for _ in range(40)]
    pairs = [*itertools.product(edge_values, edge_values), *midrange_pairs, *generate_random_pairs(scalar, 60)]
    return [pair for pair in pairs if not any(may_be_flushed(scalar, value) for value in pair)]


def may_be_flushed(scalar, value):
    """Returns whether `value` is a subnormal that Vulkan allows a driver to flush to zero."""
    return scalar in FLOATS[1:] and 0 < abs(value) < (2.0**-1022 if scalar == "f64" else 2.0**-126)


def add_float_ops(kernel):
    width = get_bit_width(kernel.scalar)
    for name in ["addf", "subf", "mulf", "divf", "remf", "maximumf", "minimumf"]:
        kernel.add_checked_op(f"arith.{name}", "%a", "%b")
    for name in ["maxnumf", "minnumf"]:
        # The sign of a zero result is unspecified, so normalize it by adding +0.0.
        kernel.add_checked_op("arith.addf", kernel.add_value(f"arith.{name} %a, %b : {kernel.type}"), kernel.add_constant(0.0))
    kernel.add_checked_op("arith.negf", "%a")
    for name, other in itertools.product(["addf", "subf", "mulf", "divf"], [kernel.add_constant(0.0), kernel.add_constant(-0.0), "%a"]):
        kernel.add_checked_op(f"arith.{name}", "%a", other)
        kernel.add_checked_op(f"arith.{name}", other, "%a")
    for predicate in FLOAT_PREDICATES:
        kernel.add_checked_expression(f"arith.cmpf {predicate}, %a, %b : {kernel.type}", "i1")
    for target_type in kernel.floats:
        # mlir-runner converts f64 to bf16 through f32, which rounds twice.
        if get_bit_width(target_type) != width and (kernel.scalar, target_type) != ("f64", "bf16"):
            kernel.add_checked_cast("extf" if get_bit_width(target_type) > width else "truncf", "%a", target_type)
    magnitude, zero = kernel.add_value(f"math.absf %a : {kernel.type}"), kernel.add_constant(0.0)
    for target_type in kernel.integers:
        is_in_range = kernel.add_value(f"arith.cmpf olt, {magnitude}, {kernel.add_constant(f'{2 ** (get_bit_width(target_type) - 1)}.0')} : {kernel.type}")
        kernel.add_checked_cast("fptosi", kernel.add_select(is_in_range, "%a", zero), target_type)
        kernel.add_checked_cast("fptoui", kernel.add_select(is_in_range, magnitude, zero), target_type)
    ordered = kernel.add_select(kernel.add_value(f"arith.cmpf ord, %a, %a : {kernel.type}"), "%a", zero)
    kernel.add_checked_cast("bitcast", ordered, f"i{width}")
    for name in ["absf", "ceil", "floor", "round", "roundeven", "trunc", "sqrt"]:
        kernel.add_checked_op(f"math.{name}", "%a")
    kernel.add_checked_op("math.copysign", "%b", ordered)
    for name in ["isnan", "isfinite"]:
        kernel.add_checked_expression(f"math.{name} %a : {kernel.type}", "i1")


def assert_results_match(actual, expected):
    mismatches = {
        label: f"{pair} returns {value}, expected {expected_value}"
        for (label, scalar, pair, value), (*_, expected_value) in zip(actual, expected, strict=True)
        if not is_same_value(value, expected_value) and not (may_be_flushed(scalar, value or expected_value) and 0 in (value, expected_value))
    }
    assert not mismatches, "\n".join(f"{label}: {description}" for label, description in mismatches.items())


def build_kernel(scalar, lanes, environment):
    kernel = Kernel(scalar, lanes, 64 if environment == "full" else 32)
    (add_float_ops if scalar in FLOATS else add_integer_ops)(kernel)
    return kernel


@pytest.mark.parametrize(
    "scalar, environment",
    [(t, e) for t in INTEGERS + FLOATS for e in ["full", "minimal"] if e == "full" or get_bit_width(t) <= 32],
)
def test_arith_ops_match_mlir_runner(scalar, environment):
    pairs = generate_float_pairs(scalar) if scalar in FLOATS else generate_integer_pairs(scalar)
    pairs = pairs + pairs[: len(pairs) % 2]
    expected = build_kernel(scalar, 1, environment).run_on_pairs(pairs, execute_on_cpu)
    for lanes in [1, 2]:
        assert_results_match(build_kernel(scalar, lanes, environment).run_on_pairs(pairs, create_lavapipe_executor(environment)), expected)


@pytest.mark.parametrize("scalar, environment", [("i64", "full"), ("i32", "minimal")])
def test_index_ops_match_arith_ops(scalar, environment):
    """Compares each index op with the arith op on an integer type of the index width."""
    kernel, reference = Kernel(scalar, 1, 64), Kernel(scalar, 1, 64)
    cast_to_index = lambda value: kernel.add_value(f"index.casts {value} : {scalar} to index")
    operands, reference_operands = create_operand_selector(kernel), create_operand_selector(reference)
    for name, arith_name in INDEX_OPS.items():
        a, b = map(cast_to_index, operands(name))
        for expression in [f"index.{name} {a}, {b}", f"arith.{arith_name} {a}, {b} : index"]:
            kernel.record_output(expression, kernel.add_value(f"index.castu {kernel.add_value(expression)} : index to {scalar}"), scalar)
            reference.add_checked_op(f"arith.{arith_name}", *reference_operands(name))
    for predicate in INTEGER_PREDICATES:
        kernel.add_checked_expression(f"index.cmp {predicate}({cast_to_index('%a')}, {cast_to_index('%b')})", "i1")
        reference.add_checked_expression(f"arith.cmpi {predicate}, %a, %b : {scalar}", "i1")
    for expression, value in [("index.sizeof", get_bit_width(scalar)), ("index.constant -5", -5)]:
        kernel.add_checked_expression(f"index.casts {kernel.add_value(expression)} : index to {scalar}")
        reference.add_checked_expression(f"arith.constant {value} : {scalar}")
    pairs = generate_integer_pairs(scalar)
    assert_results_match(kernel.run_on_pairs(pairs, create_lavapipe_executor(environment)), reference.run_on_pairs(pairs, execute_on_cpu))


UNARY = "exp exp2 expm1 log log2 log10 log1p rsqrt cbrt sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh erf erfc"


@pytest.mark.parametrize("scalar, environment, tolerance", [("f32", "full", 2e-5), ("f16", "minimal", 1e-3)])
def test_math_functions_match_within_tolerance(scalar, environment, tolerance):
    kernel, reference = Kernel(scalar, 1, 32), Kernel(scalar, 1, 64)
    f64_operands = [reference.add_value(f"arith.extf {operand} : {scalar} to f64") for operand in ["%a", "%b"]]
    for name in [*UNARY.split(), "atan2", "powf"]:
        arity = 1 if name in UNARY.split() else 2
        kernel.add_checked_op(f"math.{name}", *["%a", "%b"][:arity])
        precise = reference.add_value(f"math.{name} {', '.join(f64_operands[:arity])} : f64")
        if name in ["expm1", "log1p"]:  # mlir-runner drops the sign of zero.
            precise = reference.add_value(f"math.copysign {precise}, {f64_operands[0]} : f64")
        reference.record_output(f"math.{name}", reference.add_value(f"arith.truncf {precise} : f64 to {scalar}"), scalar)
    edge_values = [0.0, -0.0, 1.0, -1.0, 2.0, -3.0, 0.5, -0.75, 2**-12, -(2**-20), 9.0, 41.0, -60.0, math.inf, -math.inf, math.nan]
    rng = random.Random(1)
    pairs = [*itertools.product(edge_values, edge_values), *((rng.gauss(0, 2), rng.gauss(0, 3)) for _ in range(200))]
    actual, expected = kernel.run_on_pairs(pairs, create_lavapipe_executor(environment)), reference.run_on_pairs(pairs, execute_on_cpu)
    # Vulkan bounds only the absolute error of these functions.
    get_absolute_tolerance = lambda label: 1e-6 if label.split()[0][5:] in "log log2 log10 sin cos tan".split() else 1e-37
    is_close = lambda label, a, b: b != 0 and math.isclose(a, b, rel_tol=tolerance, abs_tol=get_absolute_tolerance(label))
    assert_results_match([w if is_close(g[0], g[3], w[3]) else g for g, w in zip(actual, expected)], expected)
