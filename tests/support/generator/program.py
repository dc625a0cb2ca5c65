"""Assembles a program from the statements of all families."""

import random
import re
from dataclasses import dataclass

from support.generator import branches, calls, emithls, gpu, linalg, llvm, loops, memory, scalars, tensors, tosa, vectors
from support.generator.builder import GRID, GRID_PARAMETERS, GRID_SIZE, Builder, Feature

_STATEMENTS = [
    *branches.STATEMENTS,
    *calls.STATEMENTS,
    *emithls.STATEMENTS,
    *gpu.STATEMENTS,
    *linalg.STATEMENTS,
    *llvm.STATEMENTS,
    *loops.STATEMENTS,
    *memory.STATEMENTS,
    *scalars.STATEMENTS,
    *tensors.STATEMENTS,
    *tosa.STATEMENTS,
    *vectors.STATEMENTS,
]
_SYMBOLS = calls.SYMBOLS | emithls.SYMBOLS | llvm.SYMBOLS | memory.SYMBOLS | tensors.SYMBOLS
# A program with emithls ops runs only as HLS C++.
UNSUPPORTED_BY_HLS = Feature.CPU_RUNTIME | Feature.GPU | Feature.INEXACT | Feature.LAYOUTS | Feature.TOSA | Feature.VECTORS


@dataclass(frozen=True)
class Program:
    seed: int
    text: str
    features: Feature
    # Whether `llvm.noalias` is true of every grid parameter of `@kernel`.
    has_distinct_arguments: bool


def _choose_features(generator: random.Random) -> Feature:
    features = Feature.CORE
    candidates: list[Feature] = list(Feature)
    for feature in generator.sample(candidates, generator.choice([0, 1, 1, 2, 2, 3, 4])):
        features |= feature
    if generator.random() < 0.08:
        features |= Feature.EMITHLS
    if features & (Feature.BUFFERIZATION | Feature.INEXACT | Feature.TOSA) or generator.random() < 0.08:
        features |= Feature.TENSORS
    return features & ~UNSUPPORTED_BY_HLS if Feature.EMITHLS in features else features


def _generate_kernel(builder: Builder) -> str:
    if Feature.TENSORS in builder.features:
        tensors.emit_prologue(builder)
    if Feature.VECTORS in builder.features:
        vectors.emit_prologue(builder)
    if Feature.EMITHLS in builder.features:
        emithls.emit_prologue(builder)
    if builder.features and builder.draw_chance(0.6):
        builder.emit_statements(3, allow_nesting=False)
    builder.emit_statement(has_nested_statements=True)
    if builder.draw_chance(0.6 if builder.features else 0.3):
        builder.remaining_depth = 1
        builder.emit_statements(3)
    tensors.emit_checksums(builder, probability=0.5)
    emithls.emit_checksums(builder)

    parameters = [f"{name}: {GRID}" for name in GRID_PARAMETERS]
    parameters += [f"%p{number}: {type}" for number, (type, _) in enumerate(builder.parameters)]
    visibility = "private " if builder.draw_chance(0.7) else ""
    header = f"func.func {visibility}@kernel({', '.join(parameters)}) -> i32 {{"
    return "\n".join([header, *builder.constants.values(), *builder.lines, f"  return {builder.checksum} : i32", "}"])


def _generate_main(builder: Builder) -> str:
    """Returns `@main` and the globals `@grid0` to `@grid2`. Without `Feature.GLOBALS`, it passes copies of them."""
    is_mutable = Feature.GLOBALS in builder.features
    lines = []
    for number in range(3):
        rows = [list(builder.random.randbytes(GRID_SIZE)) for _ in range(GRID_SIZE)]
        lines.append(f'memref.global "private" {"" if is_mutable else "constant "}@grid{number} : {GRID} = dense<{rows}>')
    lines.append("func.func @main() -> i32 {")
    for n in range(3):
        lines.append(f"  {f'%g{n}' if is_mutable else f'%initial{n}'} = memref.get_global @grid{n} : {GRID}")
        if not is_mutable:
            lines += [f"  %g{n} = memref.alloca() : {GRID}", f"  memref.copy %initial{n}, %g{n} : {GRID} to {GRID}"]
    lines += [f"  %s{n} = arith.constant {value} : {type}" for n, (type, value) in enumerate(builder.parameters)]
    arguments = [f"%g{n}" for n in builder.grid_arguments] + [f"%s{n}" for n in range(len(builder.parameters))]
    types = [GRID] * 3 + [type for type, _ in builder.parameters]
    lines += [
        f"  %r = func.call @kernel({', '.join(arguments)}) : ({', '.join(types)}) -> i32",
        "  %factor = arith.constant 31 : i32",
        f"  %size = arith.constant {GRID_SIZE} : index",
        f"  %checksum = affine.for %i = 0 to {GRID_SIZE**2} iter_args(%h0 = %r) -> i32 {{",
        "    %row = arith.divui %i, %size : index",
        "    %column = arith.remui %i, %size : index",
    ]
    for n in range(3):
        lines.append(f"    %v{n} = memref.load %g{n}[%row, %column] : {GRID}")
        lines.append(f"    %m{n} = arith.muli %h{n}, %factor : i32")
        lines.append(f"    %h{n + 1} = arith.addi %m{n}, %v{n} : i32")
    return "\n".join([*lines, "    affine.yield %h3 : i32", "  }", "  return %checksum : i32", "}"])


def _collect_definitions(builder: Builder, text: str, definitions: dict[str, str]) -> None:
    """Adds to `definitions` each symbol that `text` references, directly or not."""
    for name in re.findall(r"@(\w+)", text):
        if name in _SYMBOLS and name not in definitions:
            definitions[name] = builder.expand_choices(_SYMBOLS[name])
            _collect_definitions(builder, definitions[name], definitions)


def generate_program(seed: int, features: Feature | None = None) -> Program:
    """Returns the program of `seed`. Unless `features` is given, the seed also selects the features."""
    generator = random.Random(seed)
    builder = Builder(generator, _choose_features(generator) if features is None else features, _STATEMENTS)
    if builder.draw_chance(0.3):
        builder.grid_arguments = generator.choice([(0, 0, 2), (0, 1, 1), (0, 1, 0), (0, 0, 0)])
    kernel = _generate_kernel(builder)
    definitions: dict[str, str] = {}
    _collect_definitions(builder, kernel, definitions)
    functions = "\n".join([*definitions.values(), kernel])
    has_distinct_arguments = len(set(builder.grid_arguments)) == 3 and "@grid" not in functions
    return Program(seed, f"{functions}\n{_generate_main(builder)}\n", builder.features, has_distinct_arguments)
