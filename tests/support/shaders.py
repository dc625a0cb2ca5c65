"""Runs a function on given buffers, as a shader on lavapipe or on the CPU."""

import functools
import math
import os
import random
import re
import select
import struct
import subprocess
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from support.bufferization import bufferize_reference
from support.cli import run_mlird
from support.paths import BUILD, get_llvm_tool
from support.processes import PROCESS_TIMEOUT, run_process

Number = int | float
FLOAT_CODES = {"f16": "e", "f32": "f", "f64": "d"}


class UnsupportedError(Exception):
    """The preview target rejected the input. The message contains the diagnostics."""


def get_bit_width(scalar: str) -> int:
    return 64 if scalar == "index" else int(scalar.lstrip("bfi"))


def get_byte_size(scalar: str) -> int:
    return max(8, 1 << (get_bit_width(scalar) - 1).bit_length()) // 8


def pack_values(scalar: str, values: Sequence[Number]) -> bytes:
    if scalar == "bf16":
        return b"".join(struct.pack("<f", value)[2:] for value in values)
    if scalar in FLOAT_CODES:
        return struct.pack(f"<{len(values)}{FLOAT_CODES[scalar]}", *values)
    return b"".join((int(value) % (1 << get_bit_width(scalar))).to_bytes(get_byte_size(scalar), "little") for value in values)


def unpack_values(scalar: str, data: bytes) -> list[Number]:
    """Decodes `data` as values of type `scalar`. Integers are decoded as signed."""
    size, half = get_byte_size(scalar), 1 << get_bit_width(scalar) - 1
    elements = [data[start : start + size] for start in range(0, len(data), size)]
    if scalar == "bf16":
        return [struct.unpack("<f", bytes(2) + element)[0] for element in elements]
    if scalar in FLOAT_CODES:
        return [struct.unpack("<" + FLOAT_CODES[scalar], element)[0] for element in elements]
    return [(int.from_bytes(element, "little") + half) % (2 * half) - half for element in elements]


def is_same_value(a: Number, b: Number) -> bool:
    """Returns whether `a` equals `b`. Distinguishes 0.0 from -0.0, and treats all NaNs as equal."""
    return repr(a) == repr(b)


@dataclass
class Buffer:
    """An argument or result: its MLIR type and the initial values of its buffer."""

    type: str
    values: Sequence[Number] = ()

    @property
    def scalar(self) -> str:
        return str(re.findall(r"index|b?f\d+|i\d+", self.type)[0])

    def pack_contents(self) -> bytes:
        count = math.prod(int(size) for size in re.findall(r"(?<![a-wyz\d])(\d+)x", self.type))
        return pack_values(self.scalar, self.values or [0] * count)


_TYPE_PATTERN = r"(?:memref|tensor|vector)<[^<>]*(?:<[^<>]*>)?>|index|b?f\d+|i\d+"


def create_function_buffers(text: str, function: str, use_small_integers: bool = False) -> tuple[list[Buffer], list[Buffer]]:
    """Returns random argument buffers and zero-initialized result buffers for `function` in `text`.

    Dynamic dimensions have size 5, and indices are in [0, 4]. If `use_small_integers` is true, all values are integers
    in [-9, 9], so that floating-point sums are independent of the evaluation order.
    """
    rng = random.Random(function)

    def create_random_buffer(type: str) -> Buffer:
        scalar = Buffer(type).scalar
        count = len(unpack_values(scalar, Buffer(type.replace("?", "5")).pack_contents()))
        generate_value = rng.uniform if scalar.startswith("f") and not use_small_integers else rng.randint
        low, high = (0, 4) if scalar == "index" else (-9, 9) if use_small_integers else (-128, 127)
        return Buffer(type, [generate_value(low, high) for _ in range(count)])

    inputs, outputs = re.findall(rf"func.func @{function}\((.*?)\)(.*?)\{{", text, re.S)[0]
    return list(map(create_random_buffer, re.findall(rf": ({_TYPE_PATTERN})", inputs))), list(map(Buffer, re.findall(_TYPE_PATTERN, outputs)))


class ShaderBinary(bytes):
    """A binary, with the initial buffers of the written globals of each entry point, from the header."""

    globals_by_entry: dict[str, list[Buffer]]


def _parse_element(scalar: str, text: str) -> Number:
    if text in ("true", "false"):
        return int(text == "true")
    if text.startswith("0x"):
        return unpack_values(scalar, int(text, 16).to_bytes(get_byte_size(scalar), "little"))[0]
    return float(text) if "f" in scalar else int(text)


def parse_global_buffers(header: str) -> dict[str, list[Buffer]]:
    """Returns, for each entry point in the `header` of `spirv-asm`, its globals with their initial values."""
    buffers: dict[str, list[Buffer]] = {}
    for entry, lines in re.findall(r"^; Entry point: (.*), workgroup size .*\n((?:;   .*\n)*)", header, re.M):
        buffers[entry] = []
        for type, contents in re.findall(r"binding \d+: @.* : (memref<.*>), (.*)", lines):
            buffer = Buffer(type)
            if contents.startswith("initially"):
                elements = contents.removeprefix("initially ").removeprefix("filled with ").strip("[]").split(", ")
                repeat_count = len(buffer.pack_contents()) // get_byte_size(buffer.scalar) // len(elements)
                buffer.values = [_parse_element(buffer.scalar, element) for element in elements] * repeat_count
            buffers[entry].append(buffer)
    return buffers


def compile_shader(text: str, function: str | None = None, environment: str | None = None) -> ShaderBinary:
    options = (["--function", function] if function else []) + (["--spirv-env", environment] if environment else [])

    def run_preview(target: str) -> str:
        result = run_mlird("preview", "-", "--target", target, *options, stdin=text)
        if result.returncode != 0:
            raise UnsupportedError(result.stderr)
        return result.stdout

    binary = ShaderBinary(run_preview("spirv-binary").encode(errors="surrogateescape"))
    binary.globals_by_entry = parse_global_buffers(run_preview("spirv-asm")) if "memref.global" in text else {}
    return binary


@functools.cache
def _get_shader_runner() -> subprocess.Popen[str]:
    """Returns the cached `run-shaders` process, which exits at the end of its standard input."""
    return subprocess.Popen(
        [BUILD / "bin" / "run-shaders"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
        # Without LLVM's optimizer, lavapipe takes a fraction of the time to compile.
        env={**os.environ, "MESA_SHADER_CACHE_DISABLE": "true", "GALLIVM_PERF": "nopt", "LP_NUM_THREADS": "1"},
    )


def run_shader(binary: bytes, entry: str, buffers: Sequence[Buffer], workgroup_count: int = 1) -> list[list[Number]]:
    """Runs `entry`, and returns the final values of `buffers`. lavapipe limits the total loop iterations to 65,535.

    The globals of a `ShaderBinary` are bound after `buffers`, with their initial values, and are not returned.
    """
    buffer_count = len(buffers)
    if isinstance(binary, ShaderBinary):
        buffers = [*buffers, *binary.globals_by_entry.get(entry, [])]
    runner = _get_shader_runner()
    assert runner.stdin and runner.stdout
    with tempfile.TemporaryDirectory() as directory:
        shader = Path(directory, "shader.spv")
        shader.write_bytes(binary)
        run_process(["spirv-val", "--target-env", "vulkan1.1", shader], check=True)
        paths = [Path(directory, f"{binding}.bin") for binding in range(len(buffers))]
        for path, buffer in zip(paths, buffers):
            path.write_bytes(buffer.pack_contents())
        print(f'"{shader}" "{entry}" {workgroup_count}', *(f'"{path}"' for path in paths), file=runner.stdin, flush=True)
        has_response = select.select([runner.stdout], [], [], PROCESS_TIMEOUT)[0]
        if not has_response or runner.stdout.readline() != "done\n":
            _get_shader_runner.cache_clear()
            runner.kill()
            raise RuntimeError("run-shaders failed" if has_response else f"run-shaders timed out after {PROCESS_TIMEOUT} s")
        return [unpack_values(buffer.scalar, path.read_bytes()) for path, buffer in zip(paths, buffers[:buffer_count])]


def _build_driver(function: str, arguments: Sequence[Buffer], results: Sequence[Buffer]) -> str:
    """Returns the text of `@drive`, which calls `function` and writes `arguments` and `results` to standard output."""
    declarations, prologue, epilogue = ["llvm.func @write(i32, !llvm.ptr, i64) -> i64"], [], []
    for i, buffer in enumerate([*arguments, *results]):
        data = buffer.pack_contents()
        raw = f"memref<{len(data)}xi8>"
        declarations.append(f'memref.global "private" @buffer{i} : {raw} = dense<"0x{data.hex()}"> {{alignment = 64}}')
        is_array = buffer.type.startswith(("memref", "tensor"))
        view = buffer.type.replace("tensor", "memref") if is_array else f"memref<{buffer.type}>"
        row_count = len(buffer.values) // math.prod(int(size) for size in re.findall(r"x(\d+)(?=x)", view))
        prologue += [
            f"%raw{i} = memref.get_global @buffer{i} : {raw}",
            f"%rows{i} = arith.constant {row_count} : index",
            f"%view{i} = memref.view %raw{i}[%zero][{f'%rows{i}' if '?' in view else ''}] : {raw} to {view}",
        ]
        result = f"%results#{i - len(arguments)}"
        if buffer.type.startswith("tensor"):
            read = f"bufferization.to_tensor %view{i} restrict : {view} to {buffer.type}"
            write = f"bufferization.materialize_in_destination {result} in writable %view{i} : ({buffer.type}, {view}) -> ()"
        elif is_array:
            read, write = f"memref.cast %view{i} : {view} to {view}", f"memref.copy {result}, %view{i} : {view} to {view}"
        else:
            read, write = f"memref.load %view{i}[] : {view}", f"memref.store {result}, %view{i}[] : {view}"
        if i < len(arguments):
            prologue.append(f"%argument{i} = {read}")
        else:
            epilogue.append(write)
        epilogue += [
            f"%address{i} = memref.extract_aligned_pointer_as_index %raw{i} : {raw} -> index",
            f"%integer{i} = arith.index_cast %address{i} : index to i64",
            f"%pointer{i} = llvm.inttoptr %integer{i} : i64 to !llvm.ptr",
            f"%size{i} = arith.constant {len(data)} : i64",
            f"llvm.call @write(%stdout, %pointer{i}, %size{i}) : (i32, !llvm.ptr, i64) -> i64",
        ]
    operands = ", ".join(f"%argument{i}" for i in range(len(arguments)))
    types = [", ".join(buffer.type for buffer in buffers) for buffers in (arguments, results)]
    call = f"func.call @{function}({operands}) : ({types[0]}) -> ({types[1]})"
    constants = ["%zero = arith.constant 0 : index", "%stdout = arith.constant 1 : i32"]
    body = [*constants, *prologue, f"%results:{len(results)} = {call}" if results else call, *epilogue, "return"]
    return "\n".join([*declarations, "func.func @drive() {", *body, "}"])


_LLVM_LOWERING_PASSES = [
    "--convert-linalg-to-loops",
    "--lower-affine",
    "--lower-vector-mask",
    "--lower-vector-multi-reduction",
    "--convert-vector-to-scf",
    "--expand-strided-metadata",
    "--lower-affine",
    "--convert-math-to-funcs",
    "--convert-scf-to-cf",
    "--convert-math-to-llvm",
    "--convert-math-to-libm",
    "--convert-vector-to-llvm",
    "--convert-to-llvm",
    "--reconcile-unrealized-casts",
]


def run_on_cpu(
    text: str, function: str, arguments: Sequence[Buffer], results: Sequence[Buffer] = ()
) -> list[list[Number]]:
    """Runs `function` using only upstream tools, and returns the final values of `arguments` and `results`."""
    program = text + "\n" + _build_driver(function, arguments, results)
    if "tensor" in text:
        program = bufferize_reference(program, "drive")
    lowered = run_process([get_llvm_tool("mlir-opt"), *_LLVM_LOWERING_PASSES], input=program.encode(), stdout=subprocess.PIPE, check=True)
    runner = get_llvm_tool("mlir-runner")
    library = runner.parents[1] / "lib" / "libmlir_c_runner_utils.so"
    command = [runner, "-O0", "-e", "drive", "--entry-point-result=void", f"--shared-libs={library}"]
    output = run_process(list(map(str, command)), input=lowered.stdout, stdout=subprocess.PIPE, check=True).stdout
    values = []
    for buffer in [*arguments, *results]:
        size = len(buffer.pack_contents())
        values.append(unpack_values(buffer.scalar, output[:size]))
        output = output[size:]
    return values
