"""Checks the includes of compiler/ and lsp/ against the dependencies that each directory's CMakeLists.txt declares.

usage: check_layers.py BUILD_DIRECTORY
"""

import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from graphlib import TopologicalSorter
from pathlib import Path

SOURCE_ROOT = Path(__file__).resolve().parents[2]
INCLUDE_PATTERN = re.compile(r'#include ["<]((?:compiler|lsp|mlir)/[^">]+)')


@dataclass(frozen=True)
class Layer:
    """A CMake target, and the targets that it links directly."""

    target: str
    dependencies: frozenset[str]


def read_layers(layer_file: Path) -> dict[Path, Layer]:
    """Returns the layer of each directory. A line of `layer_file` is DIRECTORY TARGET DEPENDENCY..."""
    rows = (line.split() for line in layer_file.read_text().splitlines())
    return {Path(directory): Layer(target, frozenset(dependencies)) for directory, target, *dependencies in rows}


def compute_reachable_targets(layers: dict[Path, Layer]) -> dict[str, set[str]]:
    """Returns each target with its transitive dependencies. Raises `graphlib.CycleError` for a cycle."""
    graph = {layer.target: layer.dependencies for layer in layers.values()}
    reachable: dict[str, set[str]] = {}
    for target in TopologicalSorter(graph).static_order():
        reachable[target] = {target}.union(*(reachable[dependency] for dependency in graph.get(target, ())))
    return reachable


def find_target(layers: dict[Path, Layer], path: Path) -> str:
    """Returns the target of the innermost directory that contains `path`."""
    if path.parts[0] == "mlir":
        return "MLIR"
    return next((layers[parent].target for parent in path.parents if parent in layers), str(path.parent))


def find_violations(source_root: Path, layers: dict[Path, Layer]) -> Iterator[str]:
    """Yields a message for each undeclared include, and for a server that depends on MLIR."""
    reachable = compute_reachable_targets(layers)
    if "MLIR" in reachable["MlirdCli"]:
        yield "lsp/cli/CMakeLists.txt: error: MlirdCli depends on MLIR; expected only the worker to link it"
    for directory in ("compiler", "lsp"):
        for file in sorted(path for suffix in ("h", "cpp") for path in (source_root / directory).rglob(f"*.{suffix}")):
            path = file.relative_to(source_root)
            target = find_target(layers, path)
            for line_number, line in enumerate(file.read_text().splitlines(), 1):
                match = INCLUDE_PATTERN.match(line)
                if match and (included := find_target(layers, Path(match[1]))) not in reachable.get(target, ()):
                    yield f"{path}:{line_number}: error: includes {match[1]}, but {target} does not depend on {included}"


if __name__ == "__main__":
    violations = list(find_violations(SOURCE_ROOT, read_layers(Path(sys.argv[1]) / "layers.txt")))
    sys.exit("\n".join(violations) or None)
