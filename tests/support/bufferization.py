"""Bufferizes tensor programs with upstream's passes alone, as the reference for mlird's lowerings.

Every write copies its buffer, so that no result depends on upstream's in-place analysis. Function boundaries are not
bufferized: with `copy-before-write`, upstream's model of `func.call` has undefined behavior.
"""

import re

from support.paths import get_llvm_tool
from support.processes import run_process


def _run_passes(text: str, *passes: str) -> str:
    result = run_process([get_llvm_tool("mlir-opt"), "--mlir-disable-threading", *passes], input=text, capture_output=True, text=True)
    if result.returncode != 0:
        raise RuntimeError(f"mlir-opt exited with {result.returncode}: {result.stderr[:2000]}")
    return str(result.stdout)


def _add_uses_of_outs(block_header: re.Match[str]) -> str:
    """Returns `block_header` followed by a use of each of its `outs` arguments, which the printer names `%out`.

    Upstream does not copy an `outs` tensor whose argument is unused, even if `linalg.generic` writes only part of it.
    """
    arguments = re.findall(r"(%out(?:_\d+)?): ([^,)]+)", block_header[0])
    uses = [f"\nbuiltin.unrealized_conversion_cast {name} : {type} to {type}" for name, type in arguments]
    return block_header[0] + "".join(uses)


def bufferize_reference(text: str, entry_point: str = "main") -> str:
    """Returns `text` on memrefs, with calls inlined. The signature of `entry_point` must have no tensor.

    Raises `RuntimeError` if a call that passes tensors cannot be inlined.
    """
    inlined = _run_passes(
        text,
        f"--symbol-privatize=exclude={entry_point}",
        "--inline=default-pipeline=",
        "--symbol-dce",
        "--convert-elementwise-to-linalg",
        "--linalg-generalize-named-ops",  # Upstream's model of linalg.map ignores reads of its init.
    )
    return _run_passes(
        re.sub(r"\^bb0\(.*\):$", _add_uses_of_outs, inlined, flags=re.M),
        "--one-shot-bufferize=allow-return-allocs-from-loops copy-before-write",
        "--reconcile-unrealized-casts",
    )
