"""Tests actions on PolyBench-style kernels with symbolic and triangular bounds, as affine and as scf loops.

The kernels are written in Python. A loop's comment lists which of `interchange` and `fuse` are legal; an unlisted one
must be rejected. `band` means that tiling includes the inner loop. Unrolling and peeling are legal on every loop.
"""

import ast
import re

import pytest

from support.actions import apply_all_available_actions
from support.mlir_runner import run_programs_batched

KERNELS = {
    "gemm": """
for i in range(0, n):
    for j in range(0, m):
        C[i, j] *= 3
    for k in range(0, n):  # interchange band
        for j in range(0, m):
            C[i, j] += A[i, k] * B[k, j]
""",
    "matmul": """
for i in range(0, n):  # interchange band
    for j in range(0, m):  # interchange band
        for k in range(0, n):
            C[i, j] += A[i, k] * B[k, j]
""",
    "syrk": """
for i in range(0, n):
    for j in range(0, i + 1):
        C[i, j] *= 3
    for k in range(0, m):  # interchange band
        for j in range(0, i + 1):
            C[i, j] += A[i, k] * A[j, k]
""",
    "trmm": """
for i in range(0, m):  # interchange band
    for j in range(0, n):  # interchange band
        for k in range(i + 1, m):
            B[i, j] += A[k, i] * B[k, j]
""",
    "lu": """
for k in range(0, n):
    for j in range(k + 1, n):
        A[k, j] -= A[k, k]
    for i in range(k + 1, n):  # interchange band
        for j in range(k + 1, n):
            A[i, j] -= A[i, k] * A[k, j]
""",
    "trisolv": """
for i in range(0, n):  # interchange band
    for j in range(0, i):
        B[0, i] -= A[i, j] * B[0, j]
""",
    "transpose": """
for i in range(0, n):  # interchange band
    for j in range(i, n):
        A[j, i] = A[i, j] + 1
""",
    "antidiagonal": """
for i in range(0, n):  # interchange band
    for j in range(0, n - i):
        C[i, j] += A[0, i + j]
""",
    "mvt": """
for i in range(0, n):  # interchange band fuse
    for j in range(0, n):
        B[0, i] += A[i, j] * C[0, j]
for i in range(0, n):  # interchange band
    for j in range(0, n):
        B[1, i] += A[j, i] * C[1, j]
""",
    "atax": """
for i in range(0, m):
    for j in range(0, n):
        B[0, i] += A[i, j] * C[0, j]
    for j in range(0, n):
        C[1, j] += A[i, j] * B[0, i]
""",
    "2mm": """
for i in range(0, n):  # interchange band fuse
    for j in range(0, m):
        C[i, j] = A[i, j] * 3
for i in range(0, n):  # interchange band
    for j in range(0, m):
        B[i, j] += C[i, j]
""",
    "jacobi": """
for t in range(0, m):
    for i in range(1, n - 1):
        B[0, i] = A[0, i - 1] + A[0, i + 1]
    for i in range(1, n - 1):
        A[0, i] = B[0, i - 1] + B[0, i + 1]
""",
    "seidel": """
for i in range(1, n - 1):
    for j in range(1, n - 1):
        A[i, j] = A[i - 1, j + 1] + A[i, j - 1] * 3
""",
    "wavefront": """
for i in range(1, n):  # interchange band
    for j in range(1, m):
        A[i, j] = A[i - 1, j] + A[i, j - 1] * 3 + A[i - 1, j - 1]
""",
}
GRID = "memref<8x8xi32>"
OPERATORS = {ast.Add: "addi", ast.Sub: "subi", ast.Mult: "muli"}
# These sizes produce partial tiles, remainder loops, empty ranges and inverted bounds.
SIZES = [(7, 5), (1, 3), (-2, 0)]


class Renderer:
    def __init__(self, source, dialect):
        self.source, self.dialect = source.splitlines(), dialect
        self.lines = [f"func.func private @kernel(%n: index, %m: index, %A: {GRID}, %B: {GRID}, %C: {GRID}) {{"]
        self.expected_actions = {}
        self.emit_statements(ast.parse(source).body)
        self.lines += ["return", "}"]

    def add_op(self, op):
        self.lines.append(f"%v{len(self.lines)} = {op}")
        return f"%v{len(self.lines) - 1}"

    def emit_value(self, node, type_name):
        if isinstance(node, ast.Name):
            return f"%{node.id}"
        if isinstance(node, ast.Constant):
            return self.add_op(f"arith.constant {node.value} : {type_name}")
        if isinstance(node, ast.Subscript):
            return self.add_op(self.format_access("load ", node))
        left, right = self.emit_value(node.left, type_name), self.emit_value(node.right, type_name)
        return self.add_op(f"arith.{OPERATORS[type(node.op)]} {left}, {right} : {type_name}")

    def format_access(self, op_prefix, node):
        if self.dialect == "affine":
            subscripts = [re.sub(r"[a-z]", r"%\g<0>", ast.unparse(part)) for part in node.slice.elts]
        else:
            subscripts = [self.emit_value(part, "index") for part in node.slice.elts]
        return f"{'affine' if self.dialect == 'affine' else 'memref'}.{op_prefix}%{node.value.id}[{', '.join(subscripts)}] : {GRID}"

    def emit_bound(self, node):
        if self.dialect == "scf":
            return self.emit_value(node, "index")
        text = ast.unparse(node)
        dims, symbols = (", ".join(re.findall(pattern, text)) for pattern in ("[ijkt]", "[nm]"))
        operands = re.sub(r"[a-z]", r"%\g<0>", f"({dims})[{symbols}]")
        return f"affine_map<({dims})[{symbols}] -> ({text})>{operands}"

    def emit_statements(self, nodes):
        for node in nodes:
            if isinstance(node, ast.For):
                lower, upper = map(self.emit_bound, node.iter.args)
                step = self.add_op("arith.constant 1 : index") if self.dialect == "scf" else 1
                self.lines.append(f"{self.dialect}.for %{node.target.id} = {lower} to {upper} step {step} {{")
                self.expected_actions[len(self.lines)] = set(self.source[node.lineno - 1].partition("#")[2].split())
                self.emit_statements(node.body)
                self.lines.append("}")
            elif isinstance(node, ast.AugAssign):
                self.emit_statements([ast.Assign([node.target], ast.BinOp(node.target, node.op, node.value))])
            else:
                stored = self.emit_value(node.value, "i32")
                self.lines.append(self.format_access(f"store {stored}, ", node.targets[0]))


def make_main_function():
    lines = ["func.func @main() -> i32 {", "%k = arith.constant 31 : i32"]
    lines += [f"%{name} = memref.get_global @{name} : {GRID}" for name in "ABC"]
    for index, sizes in enumerate(SIZES):
        lines += [f"%{name}{index} = arith.constant {size} : index" for name, size in zip("nm", sizes)]
        lines.append(f"call @kernel(%n{index}, %m{index}, %A, %B, %C) : (index, index, {GRID}, {GRID}, {GRID}) -> ()")
    lines.append("%digest = affine.for %i = 0 to 64 iter_args(%h = %k) -> i32 {")
    for previous_name, name in zip(["", "A", "B"], "ABC"):
        lines.append(f"%x{name} = affine.load %{name}[%i floordiv 8, %i mod 8] : {GRID}")
        lines += [f"%y{name} = arith.muli %h{previous_name}, %k : i32", f"%h{name} = arith.addi %x{name}, %y{name} : i32"]
    lines += ["affine.yield %hC : i32", "}", "return %digest : i32", "}"]
    for seed, name in enumerate("ABC"):
        rows = [[(7 * row + 3 * column + 5 * seed) % 11 - 3 for column in range(8)] for row in range(8)]
        lines.append(f'memref.global "private" @{name} : {GRID} = dense<{rows}>')
    return lines


@pytest.mark.parametrize("dialect", ["affine", "scf"])
def test_kernel_actions_match_annotations_and_preserve_results(dialect):
    kernels = {name: Renderer(source, dialect) for name, source in KERNELS.items()}
    texts = {name: "\n".join(kernel.lines + make_main_function()) + "\n" for name, kernel in kernels.items()}
    values = dict(zip(texts, run_programs_batched(list(texts.values()))))
    results, expected = {}, {}
    for (name, kernel), applications in zip(kernels.items(), apply_all_available_actions(list(texts.values()))):
        for line, expected_actions in kernel.expected_actions.items():
            line_applications = [application for application in applications if application.line == line]
            legal_actions = {application.action.removesuffix("-loops") for application in line_applications}
            if any(application.action == "tile-loops" and len(re.findall(r"for %\w+_tile", application.text)) > 1 for application in line_applications):
                legal_actions.add("band")
            assert {"unroll-by", "peel-first", "peel-last"} <= legal_actions, f"{name}: line {line}"
            assert legal_actions & {"interchange", "band", "fuse"} == expected_actions, f"{name}: {kernel.lines[line - 1]}"
            for application in line_applications:
                assert not application.error, f"{name}: {application}: {application.error}"
                if application.factor in (None, 3):
                    results[f"{name}: {application}"], expected[f"{name}: {application}"] = application.text, values[name]
    assert dict(zip(results, run_programs_batched(list(results.values())))) == expected
