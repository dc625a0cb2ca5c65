"""Tests that reordering actions preserve the results of random nests with subviews, vectors and reductions."""

import os
import random
from collections import Counter

from support.actions import apply_all_available_actions
from support.mlir_runner import run_programs_batched

GRID = "memref<12x12xi32>"
REORDERING_ACTIONS = {"interchange-loops", "tile-loops", "fuse-loops", "hoist-invariants"}


class ProgramGenerator:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.lines = []
        self.combiner = self.random.choice(["addi", "xori", "maxsi", "muli"])
        self.subscript_expressions = [self.choose_subscript(), self.choose_subscript()]
        self.ranges = self.random.choices(["0 to 3", "0 to 3", "0 to 4 step 2", "0 to 4 step 3"], k=2)

    def add_op(self, op):
        self.lines.append(f"%v{len(self.lines)} = {op}")
        return f"%v{len(self.lines) - 1}"

    def emit_subscripts(self):
        """Returns two subscripts in [0, 9]. Each reuses the program's default expression with probability 0.8."""
        expressions = [expression if self.random.random() < 0.8 else self.choose_subscript() for expression in self.subscript_expressions]
        return ", ".join(self.add_op(f"affine.apply affine_map<(i, j) -> ({expression})>(%i, %j)") for expression in expressions)

    def choose_subscript(self):
        return self.random.choice(["i", "j", "i * 2", "j * 2", "i * 3", "j * 3", "i + j", "i + 1", "j + 2", "2"])

    def emit_subview(self, grid, rows, columns, stride=1):
        kind = f"memref<{columns}xi32, strided<[{stride}], offset: ?>>"
        if rows > 1:
            kind = f"memref<{rows}x{columns}xi32, strided<[12, {stride}], offset: ?>>"
        return self.add_op(f"memref.subview {grid}[{self.emit_subscripts()}] [{rows}, {columns}] [1, {stride}] : {GRID} to {kind}"), kind

    def emit_element_reference(self):
        if self.random.random() < 0.5:
            return f"%a[{self.emit_subscripts()}] : {GRID}"
        rows = self.random.choice([1, 2])
        view, kind = self.emit_subview("%a", rows, 2, self.random.choice([1, 2]))
        return f"{view}[{', '.join(self.random.choices(['%c0', '%c1'], k=rows))}] : {kind}"

    def emit_combiner(self, accumulator):
        op = self.combiner if self.random.random() < 0.8 else self.random.choice(["addi", "subi", "muli"])
        return self.add_op(f"arith.{op} {', '.join(self.random.sample([accumulator, '%term'], 2))} : i32")

    def emit_store(self):
        self.lines.append(f"memref.store %term, {self.emit_element_reference()}")

    def emit_accumulation(self):
        element = self.emit_element_reference()
        old = self.add_op(f"memref.load {element}")
        if self.random.random() < 0.15:
            self.emit_store()
        self.lines.append(f"memref.store {self.emit_combiner(old)}, {element}")

    def emit_vector_update(self):
        vector = f"vector<{self.random.choice([2, 3])}xi32>"
        old = self.add_op(f"vector.load %a[{self.emit_subscripts()}] : {GRID}, {vector}")
        new = self.add_op(f"arith.subi {self.add_op(f'vector.broadcast %term : i32 to {vector}')}, {old} : {vector}")
        self.lines.append(f"vector.store {new}, %a[{self.emit_subscripts()}] : {GRID}, {vector}")

    def emit_tile_copy(self):
        size = self.random.choice([1, 2, 3]), self.random.choice([2, 3])
        (source, kind), (target, _) = (self.emit_subview(grid, *size) for grid in self.random.sample(["%a", "%b"], 2))
        self.lines.append(f"memref.copy {source}, {target} : {kind} to {kind}")

    def emit_carried_update(self, accumulator, depth=2):
        kind = self.random.choice(["plain", "select", "if", "for"] if depth else ["plain"])
        other = accumulator if self.random.random() < 0.8 else "%term"
        if kind == "plain":
            return self.emit_combiner(accumulator)
        if kind == "select":
            return self.add_op(f"arith.select %low, {self.emit_carried_update(accumulator, depth - 1)}, {other} : i32")
        if kind == "if":
            result = self.add_op("scf.if %low -> i32 {")
            self.lines.append(f"scf.yield {self.emit_carried_update(accumulator, depth - 1)} : i32 }} else {{ scf.yield {other} : i32 }}")
        else:
            result = self.add_op(f"affine.for %k{depth} = 0 to 2 iter_args(%inner{depth} = {other}) -> i32 {{")
            start = self.random.choice([f"%inner{depth}"] * 3 + [accumulator, "%term"])
            self.lines.append(f"affine.yield {self.emit_carried_update(start, depth - 1)} : i32 }}")
        return result

    def emit_nest(self, hash_offset):
        has_carried_value = self.random.random() < 0.3
        result = self.add_op(f"affine.for %i = {self.ranges[0]} iter_args(%outer = %k) -> i32 {{")
        inner = self.add_op(f"affine.for %j = {self.ranges[1]} iter_args(%total = %outer) -> i32 {{")
        hash_value = self.add_op(f"affine.apply affine_map<(i, j) -> ((i * 7 + j * 11 + {hash_offset}) mod 19 * 2 + 15)>(%i, %j)")
        self.lines += [f"%term = arith.index_cast {hash_value} : index to i32", "%low = arith.cmpi slt, %term, %k : i32"]
        for _ in range(0 if has_carried_value else self.random.choice([1, 1, 2])):
            self.random.choice([self.emit_store, self.emit_accumulation, self.emit_accumulation, self.emit_vector_update, self.emit_tile_copy])()
        self.lines.append(f"affine.yield {self.emit_carried_update('%total') if has_carried_value else '%total'} : i32 }}")
        self.lines.append(f"affine.yield {inner} : i32 }}")
        return result

    def generate_program(self):
        first, second = self.emit_nest(0), self.emit_nest(5)
        body = "\n".join(self.lines)
        return f"""
func.func private @kernel(%a: {GRID}, %b: {GRID}, %k: i32) -> i32 {{
%c0 = arith.constant 0 : index
%c1 = arith.constant 1 : index
{body}
%both = arith.subi {first}, {second} : i32
return %both : i32
}}
memref.global "private" @a : {GRID} = dense<{[[row * 12 + column for column in range(12)] for row in range(12)]}>
memref.global "private" @b : {GRID} = dense<{[[row - 13 * column for column in range(12)] for row in range(12)]}>
func.func @main() -> i32 {{
  %a = memref.get_global @a : {GRID}
  %b = memref.get_global @b : {GRID}
  %k = arith.constant 31 : i32
  %r = call @kernel(%a, %b, %k) : ({GRID}, {GRID}, i32) -> i32
  %digest = affine.for %n = 0 to 144 iter_args(%h = %r) -> i32 {{
    %x = affine.load %a[%n floordiv 12, %n mod 12] : {GRID}
    %y = affine.load %b[%n floordiv 12, %n mod 12] : {GRID}
    %hx = arith.addi %h, %x : i32
    %scaled = arith.muli %hx, %k : i32
    %next = arith.xori %scaled, %y : i32
    affine.yield %next : i32
  }}
  return %digest : i32
}}
"""


def test_reordering_preserves_results_of_random_nests():
    first_seed = int(os.environ.get("MLIRD_RANDOM_SEED", 0))
    programs = {seed: ProgramGenerator(seed).generate_program() for seed in range(first_seed, first_seed + 40)}
    values = dict(zip(programs, run_programs_batched(list(programs.values()))))
    texts, expected, counts = {}, {}, Counter()
    for (seed, program), applications in zip(programs.items(), apply_all_available_actions(list(programs.values()))):
        lines = program.split("\n")
        for application in applications:
            if application.action in REORDERING_ACTIONS and "affine.for %i" in lines[application.line - 1]:
                assert not application.error, f"{seed}: {application}: {application.error}"
                texts[f"{seed}: {application}"], expected[f"{seed}: {application}"] = application.text, values[seed]
                counts[application.action] += 1
    assert dict(zip(texts, run_programs_batched(list(texts.values())))) == expected
    assert counts["interchange-loops"] >= 30 and counts["fuse-loops"] >= 15, counts
