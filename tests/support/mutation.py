"""Generates seeded random edits that resemble typing errors."""

import re
from random import Random

TOKEN = re.compile(r'[%^@#!]?[\w.$]+|"[^"\n]*"|[^\s\w]')
MAX_LEAF_SIZE = 16 << 10


def generate_mutation(text: str, random: Random) -> tuple[int, int, str]:
    """Returns a random edit of `text` as (begin, end, replacement). Skips comments."""
    lines, start = [], 0
    for line in text.splitlines(keepends=True):
        if line.strip() and not line.lstrip().startswith("//"):
            lines.append((start, line))
        start += len(line)
    start, line = random.choice(lines or [(0, text)])
    tokens = [(start + m.start(), start + m.end(), m.group()) for m in TOKEN.finditer(line.split("//")[0])]
    begin, end, token = random.choice(tokens or [(start, start, "x")])
    nearby_start, nearby_line = random.choice([entry for entry in lines if entry[0] <= start][-6:] or [(0, text)])
    similar_tokens = [t for t in TOKEN.findall(nearby_line) if t[0] == token[0] or t[0].isalpha() and token[0].isalpha()]
    return random.choice(
        [
            (start, start + len(line), ""),
            (start, start, nearby_line),
            (nearby_start, nearby_start, line),
            (begin, end, ""),
            (begin, end, random.choice(similar_tokens or ["i7"])),
            (begin, end, random.choice(similar_tokens or ["%new"])),
            (end, end, random.choice("x1")),
            (begin, start + len(line.rstrip()), ""),
            (end, end, random.choice(["{", "}", "(", ")", '"', ",", "\n", " // "])),
        ]
    )


def pad_regions(text: str, random: Random | None = None) -> str:
    """Pads regions past `MAX_LEAF_SIZE` with a comment, so that each op is parsed separately. Preserves line numbers."""
    padding = " //" + "." * MAX_LEAF_SIZE
    return re.sub(
        r"^(?!\s*//).*\{$", lambda m: m.group() + (padding if not random or random.random() < 0.5 else ""), text, flags=re.M
    )
