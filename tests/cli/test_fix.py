"""Tests the options, exit statuses and failure reasons of `mlird fix`."""

import re

import pytest

from support.cli import run_mlird

BRANCH = """\
func.func @f(%c: i1, %a: i32, %b: i32) -> i32 {
  %r = scf.if %c -> i32 {
    %x = arith.addi %a, %b : i32
    scf.yield %x : i32
  } else {
    scf.yield %a : i32
  }
  return %r : i32
}
"""
TRAPPING = BRANCH.replace("addi", "remsi")


def test_list_prints_location_action_and_reason():
    list_result = run_mlird("fix", "-", "--list", stdin=TRAPPING)
    assert list_result.returncode == 0
    assert "<stdin>:2:3: extract-function: Extract into a function\n" in list_result.stdout
    assert "<stdin>:2:3: hoist-if: refused: %x (arith.remsi) may trap" in list_result.stdout


def test_list_filters_by_position_and_action():
    assert run_mlird("fix", "-", "--list", "--at", "3:9", stdin=BRANCH).stdout == ""
    list_result = run_mlird("fix", "-", "--list", "--action", "hoist-if", stdin=BRANCH)
    assert list_result.stdout == "<stdin>:2:3: hoist-if: Hoist out of the branches\n"


def test_list_continues_after_error():
    list_result = run_mlird("fix", "-", "--list", stdin=BRANCH + "func.func @g() { arith.addi }\n")
    assert list_result.returncode == 1
    assert "hoist-if" in list_result.stdout and "has errors" in list_result.stderr


def test_write_replaces_file_and_preserves_mode(tmp_path):
    path = tmp_path / "a b.mlir"
    path.write_text(BRANCH)
    path.chmod(0o640)
    result = run_mlird("fix", path, "--action", "hoist-if", "--write")
    assert (result.returncode, result.stdout) == (0, "")
    assert path.read_text().splitlines()[1] == "  %x = arith.addi %a, %b : i32"
    assert path.stat().st_mode & 0o777 == 0o640
    assert list(tmp_path.iterdir()) == [path]


def test_rejected_action_leaves_file_unchanged(tmp_path):
    path = tmp_path / "a.mlir"
    path.write_text(TRAPPING)
    result = run_mlird("fix", path, "--action", "hoist-if", "--at", "2:3", "--write")
    assert (result.returncode, result.stdout, path.read_text()) == (1, "", TRAPPING)
    assert result.stderr.startswith(f"{path}:2:3: error: hoist-if refused: ")


def test_inapplicable_action_exits_successfully():
    result = run_mlird("fix", "-", "--action", "inline-call", stdin=BRANCH)
    assert (result.returncode, result.stdout) == (0, BRANCH)


@pytest.mark.parametrize("position", ["2", "2:1", "2:8", "2:200", "5:5", "7:3"])
def test_position_on_header_or_brace_selects_op(position):
    assert run_mlird("fix", "-", "--action", "hoist-if", "--at", position, stdin=BRANCH).returncode == 0


@pytest.mark.parametrize(
    "arguments, status, message",
    [
        ("--action hoist", 2, "unknown action 'hoist'; expected one of: "),
        ("--action hoist-if --factor 2", 2, "does not accept a factor"),
        ("--action hoist-if --at 99:1", 2, "is not a valid LINE:COL"),
        ("--action hoist-if --at 0:1", 2, "is not a valid LINE:COL"),
        ("--action hoist-if --at 4:1-2:1", 2, "is not a valid LINE:COL"),
        ("--action hoist-if --write", 2, "--write requires a text file"),
        ("--at 2:3", 2, "require --action"),
        ("--action hoist-if --at 3:5", 1, "not applicable to arith.addi"),
        ("--action hoist-if --at 10:1", 1, "there is no op"),
    ],
)
def test_invalid_arguments_report_error_and_exit_status(arguments, status, message):
    result = run_mlird("fix", "-", *arguments.split(), stdin=BRANCH)
    assert (result.returncode, result.stdout) == (status, "")
    assert message in result.stderr


REJECTED_CASES = {
    "a store": (
        "hoist-if --at 2",
        "memref.store writes %m only under the condition",
        """func.func @f(%c: i1, %m: memref<i1>) {
             scf.if %c { memref.store %c, %m[] : memref<i1> }
             return
           }""",
    ),
    "a load past a store": (
        "sink --at 4",
        "%a and %b may be the same buffer",
        """func.func @f(%c: i1, %a: memref<i1>, %b: memref<i1>) {
             %v = memref.load %a[] : memref<i1>
             memref.store %c, %b[] : memref<i1>
             scf.if %c { memref.store %v, %a[] : memref<i1> }
             return
           }""",
    ),
    "an affine symbol": (
        "sink --at 3",
        "%n would no longer be an affine symbol",
        """func.func @f(%c: i1, %k: i32, %a: memref<?xi1>) {
             %n = arith.index_cast %k : i32 to index
             scf.if %c { affine.store %c, %a[symbol(%n)] : memref<?xi1> }
             return
           }""",
    ),
    "stack memory that escapes": (
        "extract-function --at 2-3",
        "%m is on the stack",
        """func.func @f(%c: i1) {
             %m = memref.alloca() : memref<2xi1>
             %v = memref.cast %m : memref<2xi1> to memref<?xi1>
             affine.store %c, %v[0] : memref<?xi1>
             return
           }""",
    ),
    "an affine index that leaves": (
        "extract-function --at 3-3",
        "%j would no longer be an affine index",
        """func.func @f(%c: i1, %m: memref<?xi1>) {
             affine.for %i = 0 to 4 {
               %j = affine.apply affine_map<(d0) -> (d0 + 1)>(%i)
               affine.store %c, %m[%j] : memref<?xi1>
             }
             return
           }""",
    ),
    "recursion": (
        "inline-call --at 2",
        "@f is recursive",
        """func.func @f() {
             call @f() : () -> ()
             return
           }""",
    ),
    "a bound that stops being a symbol": (
        "inline-call --at 3",
        "%n of @fill would no longer be an affine index",
        """func.func @f(%k: index) {
             scf.for %i = %k to %k step %k {
               func.call @fill(%i) : (index) -> ()
             }
             return
           }
           func.func @fill(%n: index) {
             affine.for %j = 0 to %n {}
             return
           }""",
    ),
    "a stack that would grow": (
        "inline-call --at 3",
        "%m of @g would grow the stack",
        """func.func @f(%k: index) {
             scf.for %i = %k to %k step %k {
               func.call @g(%i) : (index) -> ()
             }
             return
           }
           func.func @g(%n: index) {
             %m = memref.alloca(%n) : memref<?xi8>
             return
           }""",
    ),
    "a variable that is assigned": (
        "extract-function --at 3",
        "%sum may be assigned here",
        """emithls.func @f(%x: i32) {
             %sum = emithls.variable as i32 = 0
             emithls.for %i = 0 to 4 step 1 { emithls.arith.fused add, %sum, %x : i32 }
           }""",
    ),
    "a pragma without its loop": (
        "extract-function --at 3-3",
        "emithls.pragma.unroll may depend on the ops around it",
        """emithls.func @f() {
             emithls.for %i = 0 to 4 step 1 {
               emithls.pragma.unroll
             }
           }""",
    ),
    "a task of a dataflow region": (
        "inline-call --at 3",
        "a task of a dataflow region",
        """emithls.func @task() {}
           emithls.func @f() { emithls.pragma.dataflow {
             emithls.call @task() : () -> ()
           } }""",
    ),
    "a broken callee": (
        "inline-call --at 2",
        "@g has no body here, or has errors",
        """func.func @f() {
             call @g() : () -> ()
             return
           }
           func.func @g() {
             return %nothing : i32
           }""",
    ),
}


@pytest.mark.parametrize("name", REJECTED_CASES)
def test_apply_and_list_report_same_failure_reason(name):
    arguments, reason, text = REJECTED_CASES[name]
    apply_result = run_mlird("fix", "-", "--action", *arguments.split(), stdin=text)
    assert apply_result.returncode == 1 and reason in apply_result.stderr
    assert reason in run_mlird("fix", "-", "--list", "--action", *arguments.split(), stdin=text).stdout


CALLERS = """\
func.func private @f(%c: i1, %a: memref<i1>, %b: memref<i1>) {
  %v = memref.load %a[] : memref<i1>
  memref.store %c, %b[] : memref<i1>
  scf.if %c { memref.store %v, %a[] : memref<i1> }
  return
}
func.func private @between(%c: i1, %a: memref<i1>, %b: memref<i1>) {
  call @f(%c, %a, %b) : (i1, memref<i1>, memref<i1>) -> ()
  return
}
func.func @top(%c: i1) {
  %x = memref.alloca() : memref<i1>
  %y = memref.alloca() : memref<i1>
  call @between(%c, %x, %y) : (i1, memref<i1>, memref<i1>) -> ()
  return
}
"""


@pytest.mark.parametrize(
    "text, is_legal",
    [
        (CALLERS, True),
        (CALLERS + "func.func @other() { arith.addi }\n", True),
        (CALLERS.replace("%x, %y)", "%x, %x)"), False),
        (CALLERS + "func.func @other() { call @between(%what) }\n", False),
    ],
    ids=["distinct", "beside a broken function", "aliased", "broken caller"],
)
def test_alias_analysis_follows_transitive_callers(text, is_legal):
    for position_arguments in [["--at", "4"], []]:
        assert (run_mlird("fix", "-", "--action", "sink", *position_arguments, stdin=text).returncode == 0) == is_legal
    assert ("sink: Sink" in run_mlird("fix", "-", "--list", "--at", "4", stdin=text).stdout) == is_legal


INAPPLICABLE_CASES = {
    "a loop that acc.loop counts": """func.func @f(%n: index) {
        acc.loop {
          scf.for %i = %n to %n step %n {}
          acc.yield
        } attributes {independent = [#acc.device_type<none>]}
        return
      }""",
    "an error elsewhere, outside any function": "%a = arith.constant 1 : i32\n%b = arith.addi\n",
    "an error that an unknown type may explain": """func.func @f(%n: !other.int) {
        "scf.for"(%n, %n, %n) ({
        ^bb0(%i: !other.int):
          "scf.yield"() : () -> ()
        }) : (!other.int, !other.int, !other.int) -> ()
        return
      }""",
}


@pytest.mark.parametrize("name", INAPPLICABLE_CASES)
def test_list_omits_inapplicable_action(name):
    list_result = run_mlird("fix", "-", "--list", "--action", "remove-dead-code", stdin=INAPPLICABLE_CASES[name])
    assert not re.search("remove-dead-code: (?!refused)", list_result.stdout) and "crashed" not in list_result.stderr


def test_slice_includes_top_level_value_used_by_callee():
    text = '''%g = arith.constant 1 : i32
"other.machine"() ({ "other.use"(%g) : (i32) -> () }) {sym_name = "m"} : () -> ()
func.func @f(%a: i32) {
  %dead = arith.addi %a, %a : i32
  "other.start"() {machine = @m} : () -> ()
  return
}
'''
    result = run_mlird("fix", "-", "--action", "remove-dead-code", "--at", "4", stdin=text)
    assert result.stdout == text.replace("  %dead = arith.addi %a, %a : i32\n", "")


def test_default_tile_size_applies_only_without_factor():
    text = "func.func @f(%m: memref<16xf32>, %x: f32) {\n  affine.for %i = 0 to 16 {\n    affine.store %x, %m[%i] : memref<16xf32>\n  }\n  return\n}\n"
    tile_arguments = ["fix", "-", "--action", "tile-loops"]
    assert run_mlird(*tile_arguments, "--list", stdin=text).stdout == "<stdin>:2:3: tile-loops: Tile the loops by 8\n"
    assert "0 to 16 step 8" in run_mlird(*tile_arguments, stdin=text).stdout
    assert "0 to 16 step 5" in run_mlird(*tile_arguments, "--factor", "5", stdin=text).stdout
    assert "refused: no loop runs more than 16 times" in run_mlird(*tile_arguments, "--factor", "16", stdin=text).stderr
