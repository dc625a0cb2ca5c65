"""Tests floating-point ops that mlir-runner does not support or rounds twice, against explicit values."""

import math

import pytest

from support.shaders import Buffer, compile_shader, run_shader


def evaluate_op(op, source, target, values, environment="full"):
    types = [f"memref<{len(values)}x{scalar}>" for scalar in (source, target)]
    text = f"""func.func @each(%in: {types[0]}, %out: {types[1]}) {{
      affine.for %i = 0 to {len(values)} {{
        %x = affine.load %in[%i] : {types[0]}
        %y = {op}
        affine.store %y, %out[%i] : {types[1]}
      }}
      return
    }}"""
    return run_shader(compile_shader(text, None, environment), "each", [Buffer(types[0], values), Buffer(types[1])])[1]


MIN_F16_SUBNORMAL = 2.0**-24


@pytest.mark.parametrize(
    "mode, expected",
    [
        ("to_nearest_even", [2048, 2052, -2048, math.inf, -math.inf, 0, 2 * MIN_F16_SUBNORMAL]),
        ("to_nearest_away", [2050, 2052, -2050, math.inf, -math.inf, MIN_F16_SUBNORMAL, 2 * MIN_F16_SUBNORMAL]),
        ("upward", [2050, 2052, -2048, math.inf, -65504, MIN_F16_SUBNORMAL, 2 * MIN_F16_SUBNORMAL]),
        ("downward", [2048, 2050, -2050, 65504, -math.inf, 0, MIN_F16_SUBNORMAL]),
        ("toward_zero", [2048, 2050, -2048, 65504, -65504, 0, MIN_F16_SUBNORMAL]),
    ],
)
def test_truncf_respects_rounding_mode(mode, expected):
    values = [2049, 2051, -2049, 1e6, -65520, MIN_F16_SUBNORMAL / 2, 1.5 * MIN_F16_SUBNORMAL]
    assert evaluate_op(f"arith.truncf %x {mode} : f32 to f16", "f32", "f16", values, "minimal") == expected
    assert evaluate_op(f"arith.truncf %x {mode} : f64 to f16", "f64", "f16", values) == expected


def test_bf16_conversion_rounds_once():
    above_midpoint, rounded = 2**24 + 2**16 + 1, 2**24 + 2**17
    values = [above_midpoint, -above_midpoint, above_midpoint - 1]
    assert evaluate_op("arith.sitofp %x : i32 to bf16", "i32", "bf16", values) == [rounded, -rounded, 2**24]
    assert evaluate_op("arith.truncf %x : f64 to bf16", "f64", "bf16", values) == [rounded, -rounded, 2**24]


@pytest.mark.parametrize("scalar, subnormal", [("f16", MIN_F16_SUBNORMAL), ("bf16", 2.0**-130), ("f32", 1e-40), ("f64", 1e-310)])
def test_classification_ops_handle_special_values(scalar, subnormal):
    values = [0.0, subnormal, -1.0, -math.inf, math.nan]
    assert evaluate_op(f"math.isinf %x : {scalar}", scalar, "i1", values) == [0, 0, 0, -1, 0]
    assert evaluate_op(f"math.isnormal %x : {scalar}", scalar, "i1", values) == [0, 0, -1, 0, 0]


def test_clampf_and_fpowi_compute_expected_values():
    two = "arith.constant 2.0 : f32"
    clamp = f"scf.execute_region -> f32 {{ %b = {two} %a = arith.negf %b : f32 %c = math.clampf %x to [%a, %b] : f32 scf.yield %c : f32 }}"
    assert evaluate_op(clamp, "f32", "f32", [-3, 0.5, math.inf]) == [-2, 0.5, 2]
    power = f"scf.execute_region -> f32 {{ %b = {two} %c = math.fpowi %b, %x : f32, i8 scf.yield %c : f32 }}"
    assert evaluate_op(power, "i8", "f32", [-3, 0, 10], "minimal") == [0.125, 1, 1024]


@pytest.mark.parametrize("scalar", ["f16", "f32", "f64"])
@pytest.mark.parametrize(
    "op, expected",
    [
        ("roundeven", [-0.0, -0.0, 0.0, 0.0, -2.0]),
        ("round", [-0.0, -0.0, 0.0, 0.0, -3.0]),
        ("trunc", [-0.0, -0.0, 0.0, 0.0, -2.0]),
        ("ceil", [-0.0, -0.0, 0.0, 1.0, -2.0]),
        ("floor", [-1.0, -0.0, 0.0, 0.0, -3.0]),
    ],
)
def test_rounding_preserves_sign_of_zero(scalar, op, expected):
    assert repr(evaluate_op(f"math.{op} %x : {scalar}", scalar, scalar, [-0.25, -0.0, 0.0, 0.25, -2.5])) == repr(expected)
