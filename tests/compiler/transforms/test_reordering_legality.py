"""Tests the legality of actions on the op marked `// here`, and that legal actions preserve the program's result."""

import pytest

from support.cli import run_mlird
from support.paths import ROOT, get_llvm_tool
from support.processes import run_process
from support.mlir_runner import run_programs_batched

MATRIX = "memref<6x6xi32>"
PRELUDE = f"""
memref.global "private" @input : {MATRIX} = dense<{[[(row * 7 + column * 11) % 13 for column in range(6)] for row in range(6)]}>
func.func private @hash(%m: {MATRIX}) -> i32 {{
  %c31 = arith.constant 31 : i32
  %r = affine.for %n = 0 to 36 iter_args(%h = %c31) -> i32 {{
    %x = affine.load %m[%n floordiv 6, %n mod 6] : {MATRIX}
    %scaled = arith.muli %h, %c31 : i32
    %next = arith.addi %scaled, %x : i32
    affine.yield %next : i32
  }}
  return %r : i32
}}
"""
CONSTANTS = "\n".join(f"%c{value} = arith.constant {value} : index" for value in (0, 1, 2, 6))


def make_program(body, helpers="", sizes=(6,)):
    """Returns a program whose `@kernel` runs `body` for each `%n` in `sizes`. `body` may update `%m` and define `%result`."""
    calls = "\n".join(
        f"""%n{index} = arith.constant {size} : index
%r{index} = call @kernel(%m, %n{index}) : ({MATRIX}, index) -> i32
%sum{index + 1} = arith.addi %sum{index}, %r{index} : i32"""
        for index, size in enumerate(sizes)
    )
    return f"""{PRELUDE}{helpers}
func.func @kernel(%m: {MATRIX}, %n: index) -> i32 {{
{CONSTANTS}
%one = arith.constant 1 : i32
{body}
return {"%result" if "%result" in body else "%one"} : i32
}}
func.func @main() -> i32 {{
%m = memref.get_global @input : {MATRIX}
%sum0 = arith.constant 0 : i32
{calls}
%hash = call @hash(%m) : ({MATRIX}) -> i32
%total = arith.addi %sum{len(sizes)}, %hash : i32
return %total : i32
}}
"""


def make_nest(body, bound=6):
    return f"affine.for %i = 0 to {bound} {{ // here\naffine.for %j = 0 to {bound} {{\n{body}\n}}\n}}\n"


def make_carried_nest(body, carried_type, init):
    """Returns a nest that defines `%last`. `body` computes `%next` from `%value` and the element `%x`."""
    return f"""%last = affine.for %i = 0 to 6 iter_args(%outer = {init}) -> {carried_type} {{ // here
%row = affine.for %j = 0 to 6 iter_args(%value = %outer) -> {carried_type} {{
%x = affine.load %m[%i, %j] : {MATRIX}
{body}
affine.yield %next : {carried_type}
}}
affine.yield %row : {carried_type}
}}
"""


def make_float_reduction(op):
    nest = make_carried_nest(f"%f = arith.sitofp %x : i32 to f32\n%next = {op} : f32", "f32", "%init")
    return make_program(f"%init = arith.constant 5.0 : f32\n{nest}%result = arith.fptosi %last : f32 to i32")


def make_tensor_update(body):
    return make_program(
        "%init = arith.constant dense<3> : tensor<6x6xi32>\n"
        + make_carried_nest(body, "tensor<6x6xi32>", "%init")
        + make_nest(f"%y = tensor.extract %last[%i, %j] : tensor<6x6xi32>\naffine.store %y, %m[%i, %j] : {MATRIX}").replace("// here", "")
    )


def make_layout_update(strides):
    view = f"memref<3x3xi32, strided<{strides}>>"
    return make_program(
        f"%view = memref.reinterpret_cast %m to offset: [0], sizes: [3, 3], strides: {strides} : {MATRIX} to {view}\n"
        + make_nest(
            f"""%x = affine.load %view[%i, %j] : {view}
%k = arith.index_cast %j : index to i32
%y = arith.subi %k, %x : i32
affine.store %y, %view[%i, %j] : {view}""",
            bound=3,
        )
    )


def make_histogram(kind, suffix=""):
    nest = make_nest(
        f"""%x = affine.load %m[%i, %j] : {MATRIX}
%wide = arith.index_cast %x : i32 to index
%bin = arith.remui %wide, %c6 : index
%old = memref.atomic_rmw {kind} %x, %bins[%c1, %bin] : (i32, {MATRIX}) -> i32
{suffix}"""
    )
    return make_program(
        f"%bins = memref.alloc() : {MATRIX}\nmemref.copy %m, %bins : {MATRIX} to {MATRIX}\n{nest}"
        f"%result = call @hash(%bins) : ({MATRIX}) -> i32"
    )


ELEMENT_HELPERS = f"""
func.func private @get(%m: {MATRIX}, %i: index, %j: index) -> i32 {{
  %x = memref.load %m[%i, %j] : {MATRIX}
  return %x : i32
}}
func.func private @set(%m: {MATRIX}, %i: index, %j: index, %x: i32) {{
  memref.store %x, %m[%i, %j] : {MATRIX}
  return
}}
func.func private @set_transposed(%m: {MATRIX}, %i: index, %j: index, %x: i32) {{
  call @set(%m, %j, %i, %x) : ({MATRIX}, index, index, i32) -> ()
  return
}}
"""


def make_helper_update(setter, indices):
    body = f"""%x = func.call @get(%m, %i, %j) : ({MATRIX}, index, index) -> i32
%y = arith.addi %x, %one : i32
func.call @{setter}(%m, {indices}, %y) : ({MATRIX}, index, index, i32) -> ()"""
    return make_program(make_nest(body), ELEMENT_HELPERS)


def make_allocator_user(returned):
    helpers = f"""
func.func private @allocate() -> {MATRIX} {{
  %new = memref.alloc() : {MATRIX}
  %input = memref.get_global @input : {MATRIX}
  memref.copy %input, %new : {MATRIX} to {MATRIX}
  return %new : {MATRIX}
}}
func.func private @allocate_pair() -> ({MATRIX}, {MATRIX}) {{
  %first = call @allocate() : () -> {MATRIX}
  %second = call @allocate() : () -> {MATRIX}
  %global = memref.get_global @input : {MATRIX}
  return {returned} : {MATRIX}, {MATRIX}
}}"""
    nest = make_nest(f"%x = affine.load %a[%i, %j] : {MATRIX}\naffine.store %x, %b[%j, %i] : {MATRIX}")
    return make_program(
        f"%a, %b = call @allocate_pair() : () -> ({MATRIX}, {MATRIX})\n{nest}%result = call @hash(%b) : ({MATRIX}) -> i32", helpers
    )


def make_dependent_header(header, prefix="", sizes=(0, 2)):
    """Returns a nest over `%n` whose inner `header` is valid only if `%n` is positive."""
    return make_program(
        f"""{prefix}
%rows = arith.minsi %n, %c2 : index
%result = scf.for %i = %c0 to %rows step %c1 iter_args(%outer = %one) -> i32 {{ // here
%row = scf.for {header} iter_args(%value = %outer) -> i32 {{
%x = memref.load %m[%i, %j] : {MATRIX}
%next = arith.addi %value, %x : i32
scf.yield %next : i32
}}
scf.yield %row : i32
}}""",
        sizes=sizes,
    )


DIVIDED_BOUND = make_program(
    f"""affine.for %i = 0 to %n {{ // here
affine.for %j = 0 to affine_map<()[s0] -> (12 floordiv s0)>()[%n] {{
affine.store %one, %m[%i, %j] : {MATRIX}
}}
}}""",
    sizes=(0, 2),
)
MEMORY_SUM = f"""%old = affine.load %m[0, 0] : {MATRIX}
%new = arith.addi %old, %one overflow<nsw, nuw> : i32
affine.store %new, %m[0, 0] : {MATRIX}"""


def make_allocation_loop(allocation, suffix="", buffer_type="memref<?xi32>", sizes=(-1, 0, 3)):
    return make_program(
        f"""%result = scf.for %i = %c0 to %n step %c1 iter_args(%sum = %one) -> i32 {{ // here
{allocation} : {buffer_type}
memref.store %sum, %scratch[%c0] : {buffer_type}
%x = memref.load %scratch[%c0] : {buffer_type}
%next = arith.addi %sum, %x : i32
{suffix}
scf.yield %next : i32
}}""",
        sizes=sizes,
    )


REORDERED = {
    "fma": make_float_reduction("math.fma %f, %f, %value fastmath<reassoc>"),
    "maxnumf": make_float_reduction("arith.maxnumf %value, %f"),
    "minnumf": make_float_reduction("arith.minnumf %f, %value"),
    "nsw_carried": make_program(
        make_carried_nest("%next = arith.subi %value, %x overflow<nsw> : i32", "i32", "%one") + "%result = arith.addi %last, %one : i32"
    ),
    "nsw_memory": make_program(make_nest(MEMORY_SUM)),
    "column_major": make_layout_update([1, 6]),
    "padded_column_major": make_layout_update([2, 5]),
    "atomic_sum": make_histogram("addi"),
    "atomic_maximum": make_histogram("maxs"),
    "element_helper": make_helper_update("set", "%i, %j"),
    "nested_element_helper": make_helper_update("set_transposed", "%j, %i"),
    "allocator_helper": make_allocator_user("%first, %second"),
    "tensor_insert": make_tensor_update("%next = tensor.insert %x into %value[%j, %i] : tensor<6x6xi32>"),
    "tensor_update": make_tensor_update(
        """%old = tensor.extract %value[%i, %c1] : tensor<6x6xi32>
%new = arith.subi %x, %old : i32
%next = tensor.insert %new into %value[%i, %c1] : tensor<6x6xi32>"""
    ),
    "tensor_insert_slice": make_tensor_update(
        """%tile = tensor.from_elements %x : tensor<1x1xi32>
%next = tensor.insert_slice %tile into %value[%j, %i] [1, 1] [1, 1] : tensor<1x1xi32> into tensor<6x6xi32>"""
    ),
    "zero_step": make_dependent_header("%j = %c0 to %c6 step %n"),
    "negative_step": make_dependent_header("%j = %c0 to %c6 step %n", sizes=(-1, 2)),
    "unsigned_bound": make_dependent_header("unsigned %j = %c0 to %end step %c1", "%end = arith.subi %n, %c1 : index"),
    "halved_bound": make_dependent_header(
        "%j = %c0 to %end step %c1", "%last = arith.subi %n, %c1 : index\n%end = arith.divui %last, %c2 : index", sizes=(0, 6)
    ),
    "divided_bound": DIVIDED_BOUND,
}
APPLIED = {
    **{f"{name}-{action}": (action, text) for name, text in REORDERED.items() for action in ("interchange-loops", "tile-loops")},
    "divided_bound-collapse": ("collapse-loops", DIVIDED_BOUND),
    "zero_step-collapse": ("collapse-loops", REORDERED["zero_step"]),
    "nsw_memory-fuse": (
        "fuse-loops",
        make_program(f"affine.for %i = 0 to 6 {{ // here\n{MEMORY_SUM}\n}}\naffine.for %i = 0 to 6 {{\n{MEMORY_SUM}\n}}"),
    ),
    "static_alloc": ("hoist-allocation", make_allocation_loop("%scratch = memref.alloc()", buffer_type="memref<4xi32>")),
    "dynamic_alloca": ("hoist-allocation", make_allocation_loop("%scratch = memref.alloca(%n)", sizes=(-(2**40), 0, 3))),
    "computed_size": (
        "hoist-allocation",
        make_allocation_loop("%size = arith.muli %n, %c2 : index\n%scratch = memref.alloc(%size)", "memref.dealloc %scratch : memref<?xi32>"),
    ),
}

ORDER_REASON = "%value depends on the order of the iterations"
REUSE_REASON = "may be used again at a later %i and an earlier %j"
REJECTED = {
    "strict_fma": ("interchange-loops", make_float_reduction("math.fma %f, %f, %value"), ORDER_REASON),
    "fma_factor": ("interchange-loops", make_float_reduction("math.fma %value, %f, %f fastmath<fast>"), ORDER_REASON),
    "overlapping_strides": ("interchange-loops", make_layout_update([1, 2]), "the layout of %view"),
    "atomic_assignment": ("interchange-loops", make_histogram("assign"), REUSE_REASON),
    "atomic_result": ("interchange-loops", make_histogram("addi", f"affine.store %old, %m[%i, %j] : {MATRIX}"), REUSE_REASON),
    "transposing_helper": ("interchange-loops", make_helper_update("set_transposed", "%i, %j"), REUSE_REASON),
    "buffer_returned_twice": ("interchange-loops", make_allocator_user("%first, %first"), "%a and %b may be the same buffer"),
    "global_returned": ("interchange-loops", make_allocator_user("%global, %global"), "%a and %b may be the same buffer"),
    "tensor_transposed_in_place": (
        "interchange-loops",
        make_tensor_update(
            "%old = tensor.extract %value[%j, %i] : tensor<6x6xi32>\n%next = tensor.insert %old into %value[%i, %j] : tensor<6x6xi32>"
        ),
        ORDER_REASON,
    ),
    "tensor_restarted": ("interchange-loops", make_tensor_update("%next = tensor.insert %x into %init[%i, %j] : tensor<6x6xi32>"), ORDER_REASON),
    "overflow_check": (
        "interchange-loops",
        make_program(
            make_nest(
                f"""%k = arith.addi %i, %j : index
%sum = arith.addi %n, %k : index
%overflows = arith.cmpi slt, %sum, %n : index
scf.if %overflows {{
%x = arith.index_cast %j : index to i32
affine.store %x, %m[0, 0] : {MATRIX}
}}"""
            )
        ),
        REUSE_REASON,
    ),
    "distinct_within_one_iteration": (
        "interchange-loops",
        make_program(
            f"%other = memref.alloc() : {MATRIX}\n"
            + make_nest(
                f"""%first = arith.cmpi eq, %i, %c0 : index
%p = arith.select %first, %m, %other : {MATRIX}
%q = arith.select %first, %other, %m : {MATRIX}
%a, %b = memref.distinct_objects %p, %q : {MATRIX}, {MATRIX}
%x = affine.load %a[0, 0] : {MATRIX}
%old = affine.load %b[0, 0] : {MATRIX}
%new = arith.addi %old, %x : i32
affine.store %new, %b[0, 0] : {MATRIX}"""
            )
        ),
        "may be the same buffer",
    ),
    "varying_size": ("hoist-allocation", make_allocation_loop("%scratch = memref.alloc(%i)"), "its size %i is not loop-invariant"),
    "stored_buffer": (
        "hoist-allocation",
        make_allocation_loop("%scratch = memref.alloc(%n)", "%address = memref.extract_aligned_pointer_as_index %scratch : memref<?xi32> -> index"),
        "it may outlive the iteration through memref.extract_aligned_pointer_as_index",
    ),
    "conditional_dealloc": (
        "hoist-allocation",
        make_allocation_loop("%scratch = memref.alloc(%n)", "%c = arith.cmpi eq, %i, %c1 : index\nscf.if %c {\nmemref.dealloc %scratch : memref<?xi32>\n}"),
        "memref.dealloc frees it in another block",
    ),
    "checked_size": (
        "hoist-allocation",
        make_allocation_loop('%valid = arith.cmpi slt, %n, %c6 : index\ncf.assert %valid, "too large"\n%scratch = memref.alloca(%n)'),
        "an earlier op may stop the program",
    ),
    "yielded_buffer": (
        "hoist-allocation",
        make_program(
            f"""%last = scf.for %i = %c0 to %n step %c1 iter_args(%previous = %m) -> {MATRIX} {{ // here
%new = memref.alloc() : {MATRIX}
scf.yield %new : {MATRIX}
}}"""
        ),
        "it may outlive the iteration through scf.yield",
    ),
    "parallel_loop": (
        "hoist-allocation",
        make_program("scf.parallel (%i) = (%c0) to (%n) step (%c1) { // here\n%scratch = memref.alloca() : memref<i32>\n}"),
        "the iterations of a parallel loop would share it",
    ),
}


def apply_action(action, text):
    line = text[: text.index("// here")].count("\n") + 1
    factor = ["--factor", "2"] if action == "tile-loops" else []
    return run_mlird("fix", "-", "--action", action, "--at", f"{line}:1", *factor, stdin=text)


def bufferize_program(text):
    if "tensor<" not in text:
        return text
    command = [get_llvm_tool("mlir-opt"), "--lower-affine", "--one-shot-bufferize"]
    return run_process(command, input=text, capture_output=True, text=True, check=True).stdout


@pytest.fixture(scope="module")
def results():
    return {name: apply_action(action, text) for name, (action, text) in APPLIED.items()}


def test_legal_actions_change_program(results):
    assert {name: result.stderr for name, result in results.items() if result.returncode != 0} == {}
    assert [name for name, result in results.items() if result.stdout == APPLIED[name][1]] == []


def test_legal_actions_preserve_result(results):
    expected = run_programs_batched([bufferize_program(text) for _, text in APPLIED.values()], 60)
    actual = run_programs_batched([bufferize_program(result.stdout) for result in results.values()], 60)
    assert dict(zip(APPLIED, actual)) == dict(zip(APPLIED, expected))


def test_reordering_drops_reduction_overflow_flags(results):
    assert [name for name, result in results.items() if "overflow<" in result.stdout] == []


def test_reordering_preserves_elementwise_overflow_flags():
    result = apply_action("interchange-loops", make_program(make_nest(MEMORY_SUM.replace("0, 0", "%i, %j"))))
    assert result.returncode == 0 and "overflow<nsw, nuw>" in result.stdout


@pytest.mark.parametrize("action", ["interchange-loops", "tile-loops", "collapse-loops"])
def test_poison_bound_is_guarded(action):
    text = make_dependent_header("%j = %c0 to %end step %c1", "%end = arith.subi %n, %c1 overflow<nuw> : index")
    assert "scf.if %i_runs" in apply_action(action, text).stdout


@pytest.mark.parametrize("name", REJECTED)
def test_illegal_action_is_rejected_with_reason(name):
    action, text, reason = REJECTED[name]
    result = apply_action(action, text)
    assert result.returncode == 1 and reason in result.stderr


def test_matmul_example_is_interchangeable():
    result = run_mlird("fix", ROOT / "docs" / "examples" / "matmul.mlir", "--action", "interchange-loops", "--at", "4")
    assert result.stdout.index("affine.for %j") < result.stdout.index("affine.for %i")
