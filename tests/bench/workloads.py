"""Generates the benchmark inputs. Each contains the ops `%probe` and `%site` at its midpoint, where edits apply."""

import random
import re
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

from support.paths import find_corpus_files, get_llvm_tool

ALIAS = "#note = 0 : i32"
OPS = ["addi", "muli", "xori", "subi", "andi", "ori"]
WEIGHT_BYTES = 125_000


@dataclass
class Workload:
    name: str
    lines: list[str]

    @cached_property
    def site_line(self) -> int:
        """The line index of `%site`. `%probe` is defined on the line above."""
        return next(index for index, line in enumerate(self.lines) if line.lstrip().startswith("%site = "))

    @cached_property
    def signature_line(self) -> int:
        return next(index for index in range(self.site_line, -1, -1) if "func.func" in self.lines[index])


def generate_probe(indent: str, operand: str, note: str = "{note = #note} ") -> list[str]:
    return [f"{indent}%probe = arith.constant {note}7 : i32", f"{indent}%site = arith.addi {operand}, %probe : i32"]


def generate_op_chain(count: int, indent: str, with_site: bool) -> list[str]:
    """Returns `count` ops that form a def-use chain from `%x` and `%y` to `%last`."""
    lines, previous = [], "%x"
    for index in range(count):
        if with_site and index == count // 2:
            lines += generate_probe(indent, previous)
            previous = "%site"
        result = "%last" if index == count - 1 else f"%v{index}"
        other = f"%v{index - 5}" if index >= 5 else "%y"
        lines.append(f"{indent}{result} = arith.{OPS[index % len(OPS)]} {previous}, {other} : i32")
        previous = result
    return lines


def generate_function(name: str, ops: int, with_site: bool, callee: str = "", indent: str = "  ") -> list[str]:
    body = generate_op_chain(ops, indent + "  ", with_site)
    ending = f"func.call @{callee}(%last, %y) : (i32, i32) -> i32" if callee else "arith.addi %last, %y : i32"
    return [
        f"{indent}func.func @{name}(%x: i32, %y: i32) -> i32 {{",
        *body,
        f"{indent}  %result = {ending}",
        f"{indent}  return %result : i32",
        f"{indent}}}",
    ]


def wrap_in_module(lines: list[str]) -> list[str]:
    return [ALIAS, "module {", *lines, "}"]


def scale_count(count: int, scale: float) -> int:
    return max(4, round(count * scale))


def generate_call_chain(count: int) -> list[str]:
    """Returns `count` functions of 20 lines, each of which calls its predecessor."""
    return [
        line for n in range(count) for line in generate_function(f"f{n}", 16, n == count // 2, f"f{n - 1}" if n else "")
    ]


def generate_functions(scale: float) -> list[str]:
    return wrap_in_module(generate_call_chain(scale_count(5000, scale)))


def generate_small(scale: float) -> list[str]:
    return wrap_in_module(generate_call_chain(10))


def generate_model(scale: float) -> list[str]:
    return wrap_in_module(generate_function("main", scale_count(50_000, scale), True))


def generate_weighted_model(count: int, value: Callable[[int], str]) -> list[str]:
    """Returns a module with `count` weights and ten ops per weight; `value` generates each constant."""
    tensor = f"tensor<{WEIGHT_BYTES // 4}xi32>"
    lines = ["  func.func @main(%x: i32, %y: i32, %at: index) -> i32 {"]
    previous = "%x"
    for n in range(count):
        lines.append(f"    %w{n} = arith.constant {value(n)} : {tensor}")
        lines.append(f"    %e{n} = tensor.extract %w{n}[%at] : {tensor}")
        for step in range(8):
            if (n, step) == (count // 2, 4):
                lines += generate_probe("    ", previous)
                previous = "%site"
            lines.append(f"    %v{n}_{step} = arith.{OPS[step % len(OPS)]} {previous}, %e{n} : i32")
            previous = f"%v{n}_{step}"
    return wrap_in_module([*lines, f"    return {previous} : i32", "  }"])


def generate_weight(seed: int) -> str:
    return random.Random(seed).randbytes(WEIGHT_BYTES).hex().upper()


def generate_weights(scale: float) -> list[str]:
    return generate_weighted_model(scale_count(200, scale), lambda n: f'dense<"0x{generate_weight(n)}">')


def generate_resources(scale: float) -> list[str]:
    count = scale_count(200, scale)
    blobs = [f'      blob{n}: "0x04000000{generate_weight(n)}"' + ("," if n < count - 1 else "") for n in range(count)]
    section = ["{-#", "  dialect_resources: {", "    builtin: {", *blobs, "    }", "  }", "#-}"]
    return generate_weighted_model(count, lambda n: f"dense_resource<blob{n}>") + section


def generate_dump(scale: float) -> list[str]:
    count = scale_count(2000, scale)
    lines = []
    for n in range(count):
        lines += [f"// -----// IR Dump After Pass{n} (pass-{n}) //----- //", *([ALIAS] if n == count // 2 else [])]
        lines += [*generate_function("main", 44, n == count // 2, indent=""), ""]
    return lines


def generate_locations(scale: float) -> list[str]:
    lines = wrap_in_module(generate_call_chain(scale_count(2500, scale)))
    ops = [index for index, line in enumerate(lines) if line.startswith("    ") or line == "  }"]
    for n, index in enumerate(ops):
        lines[index] += f" loc(#loc{n})"
    return lines + [f'#loc{n} = loc("model.py":{n + 1}:4)' for n in range(len(ops))]


def generate_kernel(other_functions: int) -> Workload:
    """Returns a workload with a 200-line function of loops and branches among `other_functions` functions."""
    memref = "memref<64x64xi32>"
    lines = [f"  func.func @kernel(%data: {memref}, %y: i32, %flag: i1) {{"]
    for nest in range(10):
        lines += [
            "    affine.for %i = 0 to 64 {",
            "      affine.for %j = 0 to 64 {",
            f"        %x = affine.load %data[%i, %j] : {memref}",
            *generate_op_chain(8, " " * 8, nest == 5),
            "        %chosen = scf.if %flag -> i32 {",
            "          %twice = arith.addi %last, %last : i32",
            "          scf.yield %twice : i32",
            "        } else {",
            "          scf.yield %last : i32",
            "        }",
            f"        affine.store %chosen, %data[%i, %j] : {memref}",
            "      }",
            "    }",
        ]
    others = [generate_function(f"f{n}", 16, False, f"f{n - 1}" if n else "") for n in range(other_functions)]
    others.insert(other_functions // 2, [*lines, "    return", "  }"])
    return Workload("kernel", wrap_in_module([line for entry in others for line in entry]))


def insert_probe(lines: list[str]) -> list[str] | None:
    """Returns `lines` with `%probe` and `%site` in the function nearest the midpoint, or None if there is none."""
    starts = [index for index, line in enumerate(lines) if re.match(r"\s*func\.func .*\) .*\{$", line)]
    if not starts:
        return None
    start = min(starts, key=lambda index: abs(index - len(lines) // 2)) + 1
    return lines[:start] + generate_probe("  ", "%probe", note="") + lines[start:]


def is_valid(lines: list[str]) -> bool:
    command = [str(get_llvm_tool("mlir-opt")), "--split-input-file"]
    return subprocess.run(command, input="\n".join(lines).encode(), capture_output=True).returncode == 0


def load_largest_corpus_files(count: int) -> list[Workload]:
    """Returns the `count` largest corpus files that mlir-opt accepts; mlir-lsp-server stops at the first error."""
    files = sorted(find_corpus_files(), key=lambda file: -file.stat().st_size)
    probed = ((file.name, insert_probe(file.read_text(errors="replace").split("\n"))) for file in files)
    return list(islice((Workload(name, lines) for name, lines in probed if lines and is_valid(lines)), count))


GENERATORS = {
    "functions": generate_functions,
    "model": generate_model,
    "weights": generate_weights,
    "small": generate_small,
    "dump": generate_dump,
    "locations": generate_locations,
    "resources": generate_resources,
}
