"""Tests the completions that types imply."""

import pytest

PRELUDE = """\
!buffer = memref<4xf32>
#layout = strided<[2]>
func.func private @g(i32, f32) -> f64
func.func @f(%m: memref<4xf32>, %s: memref<4xf32, #layout>, %t: tensor<4xf32>, %v: vector<2x4xf32>, %x: f32, %n: i32, %i: index) -> (f32, i32) {
"""
OPERANDS = "ins(%t : tensor<4xf32>) outs(%t : tensor<4xf32>)"
MAP = "affine_map<(d0) -> (d0)>"
ATTRIBUTES = f'indexing_maps = [{MAP}, {MAP}], iterator_types = ["parallel"]'


def get_labels(server, lines):
    document = server.open(f"{PRELUDE}  {lines}\n}}\n")
    document.wait_for_diagnostics()
    items = document.request_at_cursor("textDocument/completion")["items"]
    document.close()
    return [item["label"] for item in sorted(items, key=lambda item: item["sortText"])]


@pytest.mark.parametrize(
    "lines, expected",
    [
        ("%y = arith.addf %x, %x : ¦", "f32"),
        ("%y = memref.load %m[%i] : ¦", "!buffer"),
        ("memref.store %x, %s[%i] : mem¦", "memref<4xf32, #layout>"),
        ("%y = call @g(%n, %x) : ¦", "(i32, f32) -> f64"),
        ("%y = vector.extract %v[0] : ¦", "vector<4xf32> from vector<2x4xf32>"),
        ("%y = arith.extsi %n : ¦\n  %z = arith.addi %y, %y : i64", "i32 to i64"),
        ("%y = arith.constant 1.0 : ¦\n  %z = arith.addf %y, %y : f16", "f16"),
        ('%y = "arith.cmpi"(%n, %n) <{predicate = 0}> : ¦', "(i32, i32) -> i1"),
        ("return %x, %n : ¦", "f32, i32"),
        ("%y = linalg.add ins(%t, %t : ¦)", "tensor<4xf32>, tensor<4xf32>"),
        ("%y = scf.for %k = %i to %i step %i iter_args(%a = %x) -> ¦", "(f32)"),
        ("%y = llvm.fadd ¦", "%x"),
        ("%y = arith.addi %n, %¦", "%n"),
        ("%y = memref.load %m[%¦] : !buffer", "%i"),
        ("%y = call @g(%n, %¦", "%x"),
        ("return ¦", "%x, %n : f32, i32"),
        (f"%y = linalg.generic {{¦}} {OPERANDS}", ATTRIBUTES),
        (f"%y = linalg.generic {{{ATTRIBUTES}}} {OPERANDS} {{\n  ¦\n  }} -> tensor<4xf32>", "^bb0(%in: f32, %out: f32):"),
        ('%h = transform.structured.match ops{["linalg.matm¦"]}', "linalg.matmul"),
    ],
)
def test_first_item_is_implied(shared_server, lines, expected):
    assert get_labels(shared_server, lines)[0] == expected


def test_empty_generic_offers_its_attributes(shared_server):
    labels = get_labels(shared_server, "%y = linalg.generic {¦}")
    assert {"indexing_maps", "iterator_types"} <= set(labels) and "func.func" not in labels
