"""Tests inputs that upstream miscompiles or rejects against the expected values in their headers."""

import re

import pytest

from support.case_headers import get_header_value
from support.paths import CASES
from support.shaders import Buffer, UnsupportedError, compile_shader, run_shader


@pytest.mark.parametrize("path", sorted((CASES / "spirv").glob("*.mlir")), ids=lambda path: path.stem)
def test_spirv_case_produces_expected_output(path):
    text = path.read_text()
    if path.stem == "i64-refused":
        with pytest.raises(UnsupportedError, match=r"11:\d+: error: 'i64' needs the capability Int64"):
            compile_shader(text, None, "minimal")
        environments = ["full"]
    else:
        environments = ["full", "minimal"]
    inputs, expected = ([float(token) for token in get_header_value(text, key).split()] for key in ("in", "out"))
    types = re.search(r"@kernel\(%in: (\S+), %out: (\S+)\)", text)
    for environment in environments:
        binary = compile_shader(text, None, environment)
        assert run_shader(binary, "kernel", [Buffer(types[1], inputs), Buffer(types[2])])[1] == expected


@pytest.mark.parametrize("path", sorted((CASES / "loops").glob("*.mlir")), ids=lambda path: path.stem)
def test_loop_case_returns_expected_value(path):
    text = path.read_text()
    # Without a function, each public one is an entry point.
    for function, environment in [(None, "full"), ("main", "minimal")]:
        binary = compile_shader(text, function, environment)
        assert run_shader(binary, "main", [Buffer("i32")]) == [[int(get_header_value(text, "main returns"))]]
