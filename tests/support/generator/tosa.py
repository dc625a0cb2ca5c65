"""TOSA ops, linalg.softmax and vector.scan.

Integer overflow is unspecified in TOSA, so arithmetic has masked operands.
"""

from support.generator.builder import Feature, define_templates
from support.generator.tensors import observe_results

_TEMPLATES = """
    %mask = "tosa.const"() <{values = dense<255> : $T}> : () -> $T
    %left = tosa.bitwise_and $t, %mask : ($T, $T) -> $T
    %right = tosa.bitwise_and $u, %mask : ($T, $T) -> $T
    %out_tensor = tosa.$(add|sub|maximum|minimum|bitwise_or|bitwise_xor) %left, %right : ($T, $T) -> $T

    %mask = "tosa.const"() <{values = dense<15> : $T}> : () -> $T
    %masked = tosa.bitwise_and $t, %mask : ($T, $T) -> $T
    %out_tensor = tosa.$(logical_left_shift %masked, %masked|logical_right_shift $u, %masked|arithmetic_right_shift $u, %masked {round = false}) : ($T, $T) -> $T

    %mask = "tosa.const"() <{values = dense<255> : $T}> : () -> $T
    %shift = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
    %zero = "tosa.const"() <{values = dense<0> : tensor<1xi32>}> : () -> tensor<1xi32>
    %masked = tosa.bitwise_and $t, %mask : ($T, $T) -> $T
    %square = tosa.mul %masked, %masked, %shift : ($T, $T, tensor<1xi8>) -> $T
    %negated = tosa.negate %square, %zero, %zero : ($T, tensor<1xi32>, tensor<1xi32>) -> $T
    %absolute = tosa.abs %negated : ($T) -> $T
    %sums = tosa.reduce_sum %absolute {axis = 1 : i32} : ($T) -> tensor<4x1xi32>
    %out_tensor = tosa.concat %sums, %sums, %sums, %sums {axis = 1 : i32} : (tensor<4x1xi32>, tensor<4x1xi32>, tensor<4x1xi32>, tensor<4x1xi32>) -> $T

    %less = tosa.greater $u, $t : ($T, $T) -> tensor<4x4xi1>
    %not_less = tosa.logical_not %less : (tensor<4x4xi1>) -> tensor<4x4xi1>
    %holds = tosa.$(logical_and|logical_or|logical_xor) %less, %not_less : (tensor<4x4xi1>, tensor<4x4xi1>) -> tensor<4x4xi1>
    %out_tensor = tosa.cast %holds : (tensor<4x4xi1>) -> $T

    %floats = tosa.cast $t : ($T) -> tensor<4x4xf32>
    %clamped = tosa.clamp %floats {min_val = 1.5 : f32, max_val = 5.5 : f32} : (tensor<4x4xf32>) -> tensor<4x4xf32>
    %rounded = tosa.$(ceil|floor) %clamped : (tensor<4x4xf32>) -> tensor<4x4xf32>
    %out_tensor = tosa.cast %rounded : (tensor<4x4xf32>) -> $T

    %out_tensor = tosa.$(bitwise_not|clz|identity) $t : ($T) -> $T

    %holds = tosa.$(equal|greater|greater_equal) $t, $u : ($T, $T) -> tensor<4x4xi1>
    %out_tensor = tosa.select %holds, $t, $dest : (tensor<4x4xi1>, $T, $T) -> $T

    %out_tensor = tosa.transpose $t {perms = array<i32: 1, 0>} : ($T) -> $T

    %out_tensor = tosa.reverse $t {axis = $(0|1) : i32} : ($T) -> $T

    %reduced = tosa.$(reduce_max|reduce_min) $t {axis = 0 : i32} : ($T) -> tensor<1x4xi32>
    %out_tensor = tosa.bitwise_xor $u, %reduced : ($T, tensor<1x4xi32>) -> $T

    %valid = arith.cmpi sgt, $key, %c0_i32 : i32
    %out_tensor = scf.if %valid -> $T {
      %divisors = tensor.splat $key : $T
      %quotients = tosa.intdiv $t, %divisors : ($T, $T) -> $T
      scf.yield %quotients : $T
    } else {
      scf.yield $u : $T
    }

    %shape = tosa.const_shape {values = dense<[1, 16, 1]> : tensor<3xindex>} : () -> !tosa.shape<3>
    %table = tosa.reshape $t, %shape : ($T, !tosa.shape<3>) -> tensor<1x16x1xi32>
    %valid = arith.cmpi ult, $key, %c16_i32 : i32
    %out_int = scf.if %valid -> i32 {
      %keys = tensor.splat $key : tensor<1x1xi32>
      %gathered = tosa.gather %table, %keys : (tensor<1x16x1xi32>, tensor<1x1xi32>) -> tensor<1x1x1xi32>
      %element = tensor.extract %gathered[%c0, %c0, %c0] : tensor<1x1x1xi32>
      scf.yield %element : i32
    } else {
      scf.yield $y : i32
    }
"""

_INEXACT = """
    %floats = tosa.cast $t : ($T) -> tensor<4x4xf32>
    %clamped = tosa.clamp %floats {min_val = 1.0 : f32, max_val = 5.0 : f32} : (tensor<4x4xf32>) -> tensor<4x4xf32>
    %result = tosa.$(ceil|floor|erf|exp|log|reciprocal|rsqrt|sigmoid|tanh) %clamped : (tensor<4x4xf32>) -> tensor<4x4xf32>
    %power = tosa.pow %clamped, %clamped : (tensor<4x4xf32>, tensor<4x4xf32>) -> tensor<4x4xf32>
    %out_tensor = tensor.bitcast $(%result|%power) : tensor<4x4xf32> to $T

    %operand = tensor.splat $f : tensor<1x2x2xf32>
    %zero = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
    %product = tosa.matmul %operand, %operand, %zero, %zero : (tensor<1x2x2xf32>, tensor<1x2x2xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x2x2xf32>
    %result = linalg.softmax dimension(2) ins(%product : tensor<1x2x2xf32>) outs(%operand : tensor<1x2x2xf32>) -> tensor<1x2x2xf32>
    %element = tensor.extract %result[%c0, %c1, %c1] : tensor<1x2x2xf32>
    %out_int = arith.bitcast %element : f32 to i32

    %operand = vector.broadcast $x : i32 to $V
    %initial = vector.broadcast $y : i32 to vector<i32>
    %sums, %total = vector.scan <add>, %operand, %initial {inclusive = true, reduction_dim = 0} : $V, vector<i32>
    %out_int = vector.extract %sums[2] : i32 from $V
"""

STATEMENTS = [
    observe_results(define_templates(Feature.TENSORS | Feature.TOSA, 16, _TEMPLATES)),
    observe_results(define_templates(Feature.TENSORS | Feature.INEXACT, 6, _INEXACT)),
]
