"""Tests diagnostics. « and » mark the expected error ranges."""

import pytest

from support.mutation import pad_regions
from support.paths import CASES

ERRORS = {
    "several in one function": """
func.func @f(%a: i32, %b: f32) -> i32 {
  %0 = arith.addi %a, «%b» : i32
  %1 = «arith.addff» %b, %b : f32
  %2 = «arith.addf» %a, %a : i32
  %3 = arith.addi %0, «%nothing» : i32
  %4 = arith.mulf %1, %1 : f32
  «func.call» @missing() : () -> ()
  «return» %4 : f32
}""",
    "no cascade from an incomplete op": """
func.func @f(%a: i32) -> i32 {
  %x = arith.addi %a«,»
  %y = arith.addi %x, %x : i32
  return %y : i32
}""",
    "no cascade from an invalid signature": """
func.func @f(%a: «int», %b: f32) -> i32 {
  %x = arith.addi %a, %a : i32
  %y = «arith.addf» %x, %x : i32
  return %y : i32
}
func.func @g(%a: i32) {
  call @f(%a) : (i32) -> ()
  return
}""",
    "no cascade from an invalid alias": """
#map = affine_map<(d0) -> («d1»)>
func.func @f(%a: index) -> index {
  %x = affine.apply #map(%a)
  return %x : index
}""",
    "no cascade from a missing closing brace": """
func.func @f(%n: index) {
  affine.for %i = 0 to %n «{»
    %x = arith.addi %i, %i : index
  return
}
func.func @g() {
  return
}""",
    "no cascade from a missing opening brace": """
func.func @f(%a: i32) -> «i32»
  %x = arith.addi %a, %a : i32
  return %x : i32
}
func.func @g(%a: i32) {
  %x = arith.addi %a, %a : i32
  affine.for %i = 0 to «8»
    %y = arith.addi %i, %i : index
    affine.yield
  }
  %z = arith.addi %x, «%nothing» : i32
  return
}""",
    "an extra closing brace": """
func.func @f() {
  return
}
«}»""",
    "no cascade from a truncated argument list": """
func.func @f(%a: i32, %b «{»
  %x = arith.addi %a, %c : i32
  %y = «arith.addf» %x, %x : i32
  return
}""",
    "no cascade from an unclosed dictionary": """
func.func @f(%t: tensor<4xf32>) {
  %r = linalg.generic {iterator_types = ["parallel" «outs»(%t : tensor<4xf32>) {
  ^bb0(%out: f32):
    %s = arith.addf %out, %out : f32
    linalg.yield %s : f32
  } -> tensor<4xf32>
  %s = arith.constant 1 : i32
  return
}""",
    "a wrong type at a use is one error": """
func.func @f(%a: i32) -> i32 {
  return «%a» : i8
}""",
    "no cascade from a missing equals sign": """
func.func @f(%a: i32) -> i32 {
  %x «arith.addi» %a, %a : i32
  return %x : i32
}""",
    "no cascade from an invalid terminator": """
func.func @f(%n: index, %a: i32) -> i32 {
  %r = scf.for %i = %n to %n step %n iter_args(%s = %a) -> i32 {
    scf.yield %s «:»
  }
  return %r : i32
}""",
    "redefinitions": """
func.func @f(%n: index) {
  %x = arith.addi %n, %n : index
  «%x» = arith.muli %n, %n : index
  scf.for «%n» = %x to %x step %x {
    scf.yield
  }
  return
}
«func.func» private @f()""",
    "blocks and dominance": """
func.func @f(%c: i1) {
  cf.cond_br %c, ^a, ^b
^a:
  %x = arith.constant 1 : i32
  cf.br «^nowhere»
^b:
  %y = «arith.addi» %x, %x : i32
  return
}""",
    "loc does not move an error": """
func.func @f(%a: i32) -> f32 {
  «return» %a : i32 loc("model.py":40:7)
} loc(«#never»)""",
    "the header of an invalid loop": """
func.func @f() {
  «emithls.for %i = 0 to 0 step 1» {
    %x = arith.addi %i, %i : index
  }
  return
}""",
    "known ops among unknown ones": """
#layout = #gpux.blocked<{size = [1, 2]}>
tt.func @f(%p: !tt.ptr<f32>, %n: i32) {
  %a = tt.load %p : tensor<4xf32, #layout>
  %b = arith.addf %a, %a : tensor<4xf32, #layout>
  %m = memref.alloca() : memref<4x!tt.ptr<f32>, #gpux.shared>
  %i = tt.program_id : index
  %k = memref.alloca() : memref<4xf32>
  %v = affine.load %k[%i] : memref<4xf32>
  %c = «arith.addf» %n, %n : i32
  %d = arith.addi «%v», %n : i32
  func.call @elsewhere() : () -> ()
  tt.return
}""",
    "an unknown operand in a region that takes few kinds of op": """
func.func @f(%t: tensor<4xf32>) -> tensor<4xf32> {
  %part = acme.tile %t
  %r = scf.forall (%i) in (4) shared_outs(%o = %t) -> tensor<4xf32> {
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %part into %o[%i] [1] [1] : tensor<1xf32> into tensor<4xf32>
    }
  }
  return %r : tensor<4xf32>
}""",
    "the final output after the last dump": """
// -----// IR Dump After CSE (cse) //----- //
#map = affine_map<(d0) -> (d0)>
module @m {}

#map = affine_map<(d0) -> (d0)>
module @m {
  func.func private @f()
  «func.func» private @f()
}""",
    "a tool's messages and reports after a dump": """
// -----// IR Dump After CSE (cse) //----- //
module {
  %0 = arith.negf «%missing» : f32
}

bad.mlir:2:8: error: op was not bufferized
  %0 = "x.y"(%a) : (tensor<4xf32>) -> tensor<4xf32>
       ^
// -----// IR Dump After Bufferize Failed (bufferize) //----- //
module {}

===-------------------------------------------------------------------------===
  Total Execution Time: 0.0026 seconds""",
    "a stray brace whose header is in another chunk": """
func.func private @f()
  // -----
  module {}
«}»""",
    "an undefined alias": """
func.func @f(%n: index) {
  %0 = affine.apply «#mpa»(%n)
  "my.op"() {maps = [«#other», 1]} : () -> ()
  "my.op"() : () -> tuple<«!word»>
  return
}""",
    "an extension of the transform dialect": """
transform.sequence failures(propagate) {
^bb0(%root: !transform.any_op):
  transform.iree.bufferize %root : !transform.any_op
  «transform.prnt» %root : !transform.any_op
}""",
    "an undefined leaf of a nested symbol reference": """
llvm.comdat @c { llvm.comdat_selector @other any }
«llvm.func» @f() comdat(@c::@typo) { llvm.return }
module @m {}
func.func @g(%a: i32) -> i32 {
  %0 = «arith.addf» %a, %a {x = @m::@typo} : i32
  return %0 : i32
}""",
    "errors that do not depend on an unknown encoding": """
func.func @f(%a: tensor<4xf32, #acme.layout<1>>, %c: tensor<4xi1, #acme.layout< 1 >>) {
  %0 = «arith.addi» %a, %a : tensor<4xf32, #acme.layout<1>>
  %1 = «arith.truncf» %a : tensor<4xf32, #acme.layout<1>> to tensor<4xf64, #acme.layout<1>>
  %2 = arith.extf %a : tensor<4xf32, #acme.layout<1>> to tensor<4xf64, #acme.layout< 1 >>
  %3 = arith.select %c, %a, %a : tensor<4xi1, #acme.layout< 1 >>, tensor<4xf32, #acme.layout<1>>
  return
}""",
    "errors that do not depend on a discardable attribute": """
acme.global @g
func.func @f(%a: f32, %c: i1) {
  %0 = «arith.addi» %a, %a {note = #acme.tag<1>} : f32
  %1 = «arith.addi» %a, %a {acme.source = @g} : f32
  «func.call» @missing() {note = #acme.tag<1>} : () -> ()
  return
}""",
    "a large constant of the wrong size": f"""
%good = arith.constant dense<"0x{"01020304" * 600}"> : tensor<600xi32>
%bad = arith.constant «dense»<"0x{"01020304" * 600}"> : tensor<601xi32>""",
}


@pytest.mark.parametrize("pad", [str, pad_regions], ids=["unpadded", "per op"])
@pytest.mark.parametrize("name", ERRORS)
def test_error_ranges_match_markers(shared_server, name, pad):
    document = shared_server.open(pad(ERRORS[name]))
    assert [error["range"] for error in document.get_errors()] == document.ranges, document.get_errors()


@pytest.mark.parametrize(
    ("typo", "correction"),
    [
        ("arith.adi", "arith.addi"),
        ("arit.addi", "arith.addi"),
        ("= addi", "= arith.addi"),
        ("math.addi", "arith.addi"),
        ("call @helper", "func.call @helper"),
        ("%totl,", "%total,"),
        ("@helpre(%sum", "@helper(%sum"),
        ("br ^dnoe", "br ^done"),
        ("retrun", "return"),
        ("-> !wrod {", "-> !word {"),
        ("8 step -1", "8 step 1"),
    ],
)
def test_quick_fix_corrects_typo(shared_server, typo, correction):
    text = """!word = i32
func.func private @helper(i32)
func.func @f(%total: i32) -> !word {
  %sum = arith.addi %total, %total : i32
  emithls.for %i = 0 to 8 step 1 {
    func.call @helper(%sum) : (i32) -> ()
  }
  cf.br ^done
^done:
  return %sum : i32
}"""
    document = shared_server.open(text.replace(correction, typo))
    [diagnostic] = [item for item in document.wait_for_diagnostics() if item["severity"] <= 2]
    context = {"diagnostics": [diagnostic], "only": ["quickfix"]}
    fixes = document.request("textDocument/codeAction", range=diagnostic["range"], context=context)
    assert document.apply(fixes[0]["edit"]) == text


def get_diagnostic_codes(document):
    return [(diagnostic.get("code"), document.get_range_text(diagnostic["range"])) for diagnostic in document.wait_for_diagnostics()]


def test_unknown_dialect_is_reported_once(shared_server):
    text = "acme.a\nacme.b\n// -----\nacme.c {x = #other.y}\n"
    assert get_diagnostic_codes(shared_server.open(text)) == [("unknown-dialect", "acme.a"), ("unknown-dialect", "#other.y")]


def test_dialect_with_distinct_ops_is_not_reported_as_typo(shared_server):
    assert get_diagnostic_codes(shared_server.open("qpu.matmul\nqpu.barrier\n")) == [("unknown-dialect", "qpu.matmul")]
    assert get_diagnostic_codes(shared_server.open("qpu.barrier\n")) == [("misspelt-dialect", "qpu.barrier")]


@pytest.mark.parametrize("op_name", ["emit.file", "tpu.barrier", "arc.yield"])
def test_downstream_dialect_is_not_reported_as_typo(shared_server, op_name):
    assert get_diagnostic_codes(shared_server.open(f"{op_name}\n")) == [("unknown-dialect", op_name)]


def test_crash_reproducer_has_no_diagnostics(shared_server):
    text = 'module {}\n{-#\n  external_resources: { mlir_reproducer: { pipeline: "builtin.module(cse)" } }\n#-}\n'
    assert shared_server.open(text).wait_for_diagnostics() == []


@pytest.mark.parametrize("name", ["dump", "elided", "shared-context", "ragged"])
def test_valid_samples_have_no_errors(shared_server, name):
    assert shared_server.open_file(CASES / "editing" / f"{name}.mlir").get_errors() == []


def test_identified_struct_body_is_editable(shared_server):
    document = shared_server.open('func.func private @a(!llvm.struct<"s", (i32)>)\n')
    assert document.wait_for_diagnostics() == []
    document.replace("i32", "f32")
    assert document.wait_for_diagnostics() == []
    document.replace("\n", '\nfunc.func private @b(!llvm.struct<"s", (i8)>)\n')
    assert [error["range"]["start"]["line"] for error in document.get_errors()] == [1]


def test_unnecessary_tag_marks_only_unused_pure_ops(shared_server):
    document = shared_server.open("""
func.func @f(%a: i32, %m: memref<i32>) {
  «%dead = arith.addi %a, %a : i32»
  %used = arith.muli %a, %a : i32
  acme.consume %used
  %old = memref.atomic_rmw addi %a, %m[] : (i32, memref<i32>) -> i32
  return
}""")
    assert [diagnostic["range"] for diagnostic in document.wait_for_diagnostics() if diagnostic.get("tags") == [1]] == document.ranges


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("affine.for %i = 0 to 4 { STORE[%i + 1] TYPE }", "index 4 is out of bounds when %i = 3"),
        ("affine.for %i = 0 to 4 { STORE[%i - 1] TYPE }", "index -1 is out of bounds when %i = 0"),
        ("affine.for %k = 0 to %n { affine.for %i = 0 to 5 { STORE[%i] TYPE } }", "index 4"),
        ("%c = arith.constant 4 : index  memref.store %x, %m[%c] TYPE", "index 4 is out of bounds: dimension 0 of %m"),
        ("%v = affine.vector_load %m[8] TYPE, vector<2xf32>", "index 8"),
        ("%c = index.constant 5  %t = tensor.splat %x : tensor<2xf32>  tensor.extract %t[%c] : tensor<2xf32>", "index 5"),
        ("affine.for %i = 0 to 4 { STORE[%i] TYPE }", None),
        ("affine.for %i = 0 to 6 step 3 { STORE[%i] TYPE }", None),
        ("affine.for %i = 0 to %n { STORE[%i] TYPE }", None),
        ("affine.for %i = 0 to 0 { STORE[7] TYPE }", None),
        ("affine.for %i = 0 to 8 { affine.if affine_set<(d) : (3 - d >= 0)>(%i) { STORE[%i] TYPE } }", None),
        ("affine.for %i = 0 to 8 { affine.for %j = affine_map<(d) -> (d)>(%i) to 4 { STORE[%i] TYPE } }", None),
        ("affine.for %i = 0 to 8 { affine.for %j = affine_map<(d) -> (d)>(%i) to %n { STORE[%i] TYPE } }", None),
    ],
)
def test_out_of_bounds_warning_requires_counterexample(shared_server, body, message):
    body = body.replace("STORE", "affine.store %x, %m").replace("TYPE", ": memref<4xf32>")
    document = shared_server.open(f"func.func @f(%m: memref<4xf32>, %x: f32, %n: index) {{\n  {body}\n  return\n}}")
    assert document.get_errors() == []
    messages = [diagnostic["message"] for diagnostic in document.wait_for_diagnostics() if diagnostic.get("code") == "out-of-bounds"]
    assert [diagnostic[: len(message or "")] for diagnostic in messages] == ([message] if message else [])


def test_diagnostics_survive_context_rebuild(server):
    padding = "".join(f"  %v{n} = arith.addi %a, %a {{note = \"{'.' * 100}\"}} : i32\n" for n in range(80))
    document = server.open(f"// RUN: mlir-opt %s\nfunc.func @f(%a: i32) -> i32 {{\n{padding}  return %a : i32\n}}\n")
    for _ in range(500):
        document.replace("return %a", "return %b")
        assert [document.get_range_text(error["range"]) for error in document.get_errors()] == ["%b"]
        document.replace("return %b", "return %a")
        assert document.get_errors() == []
