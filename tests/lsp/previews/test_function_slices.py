"""Tests function slicing. A preview with an empty pipeline returns the slice unchanged."""

import re

import pytest

MODEL = """\
#step = affine_map<(d0) -> (d0 + 1)>
#unused = affine_map<(d0) -> (d0 + 2)>
!cell = i32
!table = memref<2x!cell>
module attributes {test.flavour = #step} {
  memref.global @weights : !table = dense_resource<second>
  memref.global @others : !table = dense_resource<first>
  func.func @before() {
    return
  }
  func.func private @leaf(%x: index) -> index {
    %y = affine.apply #step(%x)
    return %y : index
  }
  func.func private @middle(%x: index) -> index {
    %y = call @leaf(%x) : (index) -> index
    return %y : index
  } // A comment with a brace }
  func.func @top(%a: index) -> index {
    %m = memref.get_global @weights : !table
    %b = ¦call @middle(%a) : (index) -> index loc(#here)
    return %b : index
  }
  func.func @after() {
    return
  }
}
#here = loc("model.py":3:4)
{-#
  dialect_resources: {
    builtin: {
      first: "0x040000000100000002000000",
      second: "0x040000000300000004000000"
    }
  }
#-}
"""


def get_function_slice(server, marked):
    preview = server.open(marked).request_at_cursor("mlird/preview", pipeline="")
    assert preview["status"] == "ok", preview["diagnostics"]
    return preview["text"]


def get_symbol_names(text):
    return re.findall(r"(?:\.func|\.global|module)(?: private)? @(\w+)", text)


def test_slice_contains_only_transitive_dependencies(shared_server):
    text = get_function_slice(shared_server, MODEL)
    assert get_symbol_names(text) == ["weights", "leaf", "middle", "top"]
    assert "test.flavour" in text
    assert "0x040000000300000004000000" in text and "0x040000000100000002000000" not in text


def test_slice_handles_single_line_resources(shared_server):
    ir_text, metadata = MODEL.split("{-#")
    assert get_function_slice(shared_server, ir_text + "{-#" + " ".join(metadata.split())) == get_function_slice(shared_server, MODEL)


@pytest.mark.parametrize(
    "invalid_function",
    [
        "func.func @NAME() {\n    %x = arith.addi\n  }",
        "func.func @NAME(%a: {\n    return\n  }",
        "func.func @NAME() {\n    scf.if %c {\n    return\n  }",
        "func.func @NAME() {\n    return\n    }\n  }",
        "func.func @NAME()\n    return\n  }",
        'func.func @NAME() {\n    "open\n  }',
        "func.func @NAME() {\n    acme.unknown %what\n    return\n  }",
    ],
)
@pytest.mark.parametrize("name", ["before", "after"])
def test_slice_ignores_unrelated_invalid_function(shared_server, invalid_function, name):
    text = MODEL.replace(f"func.func @{name}() {{\n    return\n  }}", invalid_function.replace("NAME", name))
    assert text != MODEL
    assert get_function_slice(shared_server, text) == get_function_slice(shared_server, MODEL)


def test_slice_handles_truncated_file(shared_server):
    text = "module {\n  func.func @¦whole() {\n    return\n  }\n  func.func @cut() {\n    %x = "
    assert get_symbol_names(get_function_slice(shared_server, text)) == ["whole"]


@pytest.mark.parametrize("line_ending", ["\r\n", "\r"])
def test_slice_is_independent_of_line_endings_and_bom(shared_server, line_ending):
    assert get_function_slice(shared_server, "\ufeff" + MODEL.replace("\n", line_ending)) == get_function_slice(shared_server, MODEL)


KERNELS = """\
module attributes {gpu.container_module} {
  gpu.module @kernels attributes {test.mark} {
    gpu.func @used() kernel {
      gpu.return
    }
    gpu.func @idle() kernel {
      gpu.return
    }
  }
  func.func @host(%n: index) {
    gpu.launch_func @kernels::@used blocks in (%n, %n, %n) threads in (%n, %n, %n)
    return
  }
}
"""


def test_slice_preserves_parents_of_nested_symbols(shared_server):
    host_slice = get_function_slice(shared_server, KERNELS.replace("@host", "@¦host"))
    assert get_symbol_names(host_slice) == ["kernels", "used", "host"]
    kernel_slice = get_function_slice(shared_server, KERNELS.replace("    gpu.func @idle", "¦    gpu.func @idle"))
    assert get_symbol_names(kernel_slice) == ["kernels", "idle"]
    assert "test.mark" in kernel_slice and "gpu.container_module" in kernel_slice


def test_slice_handles_generic_form_and_recursion(shared_server):
    function = """\
  "func.func"() <{function_type = () -> (), sym_name = "%s"}> ({
    %s"func.call"() <{callee = @%s}> : () -> ()
    "func.return"() : () -> ()
  }) : () -> ()
"""
    body = function % ("even", "¦", "odd") + function % ("apart", "", "even") + function % ("odd", "", "even")
    assert get_symbol_names(get_function_slice(shared_server, '"builtin.module"() ({\n' + body + "}) : () -> ()\n")) == ["even", "odd"]


def test_slice_includes_operands_of_parent_op(shared_server):
    text = """\
%outer = "acme.make"() : () -> i32
%spare = "acme.spare"() : () -> i32
"acme.holder"(%outer) ({
  func.func @¦inner() {
    return
  }
}) : (i32) -> ()
"""
    assert re.findall(r"acme\.(\w+)", get_function_slice(shared_server, text)) == ["make", "holder"]


def test_slice_preserves_spirv_entry_points(shared_server):
    text = """\
spirv.module Logical GLSL450 {
  spirv.func @¦main() "None" {
    spirv.Return
  }
  spirv.EntryPoint "GLCompute" @main
}
"""
    assert "spirv.EntryPoint" in get_function_slice(shared_server, text)
