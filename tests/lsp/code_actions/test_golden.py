"""Golden tests. Each file contains the arguments of `mlird fix`, the input and the expected output."""

from pathlib import Path

import pytest

from support.cli import run_mlird

GOLDEN_FILES = sorted((Path(__file__).parent / "golden").glob("*.txt"))
SEPARATOR = "======== becomes\n"

# Variants of line endings, indentation and BOM. The output must use the variant of the input.
STYLES = {
    "plain": lambda text: text,
    "windows": lambda text: "\ufeff" + text.replace("\n", "\r\n").removesuffix("\r\n"),
    "tabs and bare CR": lambda text: "\r".join(
        "\t" * ((len(line) - len(line.lstrip(" "))) // 2) + line.lstrip(" ") for line in text.split("\n")
    ),
}


@pytest.mark.parametrize("style", STYLES)
@pytest.mark.parametrize("path", GOLDEN_FILES, ids=lambda path: path.stem)
def test_fix_output_matches_golden_file(path, style):
    arguments, _, texts = path.read_text().partition("\n")
    source, expected = map(STYLES[style], texts.split(SEPARATOR))
    result = run_mlird("fix", "-", *arguments.split(), stdin=source)
    assert result.returncode == 0, result.stderr
    assert result.stdout == expected
