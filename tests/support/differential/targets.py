"""Previews programs through the language server, and executes the output of each target."""

import base64
import os
import re
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from support.differential.batching import Outcome, get_batch_timeout, run_bisecting
from support.generator import Feature
from support.generator.program import UNSUPPORTED_BY_HLS
from support.lsp import Client
from support.paths import get_llvm_tool
from support.processes import run_process
from support.mlir_runner import RunError
from support.shaders import Buffer, parse_global_buffers, run_shader
from support.simulation import Call, simulate_calls

# Matches the messages for a worker crash, an exceeded resource limit, and a failure without a diagnostic.
INTERNAL_FAILURE_PATTERN = re.compile(r"crash|exited unexpectedly|did not finish|MB of memory|without (a diagnostic|diagnostics)")


@dataclass(frozen=True)
class Rejection:
    """A preview that ended with an error at an op. It is not a wrong result."""

    message: str


class PreviewError(Exception):
    """A preview that crashed, timed out, or failed without a reason."""


def request_preview(client: Client, text: str, **parameters: str) -> str | Rejection:
    """Returns the preview of `@main` in `text`. `parameters` are members of the `mlird/preview` request."""
    document = client.open(text)
    result = document.request("mlird/preview", function="main", **parameters)
    document.close()
    if result["status"] == "ok":
        return str(result["text"])
    message = next(diagnostic["message"] for diagnostic in result["diagnostics"] if diagnostic["severity"] == 1)
    if result["status"] == "broken" or INTERNAL_FAILURE_PATTERN.search(message):
        raise PreviewError(message)
    return Rejection(message)


def _run_cpp(sources: Sequence[str]) -> list[Outcome]:
    return [int(buffers[0][0]) for buffers in simulate_calls([Call(source, "main_", [Buffer("i32")]) for source in sources])]


def _preview_cpp(client: Client, text: str) -> str | Rejection:
    resolved = request_preview(client, text, pipeline="emithls-resolve-helpers") if "emithls.helper" in text else text
    return resolved if isinstance(resolved, Rejection) else request_preview(client, resolved, target="hls")


def _preview_shader(client: Client, text: str) -> str | Rejection:
    """Returns the assembly, whose header lists the written globals, and then a line with the binary in base64."""
    needs_64_bits = re.search(r"[if]64\b|\d{10} : index|index\.", text)
    environment = "full" if needs_64_bits or len(text) % 2 else "minimal"
    binary = request_preview(client, text, target="spirv-binary", spirvEnvironment=environment)
    if isinstance(binary, Rejection) or not re.search(r'memref.global "private" @', text):
        return binary
    return f"{request_preview(client, text, target='spirv-asm', spirvEnvironment=environment)}\n{binary}"


def _run_shaders(previews: Sequence[str]) -> list[Outcome]:
    outcomes: list[Outcome] = []
    for preview in previews:
        assembly, _, binary = preview.rpartition("\n")
        buffers = [Buffer("i32"), *parse_global_buffers(assembly).get("main", [])]
        outcomes.append(int(run_shader(base64.b64decode(binary), "main", buffers)[0][0]))
    return outcomes


# Counts the live allocations, and prints each program's result and that count.
_LLVM_RUNTIME = r"""
@live_count = global i32 0
@format = constant [7 x i8] c"%d %d\0A\00"
declare ptr @malloc(i64)
declare void @free(ptr)
declare i32 @printf(ptr, ...)
define ptr @counted_malloc(i64 %size) {
  atomicrmw add ptr @live_count, i32 1 monotonic
  %pointer = call ptr @malloc(i64 %size)
  ret ptr %pointer
}
define void @counted_free(ptr %pointer) {
  atomicrmw sub ptr @live_count, i32 1 monotonic
  call void @free(ptr %pointer)
  ret void
}
define void @print_result(i32 %result) {
  %count = atomicrmw xchg ptr @live_count, i32 0 monotonic
  call i32 (ptr, ...) @printf(ptr @format, i32 %result, i32 %count)
  ret void
}
"""
# With these, glibc overwrites memory on each malloc and free, which exposes uninitialized reads and use after free.
_MALLOC_ENVIRONMENT = {"MALLOC_PERTURB_": "165", "GLIBC_TUNABLES": "glibc.malloc.tcache_count=0"}


def _rename_symbols(module: str, prefix: str) -> str:
    """Returns `module` with `prefix` on each symbol that it defines, and with counted allocations."""
    defined = set(re.findall(r"^(?:define [^@]*)?@([\w.]+)", module, re.M))
    prefixes = dict.fromkeys(defined, prefix) | dict.fromkeys(["malloc", "free"], "counted_")
    return re.sub(r"@([\w.]+)", lambda match: f"@{prefixes.get(match[1], '')}{match[1]}", module)


def _run_llvm_modules(modules: Sequence[str]) -> list[Outcome]:
    numbers = range(len(modules))
    calls = [f"%r{n} = call i32 @p{n}_main()\ncall void @print_result(i32 %r{n})" for n in numbers]
    driver = [_LLVM_RUNTIME, *(f"declare i32 @p{n}_main()" for n in numbers), "define i32 @main() {", *calls, "ret i32 0", "}"]
    lli = get_llvm_tool("lli")
    command = [str(lli), "-O0", f"--dlopen={lli.parents[1] / 'lib' / 'libmlir_c_runner_utils.so'}"]
    with tempfile.TemporaryDirectory() as directory:
        for number, module in enumerate(modules):
            path = Path(directory, f"{number}.ll")
            path.write_text(_rename_symbols(module, f"p{number}_"))
            command.append(f"--extra-module={path}")
        done = run_process(
            [*command, "-"],
            input="\n".join(driver),
            capture_output=True,
            text=True,
            env=os.environ | _MALLOC_ENVIRONMENT,
            timeout=get_batch_timeout(len(modules)),
        )
    if done.returncode != 0:
        raise RunError(f"lli exited with {done.returncode}: {done.stderr[:500]}")
    pairs = [line.split() for line in done.stdout.splitlines()]
    return [int(result) if count == "0" else f"{result}, and leaked {count} allocations" for result, count in pairs]


@dataclass(frozen=True)
class Target:
    """A preview target. Programs with any of `unsupported_features` are not submitted to it."""

    name: str
    unsupported_features: Feature
    preview: Callable[[Client, str], str | Rejection]
    run_batch: Callable[[Sequence[str]], Sequence[Outcome]]
    # Whether `run_batch` shares work between programs.
    is_batched: bool = True

    def run_programs(self, client: Client, programs: Sequence[str]) -> list[Outcome | Rejection]:
        """Previews each program, and returns the result of executing the output."""
        outcomes: dict[int, Outcome | Rejection] = {}
        outputs: dict[int, str] = {}
        for number, text in enumerate(programs):
            try:
                output = self.preview(client, text)
            except PreviewError as error:
                outcomes[number] = str(error)
                continue
            if isinstance(output, Rejection):
                outcomes[number] = output
            else:
                outputs[number] = output
        for batch in [list(outputs)] if self.is_batched else [[number] for number in outputs]:
            outcomes.update(zip(batch, run_bisecting(self.run_batch, [outputs[number] for number in batch])))
        return [outcomes[number] for number in range(len(programs))]


_UNSUPPORTED_BY_LLVM = Feature.EMITHLS | Feature.GPU | Feature.INEXACT
HLS = Target("hls", UNSUPPORTED_BY_HLS & ~(Feature.LAYOUTS | Feature.TOSA | Feature.VECTORS), _preview_cpp, _run_cpp)
SPIRV = Target("spirv-binary", _UNSUPPORTED_BY_LLVM | Feature.CPU_RUNTIME, _preview_shader, _run_shaders, is_batched=False)
LLVM_IR = Target("llvm-ir", _UNSUPPORTED_BY_LLVM, partial(request_preview, target="llvm-ir"), _run_llvm_modules)
TARGETS = (HLS, SPIRV, LLVM_IR)
