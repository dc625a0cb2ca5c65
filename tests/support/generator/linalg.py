"""Structured ops on tensors and on memrefs."""

import math

from support.generator.builder import Feature, define_templates
from support.generator.tensors import observe_results

_ON_TENSORS = """
    %empty = tensor.empty() : $T
    %out_tensor = linalg.fill ins($x : i32) outs($(%empty|$dest) : $T) -> $T

    %out_tensor = linalg.$(add|sub|mul|max|min|matmul|elementwise kind=#linalg.elementwise_kind<add>) ins($t, $u : $T, $T) outs($dest : $T) -> $T

    %out_tensor = linalg.copy ins($t : $T) outs($dest : $T) -> $T

    %out_tensor = linalg.transpose ins($t : $T) outs($dest : $T) permutation = [1, 0]

    %out_tensor = linalg.map { arith.subi } ins($t, $u : $T, $T) outs($dest : $T)

    %out_tensor = linalg.map ins($t : $T) outs($u : $T) (%in: i32, %init: i32) {
      %difference = arith.subi %in, %init : i32
      linalg.yield %difference : i32
    }

    %init = tensor.splat $x : tensor<4xi32>
    %sums = linalg.reduce { arith.addi } ins($t : $T) outs(%init : tensor<4xi32>) dimensions = [$(0|1)]
    %out_tensor = linalg.broadcast ins(%sums : tensor<4xi32>) outs($dest : $T) dimensions = [$(0|1)]

    %out_tensor = linalg.generic {indexing_maps = [affine_map<(d0, d1) -> ($(d0, d1|d1, d0|3 - d0, d1))>, affine_map<(d0, d1) -> (d0, d1)>], iterator_types = ["parallel", "parallel"]} ins($t : $T) outs($dest : $T) {
    ^bb0(%in: i32, %out: i32):
      %row = linalg.index 0 : index
      %element = tensor.extract $u[%row, $l] : $T
      %sum = arith.addi %in, $(%out|%element|$x) : i32
      linalg.yield %sum : i32
    } -> $T

    %values = tensor.from_elements $x, $y, $z, $checksum : tensor<4xi32>
    %out_tensor = linalg.generic {indexing_maps = [affine_map<(d0) -> (d0)>, affine_map<(d0) -> ($(d0, d0|d0, 2|3 - d0, d0))>], iterator_types = ["parallel"]} ins(%values : tensor<4xi32>) outs($dest : $T) {
    ^bb0(%in: i32, %out: i32):
      linalg.yield %in : i32
    } -> $T

    %column = tensor.extract_slice $u[0, $k] [4, 1] [1, 1] : $T to tensor<4xi32>
    %product = linalg.matvec ins($t, %column : $T, tensor<4xi32>) outs(%column : tensor<4xi32>) -> tensor<4xi32>
    %out_tensor = tensor.insert_slice %product into $dest[$l, 0] [1, 4] [1, 1] : tensor<4xi32> into $T

    %filter = tensor.extract_slice $u[0, 0] [3, 3] [1, 1] : $T to tensor<3x3xi32>
    %init = tensor.extract_slice $dest[1, 1] [2, 2] [1, 1] : $T to tensor<2x2xi32>
    %result = linalg.conv_2d ins($t, %filter : $T, tensor<3x3xi32>) outs(%init : tensor<2x2xi32>) -> tensor<2x2xi32>
    %out_tensor = tensor.insert_slice %result into $dest[1, 1] [2, 2] [1, 1] : tensor<2x2xi32> into $T

    %out_tensor = linalg.contract indexing_maps = [affine_map<(m, n, k) -> (k, m)>, affine_map<(m, n, k) -> (k, n)>, affine_map<(m, n, k) -> (m, n)>] ins($t, $u : $T, $T) outs($dest : $T) -> $T

    %holds = arith.cmpi slt, $t, $dest : $T
    %out_tensor = linalg.select ins(%holds, $t, $u : tensor<4x4xi1>, $T, $T) outs($dest : $T) -> $T

    %divisors = arith.constant dense<7> : $T
    %out_tensor = linalg.div ins($t, %divisors : $T, $T) outs($dest : $T) -> $T

    %bit = arith.uitofp $cond : i1 to f32
    %operand = arith.addf %bit, %c2_f32 : f32
    %floats = tensor.splat %operand : tensor<2xf32>
    %result = linalg.$(abs|ceil|exp|floor|log|negf|sqrt|square|tanh) ins(%floats : tensor<2xf32>) outs(%floats : tensor<2xf32>) -> tensor<2xf32>
    %element = tensor.extract %result[%c1] : tensor<2xf32>
    %out_int = arith.fptosi %element : f32 to i32
"""


def _create_named_op_template(name: str, shapes: str) -> str:
    """Returns a template of the op `name`, whose two inputs and output have the space-separated `shapes`."""
    lines, types = [], [f"tensor<{shape}xi32>" for shape in shapes.split()]
    for number, (source, shape) in enumerate(zip(["$t", "$u", "$dest"], shapes.split())):
        sizes = [int(size) for size in shape.split("x")]
        flat_type = f"tensor<{math.prod(sizes)}xi32>"
        lines.append(f"%flat{number} = tensor.collapse_shape {source} [[0, 1]] : $T into tensor<16xi32>")
        slice_op = f"tensor.extract_slice %flat{number}[0] [{math.prod(sizes)}] [1] : tensor<16xi32> to {flat_type}"
        if len(sizes) == 1:
            lines.append(f"%operand{number} = {slice_op}")
            continue
        lines.append(f"%slice{number} = {slice_op}")
        expansion = f"[{list(range(len(sizes)))}] output_shape {sizes} : {flat_type} into {types[number]}"
        lines.append(f"%operand{number} = tensor.expand_shape %slice{number} {expansion}")
    operands = f"ins(%operand0, %operand1 : {types[0]}, {types[1]}) outs(%operand2 : {types[2]})"
    lines.append(f"%result = linalg.{name} {operands} -> {types[2]}")
    subscripts = ", ".join(f"%c{size - 1}" for size in sizes)
    return "\n".join([*lines, f"%out_int = tensor.extract %result[{subscripts}] : {types[2]}"])


_NAMED_OP_SHAPES = {
    "batch_matmul": "2x2x3 2x3x2 2x2x2",
    "conv_1d": "6 3 4",
    "conv_1d_nwc_wcf": "1x4x2 2x2x2 1x3x2",
    "conv_2d_nchw_fchw": "1x1x3x3 2x1x2x2 1x2x2x2",
    "conv_2d_nhwc_fhwc": "1x3x3x1 2x2x2x1 1x2x2x2",
    "conv_2d_nhwc_hwcf": "1x3x3x1 2x2x1x2 1x2x2x2",
    "depthwise_conv_2d_nhwc_hwc": "1x3x2x2 2x2x2 1x2x1x2",
    "pooling_nchw_max": "1x1x3x3 2x2 1x1x2x2",
    "pooling_nchw_sum": "1x1x3x3 2x2 1x1x2x2",
    "pooling_nhwc_max": "1x3x3x1 2x2 1x2x2x1",
    "pooling_nhwc_sum": "1x3x3x1 2x2 1x2x2x1",
    "vecmat": "3 3x4 4",
}
_NAMED_OPS = "\n\n".join(_create_named_op_template(name, shapes) for name, shapes in _NAMED_OP_SHAPES.items())

# Grids may alias, so an op that reads other elements than it writes has a local buffer as one operand.
_ON_MEMREFS = """
    %row = memref.subview $grid[$i, 0] [1, 6] [1, 1] : $G to memref<6xi32, strided<[1], offset: ?>>
    linalg.fill ins($checksum : i32) outs(%row : memref<6xi32, strided<[1], offset: ?>>)

    linalg.$(add|sub) ins($grid, $grid2 : $G, $G) outs($grid : $G)

    %out_grid = memref.alloca() : $G
    linalg.transpose ins($grid : $G) outs(%out_grid : $G) permutation = [1, 0]

    %out_grid = memref.alloca() : $G
    linalg.copy ins($grid : $G) outs(%out_grid : $G)

    %row = memref.subview $grid[$i, 0] [1, 6] [1, 1] : $G to memref<6xi32, strided<[1], offset: ?>>
    %column = memref.subview $grid2[0, $j] [6, 1] [1, 1] : $G to memref<6xi32, strided<[6], offset: ?>>
    %sum = memref.alloca() : memref<i32>
    memref.store $x, %sum[] : memref<i32>
    linalg.dot ins(%row, %column : memref<6xi32, strided<[1], offset: ?>>, memref<6xi32, strided<[6], offset: ?>>) outs(%sum : memref<i32>)
    %out_int = memref.load %sum[] : memref<i32>

    linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d0, d1)>], iterator_types = ["parallel", "parallel"]} outs($grid : $G) {
    ^bb0(%out: i32):
      %column = linalg.index 1 : index
      %offset = arith.index_cast %column : index to i32
      %invariant = arith.muli $x, $y : i32
      %scaled = arith.muli %offset, %invariant : i32
      %sum = arith.addi %out, %scaled : i32
      linalg.yield %sum : i32
    }
"""

STATEMENTS = [
    observe_results(define_templates(Feature.TENSORS, 6, _ON_TENSORS)),
    observe_results(define_templates(Feature.TENSORS, 1.5, _NAMED_OPS)),
    define_templates(Feature.LINALG, 5, _ON_MEMREFS),
]
