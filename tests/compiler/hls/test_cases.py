"""Tests that the C++ for the regression inputs computes the same values as mlir-runner."""

import re
from pathlib import Path

import pytest

from support.case_headers import get_header_value
from support.paths import CASES
from support.shaders import Buffer, UnsupportedError
from support.simulation import Call, emit_hls_cpp, run_cpp, simulate_calls


def simulate_main(texts):
    return [buffers[0][0] for buffers in simulate_calls([Call(emit_hls_cpp(text), "main_", [Buffer("i32")]) for text in texts])]


def test_ap_int_stub_passes_conformance_checks():
    run_cpp(Path(__file__).with_name("ap_int_conformance.cpp").read_text())


def test_loop_cases_return_expected_values():
    texts = {path.stem: path.read_text() for path in (CASES / "loops").glob("*.mlir")}
    expected = {name: int(get_header_value(text, "main returns")) for name, text in texts.items()}
    assert dict(zip(texts, simulate_main(texts.values()))) == expected


def test_spirv_cases_produce_expected_outputs():
    unsupported_cases = {"bf16-no-rounding": "can't synthesize the type 'bf16'"}
    calls, expected = {}, {}
    for path in (CASES / "spirv").glob("*.mlir"):
        text = path.read_text()
        if path.stem in unsupported_cases:
            with pytest.raises(UnsupportedError, match=unsupported_cases[path.stem]):
                emit_hls_cpp(text)
            continue
        inputs, expected[path.stem] = ([float(token) for token in get_header_value(text, key).split()] for key in ("in", "out"))
        types = re.search(r"@kernel\(%in: (\S+), %out: (\S+)\)", text)
        calls[path.stem] = Call(emit_hls_cpp(text), "kernel", [Buffer(types[1], inputs), Buffer(types[2])])
    assert {name: buffers[1] for name, buffers in zip(calls, simulate_calls(list(calls.values())))} == expected
