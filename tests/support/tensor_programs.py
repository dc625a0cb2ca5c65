"""Generates tensor programs together with the result that value semantics define for them."""

import random
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

TENSOR = "tensor<4xi32>"
Environment = dict[str, Any]
Statement = Callable[[Environment], None]

HELPERS = f"""
func.func private @duplicate(%t: {TENSOR}, %x: i32, %i: index) -> ({TENSOR}, {TENSOR}, {TENSOR}) {{
  %u = tensor.insert %x into %t[%i] : {TENSOR}
  return %u, %u, %t : {TENSOR}, {TENSOR}, {TENSOR}
}}
"""


def replace_elements(tensor: list[int], offset: int, elements: list[int]) -> list[int]:
    return tensor[:offset] + elements + tensor[offset + len(elements) :]


@dataclass
class Block:
    """The text of a block, a Python statement for each op, and the tensors in scope."""

    tensors: list[str]
    lines: list[str] = field(default_factory=list)
    statements: list[Statement] = field(default_factory=list)

    def append_op(self, results: list[str], text: str, evaluate: Callable[[Environment], list[Any]]) -> None:
        self.lines.append(f"{', '.join(results)} = {text}")
        self.statements.append(lambda values: values.update(zip(results, evaluate(values), strict=True)))

    def execute(self, values: Environment, yielded: list[str]) -> list[Any]:
        for statement in self.statements:
            statement(values)
        return [values[name] for name in yielded]

    def get_text(self, terminator: str) -> str:
        return "\n".join([*self.lines, terminator])


class TensorProgramGenerator:
    def __init__(self, seed: int, has_dynamic_shapes: bool) -> None:
        self.random = random.Random(seed)
        self.name_count = 0
        self.has_dynamic_shapes = has_dynamic_shapes

    def create_names(self, count: int) -> list[str]:
        self.name_count += count
        return [f"%v{self.name_count - index}" for index in range(count)]

    def choose_tensor(self, block: Block) -> str:
        return self.random.choice(block.tensors[-2:] if self.random.random() < 0.7 else block.tensors)

    def create_body(self, tensors: list[str], depth: int, result_count: int) -> tuple[Block, list[str]]:
        body = Block(list(tensors))
        for _ in range(self.random.randrange(4) if depth else 10):
            self.add_op(body, depth)
        return body, [self.choose_tensor(body) for _ in range(result_count)]

    def add_op(self, block: Block, depth: int) -> None:
        builders: list[Callable[[Block, int], list[str]]]
        builders = [self.add_insert, self.add_sum, self.add_slice_update, self.add_call, self.add_select]
        if depth < 2:
            builders += [self.add_branch, self.add_loop, self.add_loop]
        block.tensors += self.random.choice(builders)(block, depth)

    def add_insert(self, block: Block, _depth: int) -> list[str]:
        source, results = self.choose_tensor(block), self.create_names(1)
        index, element = self.random.randrange(4), self.random.randrange(10)
        text = f"tensor.insert %k{element} into {source}[%c{index}] : {TENSOR}"
        block.append_op(results, text, lambda values: [replace_elements(values[source], index, [element])])
        return results

    def add_sum(self, block: Block, _depth: int, size: int = 4, operands: list[str] | None = None) -> list[str]:
        left, right, output = operands or [self.choose_tensor(block) for _ in range(3)]
        results, tensor = self.create_names(1), f"tensor<{size}xi32>"
        text = f"linalg.add ins({left}, {right} : {tensor}, {tensor}) outs({output} : {tensor}) -> {tensor}"
        block.append_op(results, text, lambda values: [[a + b for a, b in zip(values[left], values[right])]])
        return results

    def add_slice(self, block: Block, source: str, offset: int) -> str:
        results = self.create_names(1)
        text = f"tensor.extract_slice {source}[{offset}] [2] [1] : {TENSOR} to tensor<2xi32>"
        block.append_op(results, text, lambda values: [values[source][offset : offset + 2]])
        return results[0]

    def add_slice_update(self, block: Block, depth: int) -> list[str]:
        target, offset = self.choose_tensor(block), self.random.randrange(3)
        tile = self.add_slice(block, target, offset)
        other = self.add_slice(block, self.choose_tensor(block), self.random.randrange(3))
        if self.random.random() < 0.8:
            (tile,) = self.add_sum(block, depth, 2, [tile, other, tile])
        if self.random.random() < 0.3:
            self.add_op(block, depth + 1)
        for _ in range(self.random.choice([1, 1, 2])):
            block.tensors.append(self.add_insert_slice(block, tile, target, offset))
            target, offset = self.choose_tensor(block), self.random.randrange(3)
        return []

    def add_insert_slice(self, block: Block, tile: str, target: str, offset: int) -> str:
        results = self.create_names(1)
        text = f"tensor.insert_slice {tile} into {target}[{offset}] [2] [1] : tensor<2xi32> into {TENSOR}"
        block.append_op(results, text, lambda values: [replace_elements(values[target], offset, values[tile])])
        return results[0]

    def add_call(self, block: Block, _depth: int) -> list[str]:
        source, results = self.choose_tensor(block), self.create_names(3)
        types = f"({TENSOR}, i32, index) -> ({TENSOR}, {TENSOR}, {TENSOR})"
        block.append_op(
            results,
            f"func.call @duplicate({source}, %k7, %c1) : {types}",
            lambda values: [replace_elements(values[source], 1, [7])] * 2 + [values[source]],
        )
        return results

    def add_select(self, block: Block, _depth: int) -> list[str]:
        first, second, results = self.choose_tensor(block), self.choose_tensor(block), self.create_names(1)
        text = f"arith.select {self.add_condition(block, results[0])}, {first}, {second} : {TENSOR}"
        block.append_op(results, text, lambda values: [values[first if values[f"{results[0]}_odd"] else second]])
        return results

    def add_condition(self, block: Block, prefix: str) -> str:
        source = self.choose_tensor(block)
        block.lines.append(f"{prefix}_element = tensor.extract {source}[%c0] : {TENSOR}")
        text = f"arith.trunci {prefix}_element : i32 to i1"
        block.append_op([f"{prefix}_odd"], text, lambda values: [values[source][0] % 2])
        return f"{prefix}_odd"

    def add_branch(self, block: Block, depth: int) -> list[str]:
        results = self.create_names(self.random.randint(1, 2))
        condition, types = self.add_condition(block, results[0]), ", ".join([TENSOR] * len(results))
        arms = [self.create_body(block.tensors, depth + 1, len(results)) for _ in range(2)]
        even, odd = (body.get_text(f"scf.yield {', '.join(yielded)} : {types}") for body, yielded in arms)
        if self.random.random() < 0.5:
            text = f"scf.if {condition} -> ({types}) {{\n{odd}\n}} else {{\n{even}\n}}"
        else:
            block.lines.append(f"{condition}_index = arith.index_castui {condition} : i1 to index")
            text = f"scf.index_switch {condition}_index -> {types}\ncase 1 {{\n{odd}\n}}\ndefault {{\n{even}\n}}"

        def evaluate(values: Environment) -> list[Any]:
            body, yielded = arms[values[condition]]
            return body.execute(values, yielded)

        block.append_op(results, text, evaluate)
        return results

    def add_loop(self, block: Block, depth: int) -> list[str]:
        count, trip_count = self.random.randint(1, 2), self.random.randrange(4)
        results, arguments, (counter,) = self.create_names(count), self.create_names(count), self.create_names(1)
        inits, types = [self.choose_tensor(block) for _ in range(count)], ", ".join([TENSOR] * count)
        body, yielded = self.create_body(block.tensors + arguments, depth + 1, count)
        bindings = ", ".join(f"{argument} = {init}" for argument, init in zip(arguments, inits))
        if self.random.random() < 0.6:
            text = f"scf.for {counter} = %c0 to %c{trip_count} step %c1 iter_args({bindings}) -> ({types}) {{\n"
            text += body.get_text(f"scf.yield {', '.join(yielded)} : {types}") + "\n}"
            all_results = results
        else:
            body.lines.append(f"{counter}_next = arith.addi {counter}, %c1 : index")
            text = f"""scf.while ({bindings}, {counter} = %c0) : ({types}, index) -> ({types}, index) {{
                {counter}_continue = arith.cmpi slt, {counter}, %c{trip_count} : index
                scf.condition({counter}_continue) {", ".join(arguments)}, {counter} : {types}, index
                }} do {{
                ^body({", ".join(f"{argument}: {TENSOR}" for argument in arguments)}, {counter}: index):
                {body.get_text(f"scf.yield {', '.join(yielded)}, {counter}_next : {types}, index")}
                }}"""
            all_results = [*results, f"{counter}_end"]

        def evaluate(values: Environment) -> list[Any]:
            carried = [values[init] for init in inits]
            for _ in range(trip_count):
                values.update(zip(arguments, carried))
                carried = body.execute(values, yielded)
            return [*carried, trip_count][: len(all_results)]

        block.append_op(all_results, text, evaluate)
        return results

    def generate_program(self) -> tuple[str, int]:
        """Returns a program, and the value that its `@main` returns."""
        body, observed = self.create_body(["%constant", "%filled"], 0, 3)
        tensors = body.execute({"%constant": [1, 2, 3, 4], "%filled": [5] * 4}, observed)
        lines = [f"%c{n} = arith.constant {n} : index" for n in range(5)]
        lines += [f"%k{n} = arith.constant {n} : i32" for n in range(10)]
        if self.has_dynamic_shapes:
            lines.append("%static = arith.constant dense<[1, 2, 3, 4]> : tensor<4 x i32>")
            lines.append(f"%constant = tensor.cast %static : tensor<4 x i32> to {TENSOR}")
        else:
            lines.append(f"%constant = arith.constant dense<[1, 2, 3, 4]> : {TENSOR}")
        lines.append(f"%empty = tensor.empty({'%c4' if self.has_dynamic_shapes else ''}) : {TENSOR}")
        lines += [f"%filled = linalg.fill ins(%k5 : i32) outs(%empty : {TENSOR}) -> {TENSOR}", *body.lines]
        checksum, checksum_name = 0, "%k0"
        for name, elements in zip(observed, tensors):
            for index, element in enumerate(elements):
                loaded, scaled, total = self.create_names(3)
                lines.append(f"{loaded} = tensor.extract {name}[%c{index}] : {TENSOR}")
                lines.append(f"{scaled} = arith.muli {checksum_name}, %k7 : i32")
                lines.append(f"{total} = arith.addi {scaled}, {loaded} : i32")
                checksum, checksum_name = checksum * 7 + element, total
        text = "\n".join([HELPERS, "func.func @main() -> i32 {", *lines, f"return {checksum_name} : i32", "}"])
        if self.has_dynamic_shapes:
            text = text.replace(TENSOR, "tensor<?xi32>")
        return text, (checksum + 2**31) % 2**32 - 2**31
