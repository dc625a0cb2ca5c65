"""Seeded random programs that terminate and have no undefined behavior, so that each has one correct result.

A program is a `@kernel` over three 6x6 grids and some scalars, and a `@main() -> i32` that calls it once and returns
a checksum of its result and of the grids. Each module of this package generates one family of ops.
"""

from support.generator.builder import Feature
from support.generator.program import Program, generate_program

__all__ = ["Feature", "Program", "generate_program"]
