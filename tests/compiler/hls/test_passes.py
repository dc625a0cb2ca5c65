"""Tests that the `--emithls-*` passes preserve semantics, and that helper ops expand correctly."""

import itertools
import random
import subprocess

import pytest

from support.paths import CORPUS, MLIRD_OPT, get_llvm_tool
from support.processes import run_process
from support.shaders import Buffer
from support.simulation import Call, emit_hls_cpp, simulate_calls


def run_passes(text, *passes):
    command = [MLIRD_OPT, *(f"--{name}" for name in passes)]
    return run_process(command, input=text, stdout=subprocess.PIPE, text=True, check=True).stdout


def generate_function(seed):
    """Returns a random function of updates, casts and comparisons on an induction variable and three variables."""
    rng = random.Random(seed)
    variables = ["%v0", "%v1", "%v2"]
    constants = {f"%c{number}": value for number, value in enumerate([-128, -1, 1, 5, 100, 127])}
    declarations = [f"{name} = emithls.variable as i8 = {rng.randint(-9, 9)}" for name in variables]
    declarations += [f"{name} = emithls.variable as const i8 = {value}" for name, value in constants.items()]
    declarations += [f"%k{number} = emithls.variable as const index = {number - 3}" for number in range(7)]
    body, values = ["%x = emithls.array.read %data[%i] : !emithls.array<6xi8> -> i8"], ["%x"]

    def add_op(expression):
        body.append(f"%t{len(body)} = emithls.{expression}")
        return f"%t{len(body) - 1}"

    def choose_operand():
        return rng.choice(rng.choice([variables, values[-3:], list(constants)]))

    for _ in range(40):
        op, target = rng.choice(["add", "sub", "mul"]), rng.choice(variables)
        match rng.randrange(6):
            case 0 | 1:
                a, b = rng.sample([target, choose_operand()], 2)
                lazy_expression = f"expr : i8 {{ %in = emithls.arith.{op} {a}, {b} : i8 emithls.yield %in : i8 }}"
                values.append(add_op(rng.choice([f"arith.{op} {a}, {b} : i8"] * 2 + [lazy_expression])))
                if rng.random() < 0.7:
                    body.append(f"emithls.update {target} with {values[-1]} : i8 <- i8")
            case 2:
                body.append(f"emithls.update {target} with {rng.choice(values[-3:])} : i8 <- i8")
            case 3:
                value, types = choose_operand(), ["i8", *rng.sample(["i4", "ui4", "ui8", "i16", "ui16"], 2), "i32"]
                for source, target_type in itertools.pairwise(types):
                    value = add_op(f"arith.cast {value} : {source} to {target_type}")
                    if rng.random() < 0.2:
                        body.append(f"emithls.arith.fused add, {target}, %x : i8")
                body += ["emithls.arith.fused mul, %hash, %odd : i32", f"emithls.arith.fused add, %hash, {value} : i32"]
            case _:
                type, value = rng.choice([("i8", choose_operand()), ("index", "%i")])
                choose_constant = lambda: rng.choice(list(constants) if type == "i8" else [f"%k{k}" for k in range(7)])
                for op_name in rng.choices(["add", "sub", "mul"], k=2):
                    value = add_op("arith.{} {}, {} : {}".format(op_name, *rng.sample([value, choose_constant()], 2), type))
                predicate = rng.choice("eq ne lt le gt ge".split())
                condition = add_op("arith.cmp {}, {}, {} : {}".format(predicate, *rng.sample([value, choose_constant()], 2), type))
                body.append(f"emithls.if {condition} {{ emithls.arith.fused mul, %hash, %odd : i32 }}")
    declarations += ["%hash = emithls.variable as i32 = 1", "%odd = emithls.variable as const i32 = 31"]
    signature = f"emithls.func @f{seed}(%data: !emithls.array<6xi8>) -> (i8, i8, i8, i32) {{"
    terminator = "emithls.return %v0, %v1, %v2, %hash : i8, i8, i8, i32"
    return "\n".join([signature, *declarations, "emithls.for %i = 0 to 6 step 1 {", *body, "}", terminator, "}"])


def test_passes_preserve_results_of_random_functions():
    buffers = [Buffer("memref<6xi8>", [127, -128, 0, 3, -7, 64]), *map(Buffer, ["i8", "i8", "i8", "i32"])]
    calls, rewritten = [], ""
    for seed in range(12):
        text = generate_function(seed)
        transformed = run_passes(text, "emithls-fold-expression", "emithls-merge-cast-chain", "emithls-fuse-operator")
        rewritten += transformed
        assert transformed.count("arith.") < text.count("arith.")
        calls += [Call(emit_hls_cpp(version), f"f{seed}", buffers) for version in (text, transformed)]
    results = simulate_calls(calls)
    assert results[0::2] == results[1::2]
    assert "fused sub" in rewritten


def make_window_function(rank):
    """Returns a function that outputs each pixel's window of a two-channel image, flattened if `rank` is 1."""
    line_buffer_shape, keep_clause, window_indices = ("2x2x4", "keep %column", "%row, %column") if rank == 2 else ("2x2", "", "%position")
    window, inner_indices = ("2x3x3", "%y, %x") if rank == 2 else ("2x3", "%x")
    return f"""emithls.func @windows(%image: !emithls.array<5x4x2xi8>, %out: !emithls.array<5x4x2x3x3xi8>) {{
      %four = emithls.variable as const index = 4
      emithls.for %row = 0 to 5 step 1 {{ emithls.for %column = 0 to 4 step 1 {{
        %start = emithls.arith.mul %row, %four : index
        %position = emithls.arith.add %start, %column : index
        %token = emithls.variable as !emithls.array<2xi8>
        emithls.for %c = 0 to 2 step 1 {{
          emithls.update %token[%c] with %image[%row, %column, %c] : !emithls.array<2xi8> <- !emithls.array<5x4x2xi8>
        }}
        %lines = emithls.helper.linebuf %token num_chan [2] num_line 2 {keep_clause} : !emithls.array<2xi8> -> !emithls.array<{line_buffer_shape}xi8>
        %window = emithls.helper.window %lines from [{window_indices}] : !emithls.array<{line_buffer_shape}xi8> -> !emithls.array<{window}xi8>
        emithls.for %c = 0 to 2 step 1 {{ emithls.for %y = 0 to 3 step 1 {{ emithls.for %x = 0 to 3 step 1 {{
          emithls.update %out[%row, %column, %c, %y, %x] with %window[%c, {inner_indices}] : !emithls.array<5x4x2x3x3xi8> <- !emithls.array<{window}xi8>
        }} }} }}
      }} }}
    }}"""


def test_window_helper_holds_most_recent_tokens():
    image = list(range(1, 41))
    buffers = [Buffer("memref<5x4x2xi8>", image), Buffer("memref<5x4x2x3x3xi8>")]
    texts = [run_passes(make_window_function(rank), "emithls-resolve-helpers") for rank in (1, 2)]
    window_1d, window_2d = (result[1] for result in simulate_calls([Call(emit_hls_cpp(text), "windows", buffers) for text in texts]))
    for index, (row, column, channel, y, x) in enumerate(itertools.product(*map(range, (5, 4, 2, 3, 3)))):
        source_position = row * 4 + column - 2 + x
        assert window_1d[index] == (image[source_position * 2 + channel] if source_position >= 0 else 0)
        if row >= 2 and column >= 2:
            assert window_2d[index] == image[((row - 2 + y) * 4 + column - 2 + x) * 2 + channel]
        elif row == 0:
            assert window_2d[index] == (image[column * 2 + channel] if (y, x) == (2, 2) else 0)


@pytest.mark.skipif(not CORPUS, reason="needs MLIRD_CORPUS")
@pytest.mark.parametrize("name", "fold-expression merge-cast-chain loop-fusion resolve-helpers insert-includes".split())
def test_passes_satisfy_laksa_filecheck_tests(name):
    """Excludes LAKSA's fuse-operator test, whose expected output is a miscompilation."""
    path = CORPUS / "laksa" / f"{name}.mlir"
    text = path.read_text()
    output = run_passes(text, f"emithls-{name}", *["canonicalize"] * ("--canonicalize" in text))
    run_process([get_llvm_tool("FileCheck"), path], input=output, text=True, check=True)
