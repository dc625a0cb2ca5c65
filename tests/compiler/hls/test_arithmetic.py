"""Tests that the C++ for each arith, index and math op is bit-exact with mlir-runner, also in random expressions."""

import itertools
import math
import os
import random

import pytest

from support.shaders import Buffer, get_bit_width, pack_values, run_on_cpu, unpack_values
from support.simulation import Call, emit_hls_cpp, simulate_calls

INTEGERS = ["i1", "i4", "i8", "i17", "i32", "i64", "i128", "index"]
FLOATS = ["f16", "f32", "f64"]
TOTAL_OPS = "addi subi muli andi ori xori minsi maxsi minui maxui".split()
SHIFTS = "shli shrsi shrui".split()
DIVISIONS = "divsi divui remsi remui ceildivsi ceildivui floordivsi".split()
PREDICATES = "eq ne slt sle sgt sge ult ule ugt uge".split()
FLOAT_PREDICATES = "false oeq ogt oge olt ole one ord ueq ugt uge ult ule une uno true".split()
FLOAT_OPS = [f"arith.{name}f" for name in "add sub mul div rem maximum minimum".split()]
# mlir-runner only approximates expm1 and log1p. One of the SPIR-V cases checks them.
FUNCTIONS = """absf acos acosh asin asinh atan atanh cbrt ceil cos cosh erf erfc exp exp2 floor log log10
    log2 round roundeven rsqrt sin sinh sqrt tan tanh trunc""".split()
# Upstream's expansion of floordivsi uses a 64-bit -1, which is incorrect for i128.
FLOOR_DIVISION = """scf.execute_region -> i128 {{
  %zero = arith.constant 0 : i128
  %quotient = arith.divsi {a}, {b} : i128
  %rest = arith.remsi {a}, {b} : i128
  %signs = arith.xori {a}, {b} : i128
  %inexact = arith.cmpi ne, %rest, %zero : i128
  %negative = arith.cmpi slt, %signs, %zero : i128
  %down = arith.andi %inexact, %negative : i1
  %change = arith.extsi %down : i1 to i128
  %floor = arith.addi %quotient, %change : i128
  scf.yield %floor : i128
}}"""


def get_edge_values(type):
    if type in FLOATS:
        values = [0.0, -0.0, 1.0, -1.0, 0.1, -0.1, 2.5, -3.5, 6e-8, 100.75, 2049.0, -65504.0, math.inf, -math.inf]
        return unpack_values(type, pack_values(type, [*values, math.nan]))
    sign_bit = 1 << get_bit_width(type) - 1
    values = [0, 1, 2, 3, 7, -1, -2, -7, sign_bit - 1, -sign_bit, 1 - sign_bit, sign_bit // 3, sign_bit // 2 + (sign_bit >> 25) + 1, 1 << 70 | 1]
    return sorted(set(unpack_values(type, pack_values(type, values))))


class Kernel:
    """A loop over pairs %a, %b, with one output buffer for each type of result."""

    def __init__(self, type):
        self.type = type
        self.pairs = list(itertools.product(get_edge_values(type), repeat=2))
        self.lines, self.outputs, self.reference_replacements = [], {}, {}

    def add_op(self, text):
        self.lines.append(f"%{len(self.lines)} = {text}")
        return f"%{len(self.lines) - 1}"

    def add_constant(self, number, type):
        number = number if type in FLOATS else unpack_values(type, pack_values(type, [number]))[0]
        return self.add_op(f"arith.constant {number} : {type}")

    def add_output(self, text, type, reference=None):
        """Stores the result of `text` in an output. `reference` replaces an op that upstream cannot lower correctly."""
        if reference:
            self.reference_replacements[f"= {text}\n"] = f"= {reference}\n"
        self.outputs.setdefault(type, []).append((text, text if text.startswith("%") else self.add_op(text)))

    def format_binary_op(self, name, a, b, type):
        """Returns the text of the op `name`, with `a` and `b` adjusted to avoid undefined behavior."""
        if name in SHIFTS:
            b = self.add_op(f"arith.remui {b}, {self.add_constant(get_bit_width(type), type)} : {type}")
        elif name in DIVISIONS:
            is_undefined = self.add_op(f"arith.cmpi eq, {b}, {self.add_constant(0, type)} : {type}")
            if name.endswith("si"):
                is_minimum = self.add_op(f"arith.cmpi eq, {a}, {self.add_constant(1 << get_bit_width(type) - 1, type)} : {type}")
                is_minus_one = self.add_op(f"arith.cmpi eq, {b}, {self.add_constant(-1, type)} : {type}")
                is_undefined = self.add_op(f"arith.ori {is_undefined}, {self.add_op(f'arith.andi {is_minimum}, {is_minus_one} : i1')} : i1")
                # For i1, -1 / -1 also overflows.
                a = self.add_op(f"arith.select {is_undefined}, {self.add_constant(0, type)}, {a} : {type}")
            b = self.add_op(f"arith.select {is_undefined}, {self.add_constant(1, type)}, {b} : {type}")
        text = f"arith.{name} {a}, {b} : {type}"
        if (name, type) == ("floordivsi", "i128"):
            self.reference_replacements[f"= {text}\n"] = f"= {FLOOR_DIVISION.format(a=a, b=b)}\n"
        return text

    def format_cast(self, value, type, result, is_signed):
        if "index" in (type, result):
            return f"arith.index_cast{'' if is_signed else 'ui'} {value} : {type} to {result}"
        name = "trunci" if get_bit_width(result) < get_bit_width(type) else "extsi" if is_signed else "extui"
        return f"arith.{name} {value} : {type} to {result}"

    def build_call(self):
        count = len(self.pairs)
        inputs = [Buffer(f"memref<{count}x{self.type}>", column) for column in zip(*self.pairs)]
        self.buffers = inputs + [Buffer(f"memref<{len(outputs)}x{count}x{type}>") for type, outputs in self.outputs.items()]
        lines = [f"%{name} = affine.load %m{k}[%i] : {inputs[0].type}" for k, name in enumerate("ab")] + self.lines
        for k, outputs in enumerate(self.outputs.values(), 2):
            lines += [f"affine.store {v}, %m{k}[{row}, %i] : {self.buffers[k].type}" for row, (_, v) in enumerate(outputs)]
        parameters = ", ".join(f"%m{k}: {buffer.type}" for k, buffer in enumerate(self.buffers))
        self.text = "\n".join([f"func.func @kernel({parameters}) {{", f"affine.for %i = 0 to {count} {{", *lines])
        self.text += "\n}\nreturn\n}\n"
        return Call(emit_hls_cpp(self.text), "kernel", self.buffers)

    def find_mismatches(self, actual):
        reference = self.text
        for op, replacement in self.reference_replacements.items():
            reference = reference.replace(op, replacement)
        expected = run_on_cpu(reference, "kernel", self.buffers)
        for outputs, actual_values, expected_values in zip(self.outputs.values(), actual[2:], expected[2:]):
            for ((text, _), pair), actual_value, expected_value in zip(itertools.product(outputs, self.pairs), actual_values, expected_values):
                if repr(actual_value) != repr(expected_value):
                    yield f"{self.type}: {text} of {pair} is {expected_value}, not {actual_value}"


def check_kernels(kernels):
    results = simulate_calls([kernel.build_call() for kernel in kernels])
    mismatches = [list(kernel.find_mismatches(actual))[:5] for kernel, actual in zip(kernels, results)]
    assert not any(mismatches), "\n".join(sum(mismatches, []))


def build_integer_kernel(type):
    kernel = Kernel(type)
    for name in TOTAL_OPS + SHIFTS + DIVISIONS:
        kernel.add_output(kernel.format_binary_op(name, "%a", "%b", type), type)
    for predicate in PREDICATES:
        kernel.add_output(f"arith.cmpi {predicate}, %a, %b : {type}", "i1")
    for other_type, is_signed in itertools.product(INTEGERS, [True, False]):
        if other_type != type:
            kernel.add_output(kernel.format_cast("%a", type, other_type, is_signed), other_type)
    if type == "index":
        for text, _ in list(kernel.outputs["index"]):
            name, operands = text.removeprefix("arith.").removesuffix(" : index").split(" ", 1)
            kernel.add_output(f"index.{name.removesuffix('i')} {operands}", type, text if "div" in name else None)
        for predicate in PREDICATES:
            kernel.add_output(f"index.cmp {predicate}(%a, %b)", "i1")
        for name, other_type in itertools.product(["casts", "castu"], ["i8", "i128"]):
            kernel.add_output(f"index.{name} %a : index to {other_type}", other_type)
        kernel.add_output("index.sizeof", type)
        half = kernel.add_op(f"arith.shrsi %a, {kernel.add_constant(1, type)} : index")
        for name, divisor in itertools.product(["floordiv", "ceildiv", "mod"], [1, 3, 8]):
            kernel.add_output(f"affine.apply affine_map<(d) -> (d {name} {divisor})>({half})", type)
        return kernel
    for name, second_type in [("addui", "i1"), ("mulsi", type), ("mului", type)]:
        kernel.lines.append(f"%{name}:2 = arith.{name}_extended %a, %b : {type}{', i1' if name == 'addui' else ''}")
        kernel.add_output(f"%{name}#0", type)
        kernel.add_output(f"%{name}#1", second_type)
    for name in ["absi", "ctlz", "cttz", "ctpop"]:
        kernel.add_output(f"math.{name} %a : {type}", type)
    for name, float_type in itertools.product(["sitofp", "uitofp"], FLOATS):
        kernel.add_output(f"arith.{name} %a : {type} to {float_type}", float_type)
    if type in ("i8", "i32"):
        kernel.add_output(f"math.ipowi {kernel.add_op(f'arith.ori %a, {kernel.add_constant(1, type)} : {type}')}, %b : {type}", type)
    return kernel


def build_float_kernel(type):
    kernel = Kernel(type)
    for name in [*FLOAT_OPS, "math.copysign", "math.powf", "math.atan2"]:
        kernel.add_output(f"{name} %a, %b : {type}", type)
    # The sign of a zero result of these ops is unspecified.
    for name in ["maxnumf", "minnumf"]:
        selected = kernel.add_op(f"arith.{name} %a, %b : {type}")
        kernel.add_output(f"arith.addf {selected}, {kernel.add_constant(0.0, type)} : {type}", type)
    for name, limit in itertools.product(["maximumf", "minimumf"], [0.0, -0.0, 2.5]):
        kernel.add_output(f"arith.{name} %a, {kernel.add_constant(limit, type)} : {type}", type)
    for name in ["arith.negf", *(f"math.{name}" for name in FUNCTIONS)]:
        kernel.add_output(f"{name} %a : {type}", type)
    kernel.add_output(f"math.fma %a, %b, %a : {type}", type)
    kernel.add_output(f"arith.subf {kernel.add_op(f'arith.mulf %a, %b : {type}')}, %b : {type}", type)
    truncated_index = kernel.add_op(f"arith.trunci {kernel.add_op('arith.index_cast %i : index to i32')} : i32 to i4")
    dynamic_exponent = kernel.add_op(f"arith.extsi {truncated_index} : i4 to i32")
    for exponent in [dynamic_exponent, *(kernel.add_constant(number, "i32") for number in (0, 5, -3))]:
        kernel.add_output(f"math.fpowi %a, {exponent} : {type}, i32", type)
    for name, classes in [("isnan", 3), ("isinf", 516), ("isfinite", 504), ("isnormal", 264)]:
        reference = f'"llvm.intr.is.fpclass"(%a) <{{bit = {classes} : i32}}> : ({type}) -> i1'
        kernel.add_output(f"math.{name} %a : {type}", "i1", reference)
    for predicate in FLOAT_PREDICATES:
        kernel.add_output(f"arith.cmpf {predicate}, %a, %b : {type}", "i1")
    for other_type in FLOATS:
        if other_type != type:
            name = "extf" if get_bit_width(other_type) > get_bit_width(type) else "truncf"
            kernel.add_output(f"arith.{name} %a : {type} to {other_type}", other_type)
    # An out-of-range conversion yields poison, which the select discards.
    for name, other_type in itertools.product(["fptosi", "fptoui"], INTEGERS[:-1]):
        limit = 2.0 ** min(get_bit_width(other_type) - (name == "fptosi"), 15)
        is_above_minimum = kernel.add_op(f"arith.cmpf ogt, %a, {kernel.add_constant(-limit if name == 'fptosi' else -1.0, type)} : {type}")
        is_below_maximum = kernel.add_op(f"arith.cmpf olt, %a, {kernel.add_constant(limit, type)} : {type}")
        is_in_range, integer_value = kernel.add_op(f"arith.andi {is_above_minimum}, {is_below_maximum} : i1"), kernel.add_op(f"arith.{name} %a : {type} to {other_type}")
        kernel.add_output(f"arith.select {is_in_range}, {integer_value}, {kernel.add_constant(0, other_type)} : {other_type}", other_type)
    bits = kernel.add_op(f"arith.bitcast %a : {type} to i{get_bit_width(type)}")
    kernel.add_output(bits, f"i{get_bit_width(type)}")
    flipped = kernel.add_op(f"arith.xori {bits}, {kernel.add_constant(512, f'i{get_bit_width(type)}')} : i{get_bit_width(type)}")
    kernel.add_output(f"arith.bitcast {flipped} : i{get_bit_width(type)} to {type}", type)
    return kernel


def build_random_kernel(seed):
    """Returns a kernel of single-use expression trees, which the emitter inlines with explicit casts."""
    rng = random.Random(seed)
    kernel = Kernel(rng.choice(INTEGERS[1:]))
    types = [kernel.type, "index", "i1", rng.choice(INTEGERS), rng.choice(INTEGERS)]

    def convert_value(value, type, result):
        return value if type == result else kernel.add_op(kernel.format_cast(value, type, result, rng.random() < 0.5))

    def build_tree(type, depth):
        sample = rng.random()
        if depth == 0:
            if sample < 0.3:
                return kernel.add_constant(rng.choice([*get_edge_values(type), 255, 5, 1 << 31]), type)
            return convert_value(*rng.choice([("%a", kernel.type), ("%b", kernel.type), ("%i", "index")]), type)
        build_subtree = lambda type: build_tree(type, rng.randrange(depth))
        other_type = rng.choice(types)
        if type == "i1" and sample < 0.6:
            return kernel.add_op(f"arith.cmpi {rng.choice(PREDICATES)}, {build_subtree(other_type)}, {build_subtree(other_type)} : {other_type}")
        if sample < 0.25:
            return convert_value(build_tree(other_type, depth - 1), other_type, type)
        if sample < 0.35:
            return kernel.add_op(f"arith.select {build_subtree('i1')}, {build_subtree(type)}, {build_subtree(type)} : {type}")
        name, left = rng.choice(TOTAL_OPS[:3] * 2 + TOTAL_OPS + SHIFTS * 2 + DIVISIONS), build_tree(type, depth - 1)
        if name not in TOTAL_OPS and get_bit_width(type) > 3 and sample < 0.8:
            return kernel.add_op(f"arith.{name} {left}, {kernel.add_constant(rng.randint(1, 3), type)} : {type}")
        return kernel.add_op(kernel.format_binary_op(name, left, build_subtree(type), type))

    for _ in range(40):
        type = rng.choice(types)
        kernel.add_output(build_tree(type, rng.randint(2, 4)), type)
    return kernel


def test_integer_ops_match_mlir_runner():
    check_kernels([build_integer_kernel(type) for type in INTEGERS])


def test_float_ops_match_mlir_runner():
    check_kernels([build_float_kernel(type) for type in FLOATS])


@pytest.mark.parametrize("batch", range(int(os.environ.get("MLIRD_HLS_BATCHES", 1))))
def test_random_expressions_match_mlir_runner(batch):
    check_kernels([build_random_kernel(seed) for seed in range(10 * batch, 10 * batch + 10)])
