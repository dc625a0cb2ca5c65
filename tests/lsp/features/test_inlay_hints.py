"""Tests inlay hints, which are marked in the text as ⟦label⟧."""

import re

import pytest

from support.markers import apply_edits


def render_hints(document, span=None):
    document.wait_for_diagnostics()
    hints = document.request("textDocument/inlayHint", range=span or document.get_range())
    edits = [{"range": {"start": h["position"], "end": h["position"]}, "newText": f"⟦{h['label']}⟧"} for h in hints]
    return apply_edits(document.text, edits)


TYPES = """\
!row = memref<4xf32>
#same = affine_map<(d0) -> (d0)>
func.func @f(%m: !row, %i: index, %v: vector<2xi8>, %k: i32) {
  %x⟦: f32⟧ = memref.load %m[%i] : !row
  %y = arith.addf %x, %x : f32
  %less⟦: i1⟧ = arith.cmpf olt, %x, %y : f32
  %lanes⟦: vector<2xi1>⟧ = arith.cmpi eq, %v, %v : vector<2xi8>
  %yes⟦: i1⟧ = arith.constant true
  %new = memref.alloc() : !row
  %laid = memref.alloc() : memref<4xf32, #same>
  %j⟦: index⟧ = affine.apply #same(%i)
  %low, %high = arith.mului_extended %k, %k : i32
  %base, %offset, %rest:2 = memref.extract_strided_metadata %m : !row -> memref<f32>, index, index, index
  return
}
"""

TRIP_COUNTS = """\
func.func @f(%n: index) {
  %c0 = arith.constant 0 : index
  %c3 = arith.constant 3 : index
  %c10 = arith.constant 10 : index
  scf.for %i = %c0 to %c10 step %c3 {⟦4 iterations⟧
    scf.for %j = %c0 to %n step %c3 {
    }
  }
  affine.for %i = 0 to 8 {⟦8 iterations⟧
    affine.for %j = 0 to affine_map<(d0) -> (d0)>(%i) {⟦at most 7 iterations⟧
    }
  }
  affine.for %i = 5 to 6 {⟦1 iteration⟧
  }
  return
}
"""

INVALID = """\
func.func @f(%x: f32) {
  %a = arith.addf %x,
  %b⟦: i1⟧ = arith.cmpf olt, %x, %x : f32
  %c = toy.neg %x
  return
}
"""


def strip_hints(text):
    return re.sub("⟦.*?⟧", "", text)


@pytest.mark.parametrize("expected", [TYPES, TRIP_COUNTS, INVALID, TYPES + "// -----\n" + TRIP_COUNTS], ids=["types", "trip_counts", "broken", "chunks"])
def test_inlay_hints_match_markers(shared_server, expected):
    assert render_hints(shared_server.open(strip_hints(expected))) == expected


def test_inlay_hints_are_limited_to_requested_range(shared_server):
    document = shared_server.open(strip_hints(TYPES).replace("  %less", "«  %less").replace("  %yes", "»  %yes"))
    assert re.findall("⟦.*?⟧", render_hints(document, document.ranges[0])) == ["⟦: i1⟧", "⟦: vector<2xi1>⟧"]


def test_inlay_hints_update_after_edit(shared_server):
    document = shared_server.open(strip_hints(TRIP_COUNTS))
    document.wait_for_diagnostics()
    document.replace("constant 10", "constant 30")
    assert "%c3 {⟦10 iterations⟧" in render_hints(document)
