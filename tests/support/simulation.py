"""Compiles the C++ of the HLS preview with UBSan and runs it. Batches previews into one translation unit."""

import re
import subprocess
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from support.cli import run_mlird
from support.paths import BUILD, ROOT, get_llvm_tool
from support.processes import run_process
from support.shaders import Buffer, Number, UnsupportedError, unpack_values

_SCALARS = {"i1": "bool", "index": "int64_t", "f16": "half", "f32": "float", "f64": "double"}
_FLAGS = ["-std=c++20", "-O0", "-ffp-contract=off", "-fsanitize=undefined", "-fno-sanitize-recover=all"]
_WARNINGS = ["-Werror", "-Wparentheses", "-Wshadow", "-Wno-unknown-pragmas", "-Wno-tautological-compare"]
# Unrolling leaves constant subscripts that are out of bounds in unreachable code. UBSan checks the reachable ones.
_WARNINGS.append("-Wno-array-bounds")


def emit_hls_cpp(text: str, function: str | None = None) -> str:
    result = run_mlird("preview", "-", "--target", "hls", *(["--function", function] if function else []), stdin=text)
    if result.returncode != 0:
        raise UnsupportedError(result.stderr)
    return result.stdout


def run_cpp(source: str, stdin: bytes = b"") -> bytes:
    """Compiles and runs `source`, and returns its standard output. Uses the headers in MLIRD_HLS_HEADERS if it is set."""
    header_paths = re.findall(r"^MLIRD_HLS_HEADERS:\w+=(.*)$", (BUILD / "CMakeCache.txt").read_text(), re.M)[0]
    include_directories = [*filter(None, header_paths.split(";")), ROOT / "tests/compiler/hls/include"]
    with tempfile.TemporaryDirectory() as directory:
        executable, ignore_list = Path(directory, "program"), Path(directory, "ignored.txt")
        Path(directory, "program.cpp").write_text(source)
        # Instrument only the emitted code: instrumenting the headers doubles the compile time.
        ignore_list.write_text("".join(f"src:{path}/*\n" for path in include_directories))
        command = [str(get_llvm_tool("clang++")), *_FLAGS, *_WARNINGS, f"-fsanitize-ignorelist={ignore_list}"]
        command += [f"-isystem{path}" for path in include_directories]
        run_process([*command, f"{executable}.cpp", "-o", executable], check=True)
        return subprocess.run([executable], input=stdin, stdout=subprocess.PIPE, check=True, timeout=600).stdout


@dataclass
class Call:
    """A call of `function` in `cpp`. `buffers` holds the arguments followed by the results."""

    cpp: str
    function: str
    buffers: Sequence[Buffer]


def _emit_declaration(buffer: Buffer, name: str) -> str:
    shape = re.findall(r"(\d+|\?)x(?=[\d?a-z])", buffer.type.split(",")[0])
    if not shape and "<" in buffer.type:
        shape = ["1"]
    inner_dimensions = "".join(f"[{size}]" for size in shape[1:])
    if shape[:1] == ["?"]:
        shape[0] = f"{len(buffer.values)} / sizeof(char{inner_dimensions})"
    scalar = _SCALARS.get(buffer.scalar, f"ap_int<{buffer.scalar[1:]}>")
    return f"static {scalar} {name}{f'[{shape[0]}]' if shape else ''}{inner_dimensions};"


def simulate_calls(calls: Sequence[Call]) -> list[list[list[Number]]]:
    """Runs `calls`, and returns the final values of each buffer of each call."""
    directives, namespaces, call_blocks = [], [], []
    for call_index, call in enumerate(calls):
        directives += re.findall(r"^#(?:include|define).*", call.cpp, re.M)
        namespaces.append(f"namespace p{call_index} {{\n{re.sub(r'(?m)^#.*', '', call.cpp)}}}")
        names = [f"buffer{index}" for index in range(len(call.buffers))]
        lines = [f"{_emit_declaration(buffer, name)} driver::read({name});" for buffer, name in zip(call.buffers, names)]
        lines.append(f"p{call_index}::{call.function}({', '.join(names)});")
        call_blocks.append("\n".join(["{", *lines, *(f"driver::write({name});" for name in names), "}"]))
    source = "\n".join([*sorted(set(directives)), '#include "driver.h"', *namespaces, "int main() {", *call_blocks, "}"])
    output = run_cpp(source, b"".join(buffer.pack_contents() for call in calls for buffer in call.buffers))
    results: list[list[list[Number]]] = []
    for call in calls:
        results.append([])
        for buffer in call.buffers:
            size = len(buffer.pack_contents())
            results[-1].append(unpack_values(buffer.scalar, output[:size]))
            output = output[size:]
    return results
