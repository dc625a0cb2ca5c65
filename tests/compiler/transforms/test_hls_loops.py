"""Tests that actions on emithls.for preserve the results of the emitted C++."""

from pathlib import Path

from support.actions import apply_all_available_actions
from support.shaders import Buffer
from support.simulation import Call, emit_hls_cpp, simulate_calls

LOOP_ACTIONS = set(
    """hoist-invariants inline-loop collapse-loops unroll-fully unroll-by peel-first peel-last interchange-loops
    fuse-loops tile-loops""".split()
)


def test_actions_preserve_variable_expression_and_stream_semantics():
    text = Path(__file__).with_name("storage.mlir").read_text()
    applications = [application for application in apply_all_available_actions([text])[0] if application.factor in (None, 3)]
    assert [f"{application}: {application.error}" for application in applications if application.error] == []
    assert {application.action for application in applications} >= LOOP_ACTIONS - {"inline-loop"}
    grid = Buffer("memref<8x8xi32>", list(range(64)))
    expected, *actual_results = simulate_calls([Call(emit_hls_cpp(program), "kernel", [grid]) for program in [text, *(application.text for application in applications)]])
    assert [str(application) for application, values in zip(applications, actual_results) if values != expected] == []
