"""Tests the decorations, execution modes and bindings of shaders, and the warnings for omitted ops."""

import re

import pytest

from support.cli import run_mlird
from support.processes import run_process
from support.shaders import Buffer, UnsupportedError, compile_shader, run_shader

both_environments = pytest.mark.parametrize("environment", ["full", "minimal"])


def run_preview(text, *options, target="spirv-asm"):
    result = run_mlird("preview", "-", "--target", target, *options, stdin=text)
    assert result.returncode == 0, result.stderr
    return result


def find_decorated_ids(text, decoration):
    return sorted(re.findall(rf"OpDecorate %(\w+) {decoration}$", run_preview(text).stdout, re.M))


def compile_glsl(directory, text):
    """Returns the GLSL of `text` and the binary that glslang compiles it to."""
    glsl = run_preview(text, target="glsl").stdout
    (directory / "shader.comp").write_text(glsl)
    run_process(["glslangValidator", "--target-env", "vulkan1.1", "shader.comp"], cwd=directory, check=True)
    return glsl, (directory / "comp.spv").read_bytes()


def wrap_in_environment(text, capabilities="", limits=""):
    environment = f"#spirv.target_env<#spirv.vce<v1.3, [Shader{capabilities}], []>, #spirv.resource_limits<{limits}>>"
    return f"module attributes {{spirv.target_env = {environment}}} {{\n{text}\n}}"


@pytest.mark.parametrize(
    "arguments, body, expected",
    [
        ("%a: memref<4xi32>, %b: memref<4xf32>, %x: i32", "", ["a", "b"]),
        ("%a: memref<4xi32> {llvm.noalias}, %b: memref<4xi32>, %c: memref<4xi32>", "", ["b", "c"]),
        ("%a: memref<4xi32> {llvm.noalias}, %b: memref<4xi32>", "", []),
        ("%a: tensor<4xi32>, %b: memref<4xi32>", "", []),
        ("%a: memref<i32>, %b: memref<i32>", "%c, %d = memref.distinct_objects %a, %b : memref<i32>, memref<i32>", []),
    ],
)
def test_buffers_are_aliased_unless_known_to_be_distinct(arguments, body, expected):
    assert find_decorated_ids(f"func.func @f({arguments}) {{ {body}\nreturn }}", "Aliased") == expected


def test_glsl_restricts_only_distinct_buffers(tmp_path):
    text = "func.func @f(%a: memref<i32> {llvm.noalias}, %b: memref<i32>, %c: memref<i32>) { return }"
    glsl, _ = compile_glsl(tmp_path, text)
    assert re.findall(r"restrict buffer (\w+)", glsl) == ["Binding0"]
    assert "GLSL has no explicit `Aliased`" in glsl


def test_distinct_objects_are_views_of_their_operands():
    text = """func.func @f(%a: memref<i32>, %b: memref<i32>, %flag: i1) -> i32 {
      %c, %d = memref.distinct_objects %a, %b : memref<i32>, memref<i32>
      %chosen = arith.select %flag, %c, %d : memref<i32>
      %x = memref.load %chosen[] : memref<i32>
      return %x : i32
    }"""
    assert run_shader(compile_shader(text), "f", [Buffer("i32", [3]), Buffer("i32", [4]), Buffer("i1"), Buffer("i32")])[3] == [4]


ATOMIC_KERNEL = """gpu.module @kernels {
  gpu.func @k(%data: memref<4xi8>, %done: memref<i32>) kernel {
    %block = gpu.block_id x
    %byte = arith.constant 7 : i8
    %two = arith.constant 2 : i32
    memref.store %byte, %data[%block] : memref<4xi8>
    %ticket = memref.atomic_rmw KIND %two, %done[] : (i32, memref<i32>) -> i32
    gpu.return
  }
}"""
ACQUIRE_RELEASE, ACQUIRE = 0x148, 0x142


@pytest.mark.parametrize(
    "kind, instruction, semantics, expected_total",
    [("addi", "IAdd", [ACQUIRE_RELEASE], 9), ("muli", "CompareExchange", [ACQUIRE_RELEASE, ACQUIRE], 16)],
)
def test_atomics_are_acquire_release(tmp_path, kind, instruction, semantics, expected_total):
    text = ATOMIC_KERNEL.replace("KIND", kind)
    assembly = run_preview(text, "--spirv-env", "minimal").stdout
    assert re.search(rf"OpAtomic{instruction} %uint \S+ %uint_1 " + " ".join(f"%uint_{s}" for s in semantics), assembly)
    # The atomics that implement the store of a byte stay relaxed.
    assert re.search(r"OpAtomicOr %uint \S+ %uint_1 %uint_0 ", assembly)
    assert find_decorated_ids(text, "Coherent") == ["data", "done"]
    glsl, binary = compile_glsl(tmp_path, text)
    assert re.search(r"memoryBarrier\(\);\n.* = atomic.*\n *memoryBarrier\(\);", glsl) and "coherent" in glsl
    assert run_shader(binary, "main", [Buffer("memref<4xi8>"), Buffer("i32", [1])], workgroup_count=4) == [[7] * 4, [expected_total]]


def test_function_reading_block_id_uses_atomic_instructions():
    text = ATOMIC_KERNEL.replace("KIND", "addi").replace("gpu.module @kernels", "module").replace(" kernel {", " {")
    assert "OpAtomicIAdd" in run_preview(text.replace("gpu.func", "func.func").replace("gpu.return", "return")).stdout


DOT = """func.func @dot(%x: memref<2xf32>) -> f32 {
  %zero = arith.constant 0.0 : f32
  %r = affine.for %i = 0 to 2 iter_args(%total = %zero) -> f32 {
    %n = arith.index_cast %i : index to i32
    %weight = arith.sitofp %n : i32 to f32
    %value = affine.load %x[%i] : memref<2xf32>
    %product = arith.mulf %value, %weight : f32
    %sum = arith.addf %total, %product : f32
    affine.yield %sum : f32
  }
  return %r : f32
}"""


@pytest.mark.parametrize(
    "text, options, expected",
    [
        (DOT, [], ["SignedZeroInfNanPreserve 32", "RoundingModeRTE 32"]),
        (DOT, ["--spirv-env", "minimal"], []),
        (wrap_in_environment(DOT, ", DenormPreserve"), [], ["DenormPreserve 32"]),
        ("func.func @f(%x: i32) -> i32 { return %x : i32 }", [], []),
    ],
    ids=["full", "minimal", "declared", "integers"],
)
def test_float_controls_follow_environment(text, options, expected):
    assert re.findall(r"OpExecutionMode \S+ (\w+ \d+)$", run_preview(text, *options).stdout, re.M) == expected
    assert ("GLSL cannot request the float controls" in run_preview(text, *options, target="glsl").stdout) == bool(expected)


COUNTER = """memref.global "private" @count : memref<2xi16> = dense<[5, -1]>
memref.global "private" constant @step : memref<i16> = dense<3>
func.func private @read(%m: memref<i16>) -> i16 {
  %x = memref.load %m[] : memref<i16>
  return %x : i16
}
func.func @peek() -> i16 {
  %count = memref.get_global @count : memref<2xi16>
  %x = affine.load %count[0] : memref<2xi16>
  return %x : i16
}
func.func @next() -> i16 {
  %count = memref.get_global @count : memref<2xi16>
  %step = memref.get_global @step : memref<i16>
  %old = func.call @peek() : () -> i16
  %increment = func.call @read(%step) : (memref<i16>) -> i16
  %new = arith.addi %old, %increment : i16
  %first = memref.subview %count[0] [1] [1] : memref<2xi16> to memref<1xi16, strided<[1]>>
  affine.store %new, %first[0] : memref<1xi16, strided<[1]>>
  return %new : i16
}"""


@both_environments
def test_written_global_persists_between_dispatches(environment):
    binary = compile_shader(COUNTER, None, environment)
    (state,) = binary.globals_by_entry["next"]
    for expected in (8, 11):
        result, state.values = run_shader(bytes(binary), "next", [Buffer("i16"), state])
        assert (result, state.values) == ([expected], [expected, -1])
    assert run_shader(bytes(binary), "peek", [Buffer("i16"), state])[0] == [11]


@pytest.mark.parametrize("target", ["spirv", "spirv-asm", "glsl"])
def test_header_lists_binding_and_initial_value_of_global(target):
    output = run_preview(COUNTER, "--function", "next", target=target).stdout
    assert re.findall(r"set 0, binding .*", output) == [
        "set 0, binding 0: result 0 : i16",
        "set 0, binding 1: @count : memref<2xi16>, initially [5, -1]",
    ]


@pytest.mark.parametrize(
    "declaration, function, expected",
    [
        ('"private"', "read", 9),
        ("", None, 9),
        ('"private"', None, 5),
        ("constant", "read", 5),
    ],
)
def test_externally_writable_global_is_bound_as_buffer(declaration, function, expected):
    text = f"""memref.global {declaration} @state : memref<i32> = dense<5>
    func.func @read() -> i32 {{
      %state = memref.get_global @state : memref<i32>
      %x = memref.load %state[] : memref<i32>
      return %x : i32
    }}"""
    binary = bytes(compile_shader(text, function))
    assert run_shader(binary, "read", [Buffer("i32"), Buffer("i32", [9])])[0] == [expected]


def test_separately_compiled_functions_share_global():
    writer, reader = compile_shader(COUNTER, "next"), compile_shader(COUNTER, "peek")
    (state,) = writer.globals_by_entry["next"]
    _, state.values = run_shader(bytes(writer), "next", [Buffer("i16"), state])
    assert run_shader(bytes(reader), "peek", [Buffer("i16"), state])[0] == [8]


def test_private_array_size_is_limited():
    text = """memref.global constant @table : memref<SIZExi32> = dense<7>
    func.func @f(%i: index) -> i32 {
      %array = SOURCE : memref<SIZExi32>
      %x = memref.load %array[%i] : memref<SIZExi32>
      return %x : i32
    }"""
    allocation = text.replace("SOURCE", "memref.alloc()")
    assert run_preview(allocation.replace("SIZE", "16384")).stderr == ""
    assert "warning: this array needs 2097152 bytes" in run_preview(allocation.replace("SIZE", "524288")).stderr
    # A splat is not stored element by element, so the table needs two different values.
    table = text.replace("SOURCE", "memref.get_global @table").replace("dense<7>", f'dense<"0x07{"0" * (8 * 524289 - 2)}">')
    for oversized in (allocation, table):
        with pytest.raises(UnsupportedError, match="needs 2097156 bytes in each invocation, which exceeds the limit of 2097152"):
            compile_shader(oversized.replace("SIZE", "524289"))


def test_invocations_share_written_global():
    text = """gpu.module @kernels {
      memref.global @count : memref<i32> = dense<10>
      gpu.func @k(%step: i32) kernel attributes {known_block_size = array<i32: 4, 1, 1>} {
        %count = memref.get_global @count : memref<i32>
        %old = memref.atomic_rmw addi %step, %count[] : (i32, memref<i32>) -> i32
        gpu.return
      }
    }"""
    binary = compile_shader(text)
    assert run_shader(bytes(binary), "k", [Buffer("i32", [2]), *binary.globals_by_entry["k"]], workgroup_count=3)[1] == [34]


TILE = """gpu.module @kernels {
  gpu.func @k(%x: i32) workgroup(%tile: memref<1024xi32, #gpu.address_space<workgroup>>) kernel
      attributes {known_block_size = array<i32: 256, 2, 1>} {
    %thread = gpu.thread_id x
    memref.store %x, %tile[%thread] : memref<1024xi32, #gpu.address_space<workgroup>>
    gpu.return
  }
}"""


def test_exceeded_device_limits_report_errors():
    limits = "max_compute_shared_memory_size = {}, max_compute_workgroup_invocations = {}, max_compute_workgroup_size = [{}, 2, 1]"
    compile_shader(TILE)
    compile_shader(wrap_in_environment(TILE, limits=limits.format(4096, 512, 256)))
    with pytest.raises(UnsupportedError) as error:
        compile_shader(wrap_in_environment(TILE, limits=limits.format(4095, 511, 255)))
    assert re.findall(r":3:3: error: @k has (\d+) .* exceeds (\S+ = \d+)", str(error.value)) == [
        ("256", "max_compute_workgroup_size[0] = 255"),
        ("512", "max_compute_workgroup_invocations = 511"),
        ("4096", "max_compute_shared_memory_size = 4095"),
    ]


LAUNCH = """func.func @f(%a: memref<64xf32>, %n: index) {
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %one = arith.constant 1.0 : f32
  BEFORE
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c4, %gy = %n, %gz = %c1) threads(%tx, %ty, %tz) in (%sx = %c4, %sy = %c1, %sz = %c1) {
    memref.store %one, %a[%tx] : memref<64xf32>
    gpu.terminator
  }
  AFTER
  return
}"""


def test_host_code_is_listed_in_warning():
    text = LAUNCH.replace("BEFORE", "linalg.fill ins(%one : f32) outs(%a : memref<64xf32>)")
    result = run_preview(text.replace("AFTER", "memref.store %one, %a[%c1] : memref<64xf32>"))
    assert ";   dispatch size 4 x %n x 1, launched by @f\n" in result.stdout
    assert re.search(r":5:3: warning: .* other ops: 'linalg.fill', 'memref.store'\n", result.stderr)
    assert run_preview(LAUNCH.replace("BEFORE", "").replace("AFTER", "")).stderr == ""


def test_loop_enclosing_launch_is_reported_as_host_code():
    assert "'affine.for'" in run_preview(LAUNCH.replace("BEFORE", "affine.for %i = 0 to 2 {").replace("AFTER", "}")).stderr


def test_mismatched_launch_workgroup_size_reports_warning():
    text = """module attributes {gpu.container_module} {
      gpu.module @kernels {
        gpu.func @k() kernel attributes {spirv.entry_point_abi = #spirv.entry_point_abi<workgroup_size = [8, 1, 1]>} { gpu.return }
      }
      func.func @host() {
        %c1 = arith.constant 1 : index
        gpu.launch_func @kernels::@k blocks in (%c1, %c1, %c1) threads in (%c1, %c1, %c1)
        return
      }
    }"""
    assert ":7:9: warning: the shader has the workgroup size that @k declares (8, 1, 1)" in run_preview(text).stderr


def test_interface_var_abi_sets_bindings():
    text = """gpu.module @kernels {
      gpu.func @k(%out: memref<i32> {spirv.interface_var_abi = #spirv.interface_var_abi<(0, 1)>},
                  %x: i32 {spirv.interface_var_abi = #spirv.interface_var_abi<(SET, 0), StorageBuffer>}) kernel {
        memref.store %x, %out[] : memref<i32>
        gpu.return
      }
    }"""
    assert run_shader(compile_shader(text.replace("SET", "0")), "k", [Buffer("i32", [9]), Buffer("i32")]) == [[9], [9]]
    output = run_preview(text.replace("SET", "2")).stdout
    assert "set 2, binding 0: %x : i32" in output and re.search(r"OpDecorate %x\w* DescriptorSet 2", output)


@pytest.mark.parametrize(
    "hint, control, warning",
    [
        ("unroll = <full = true>", "Unroll", []),
        ("unroll = <disable = true>", "DontUnroll", []),
        ("unroll = <count = 2 : i32>", "None", ["unroll count"]),
        ("vectorize = <disable = false>", "None", ["vectorize"]),
    ],
)
@pytest.mark.parametrize("loop", ["scf.for %i = %c0 to %c4 step %c1", "affine.for %i = 0 to 4"])
def test_loop_annotations_become_loop_controls_or_warnings(tmp_path, loop, hint, control, warning):
    text = f"""func.func @f(%a: memref<4xindex>) {{
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %c4 = arith.constant 4 : index
      {loop} {{
        memref.store %i, %a[%i] : memref<4xindex>
      }} {{loop_annotation = #llvm.loop_annotation<{hint}>}}
      return
    }}"""
    result = run_preview(text)
    assert re.findall(r"OpLoopMerge \S+ \S+ (\w+)", result.stdout) == [control]
    assert re.findall(r"warning: the shader has no loop control for '(.*)'", result.stderr) == warning
    assert run_shader(compile_glsl(tmp_path, text)[1], "main", [Buffer("memref<4xindex>")]) == [[0, 1, 2, 3]]


def test_header_reports_identity_layout_for_result():
    text = """func.func @f(%a: memref<2x3xi32>) -> memref<3x2xi32, strided<[1, 3]>> {
      %t = memref.transpose %a (i, j) -> (j, i) : memref<2x3xi32> to memref<3x2xi32, strided<[1, 3]>>
      return %t : memref<3x2xi32, strided<[1, 3]>>
    }"""
    assert "result 0 : memref<3x2xi32>\n" in run_preview(text).stdout
    assert run_shader(compile_shader(text), "f", [Buffer("memref<6xi32>", range(6)), Buffer("memref<6xi32>")])[1] == [0, 3, 1, 4, 2, 5]


def test_collapse_ignores_stride_of_dynamic_unit_dimension():
    text = """func.func @f(%a: memref<4x8xi32>, %n: index) -> i32 {
      %c2 = arith.constant 2 : index
      %column = memref.subview %a[0, 0] [4, %n] [1, 1] : memref<4x8xi32> to memref<4x?xi32, strided<[8, 1]>>
      %flat = memref.collapse_shape %column [[0, 1]] : memref<4x?xi32, strided<[8, 1]>> into memref<?xi32, strided<[?]>>
      %x = memref.load %flat[%c2] : memref<?xi32, strided<[?]>>
      return %x : i32
    }"""
    binary = compile_shader(text)
    for width, expected in [(1, 16), (8, 2)]:
        assert run_shader(binary, "f", [Buffer("memref<32xi32>", range(32)), Buffer("index", [width]), Buffer("i32")])[2] == [expected]
