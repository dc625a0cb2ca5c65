"""The generator emits valid programs, and every op that the analyses model."""

import pytest

from support.actions import collect_op_names, get_modeled_op_names
from support.generator import generate_program

SEEDS = range(5000)


@pytest.fixture(scope="module")
def op_names_by_seed():
    return dict(zip(SEEDS, collect_op_names([generate_program(seed).text for seed in SEEDS])))


def test_programs_verify(op_names_by_seed):
    assert [seed for seed, names in op_names_by_seed.items() if not names] == []


def test_every_modeled_op_is_generated(op_names_by_seed):
    modeled_names = get_modeled_op_names()
    assert "arith.addi" in modeled_names
    assert sorted(modeled_names.difference(*op_names_by_seed.values())) == []
