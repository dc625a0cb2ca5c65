"""Computes the expected result of a program with upstream's passes and mlir-runner alone."""

import re
from collections.abc import Sequence

from support.bufferization import bufferize_reference
from support.differential.batching import Outcome, get_batch_timeout, run_bisecting
from support.paths import get_llvm_tool
from support.processes import run_process
from support.mlir_runner import RunError, merge_programs, run_and_capture_output

# Affine ops are lowered first, because they restrict inlining and `AffineForOp::fold` miscompiles.
_BEFORE_BUFFERIZATION = "builtin.module(func.func(tosa-to-linalg-named,tosa-to-linalg,tosa-to-arith,tosa-to-tensor),lower-affine)"
_TO_LLVM = [
    "--lower-affine",
    "--convert-linalg-to-loops",
    "--scf-forall-to-for",
    "--lower-vector-mask",
    "--lower-vector-multi-reduction",
    "--convert-vector-to-scf=full-unroll",
    "--expand-realloc",
    "--bufferization-lower-deallocations",
    "--convert-bufferization-to-memref",
    "--memref-expand",
    "--affine-expand-index-ops",
    "--expand-strided-metadata",
    "--lower-affine",
    "--convert-complex-to-standard",
    "--convert-math-to-funcs",
    "--convert-scf-to-cf",
    "--arith-expand",
    "--convert-math-to-llvm",
    "--convert-math-to-libm",
    "--convert-vector-to-llvm",
    "--convert-to-llvm",
    "--reconcile-unrealized-casts",
]


# Each pair is a pattern for an op that upstream lowers wrongly or not at all, and a replacement that it lowers
# correctly. `{id}` is unique for each match.
_REWRITES = [
    # The operand is truncated to 32 bits. All generated cases are below this limit.
    (
        r"^(.*scf\.index_switch )(%[\w#]+)",
        r"%limit{id} = arith.constant 2147483647 : index\n%clamped{id} = arith.minui \2, %limit{id} : index\n\1%clamped{id}",
    ),
    # The expansion swaps the bounds.
    (
        r"^(.*)math\.clampf (\S+) to \[(\S+), (\S+)\] : (\w+)",
        r"%bounded{id} = arith.minimumf \2, \4 : \5\n\1arith.maximumf %bounded{id}, \3 : \5",
    ),
    # `copy-before-write` does not copy the operand of a writable `to_buffer`.
    (
        r"^(.*bufferization\.to_buffer )(\S+) : (\S+)",
        r"%copy{id} = bufferization.alloc_tensor() copy(\2) : \3\n\1%copy{id} : \3",
    ),
    # Only an allocation with the identity layout is lowered.
    (
        r"^(.*)memref\.alloca\(\) : (memref<(\d+)xi32, strided<\[0\]>>)",
        r"%base{id} = memref.alloca() : memref<1xi32>\n"
        r"\1memref.reinterpret_cast %base{id} to offset: [0], sizes: [\3], strides: [0] : memref<1xi32> to \2",
    ),
    # The masks are LLVM's `fcInf` and `fcNormal`.
    (r"math\.isinf (\S+) : (\w+)", r'"llvm.intr.is.fpclass"(\1) <{bit = 516 : i32}> : (\2) -> i1'),
    (r"math\.isnormal (\S+) : (\w+)", r'"llvm.intr.is.fpclass"(\1) <{bit = 264 : i32}> : (\2) -> i1'),
    (r"tensor\.bitcast", "arith.bitcast"),
    # Upstream's passes lower neither of these two, so an op with the same operands suffices to compare the actions.
    (r"linalg\.softmax dimension\(\d\)", "linalg.negf"),
    (r"(%\w+), \S+ = vector\.scan <add>, (\S+), .* : (\S+), .*", r"\1 = arith.addi \2, \2 : \3"),
    # A launch has one thread. An op that is moved out of it refers to an undefined value.
    (r"gpu\.launch .*\{$", r"scf.execute_region {\n%gpu_id = arith.constant 0 : index\n%gpu_size = arith.constant 1 : index"),
    (r"gpu\.terminator", "scf.yield"),
    (r"gpu\.(thread|block|global|lane|subgroup)_id\b.*", "arith.muli %gpu_id, %gpu_size : index"),
    (r"gpu\.(block_dim|grid_dim|subgroup_size|num_subgroups)\b.*", "arith.addi %gpu_id, %gpu_size : index"),
    (r"gpu\.(?:all|subgroup)_reduce +add (%\w+)[^:]*:.*", r"arith.ori \1, \1 : i32"),
    (r"(%\w+), \S+ = gpu\.shuffle +idx (%\w+).*", r"\1 = arith.ori \2, \2 : i32"),
    (r"gpu\.barrier", "arith.addi %gpu_id, %gpu_id : index"),
    (r"gpu\.printf .*", "vector.print %gpu_id : index"),
]


def _rewrite_unsupported_ops(text: str) -> str:
    for pattern, replacement in _REWRITES:
        text = re.sub(
            pattern, lambda match: match.expand(replacement.replace("{id}", f"_at_{match.start()}")), text, flags=re.M
        )
    return text


def _bufferize(text: str) -> str:
    # Only calls with tensors are inlined. Otherwise the kernel's arguments would fold, which hides speculated traps.
    text = re.sub(r"(call @\w+\(.*?\)) :(?!.*tensor<)", r"\1 {no_inline} :", text)
    command = [str(get_llvm_tool("mlir-opt")), "--mlir-disable-threading", f"--pass-pipeline={_BEFORE_BUFFERIZATION}"]
    done = run_process(command, input=text, capture_output=True, text=True)
    if done.returncode != 0:
        raise RunError(f"mlir-opt exited with {done.returncode}: {done.stderr[:2000]}")
    return bufferize_reference(done.stdout)


def _run_batch(programs: Sequence[str]) -> list[int]:
    text = _rewrite_unsupported_ops(merge_programs(programs))
    if "tensor<" in text:
        text = _bufferize(text)
    return [int(line) for line in run_and_capture_output(text, get_batch_timeout(len(programs)), _TO_LLVM)]


def run_reference(programs: Sequence[str]) -> list[Outcome]:
    """Returns the result of each program's `@main() -> i32`."""
    outcomes: dict[str, Outcome] = {}
    for has_tensors in (False, True):
        batch = [text for text in dict.fromkeys(programs) if ("tensor<" in text) == has_tensors]
        outcomes.update(zip(batch, run_bisecting(_run_batch, batch)))
    return [outcomes[text] for text in programs]
