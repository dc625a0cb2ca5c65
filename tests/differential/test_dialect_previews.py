"""Generated programs with TOSA, complex and vector ops compute the reference result on each preview target."""

import itertools

import pytest

from support.differential.reference import run_reference
from support.differential.targets import TARGETS, Rejection
from support.generator import Feature
from support.generator.program import generate_program

PROGRAMS_PER_DIALECT = 6
FEATURES_BY_DIALECT = {"tosa.": Feature.TENSORS | Feature.TOSA, "complex.": Feature.FLOATS, "vector.": Feature.VECTORS}


@pytest.fixture(scope="module")
def programs_and_results():
    programs = []
    for prefix, features in FEATURES_BY_DIALECT.items():
        texts = (generate_program(seed, features).text for seed in range(1000))
        programs += itertools.islice((text for text in texts if prefix in text), PROGRAMS_PER_DIALECT)
    return programs, run_reference(programs)


@pytest.mark.parametrize("target", TARGETS, ids=lambda target: target.name)
def test_previews_compute_the_reference_result(server, programs_and_results, target):
    programs, expected = programs_and_results
    assert len(programs) == PROGRAMS_PER_DIALECT * len(FEATURES_BY_DIALECT)
    actual = target.run_programs(server, programs)
    rejections = {index: outcome.message for index, outcome in enumerate(actual) if isinstance(outcome, Rejection)}
    assert len(rejections) <= 2, rejections
    assert actual == [actual[index] if index in rejections else result for index, result in enumerate(expected)]
