"""Parses cursor (`¦`) and range (`«»`) markers, converts positions, and applies text edits."""

import re
from typing import Any

Json = Any
LINE_ENDING_PATTERN = re.compile(r"\r\n|\r|\n")


def _count_code_units(text: str, encoding: str) -> int:
    return len(text.encode()) if encoding == "utf-8" else len(text.encode("utf-16-le")) // 2


def convert_index_to_position(text: str, index: int, encoding: str = "utf-16") -> Json:
    """Returns the LSP position of `index` in `text`."""
    lines = LINE_ENDING_PATTERN.split(text[:index])
    return {"line": len(lines) - 1, "character": _count_code_units(lines[-1], encoding)}


def convert_position_to_index(text: str, position: Json, encoding: str = "utf-16") -> int:
    """Returns the index in `text` of the LSP `position`, which must be in bounds."""
    start = 0
    line_endings = LINE_ENDING_PATTERN.finditer(text)
    for _ in range(position["line"]):
        end = next(line_endings, None)
        assert end, f"{position} is past the last line"
        start = end.end()
    end = next(line_endings, None)
    line = text[start : end.start() if end else len(text)]
    codec, width = ("utf-8", 1) if encoding == "utf-8" else ("utf-16-le", 2)
    assert position["character"] <= _count_code_units(line, encoding), f"{position} is past the end of its line"
    return start + len(line.encode(codec)[: position["character"] * width].decode(codec))


def get_range_text(text: str, span: Json, encoding: str = "utf-16") -> str:
    return text[convert_position_to_index(text, span["start"], encoding) : convert_position_to_index(text, span["end"], encoding)]


def apply_edits(text: str, edits: list[Json], encoding: str = "utf-16") -> str:
    """Returns `text` with the non-overlapping LSP `edits` applied."""
    spans = [
        (convert_position_to_index(text, e["range"]["start"], encoding), convert_position_to_index(text, e["range"]["end"], encoding), e["newText"])
        for e in edits
    ]
    segments, previous_end = [], 0
    for begin, end, new_text in sorted(spans, key=lambda span: span[:2]):
        assert previous_end <= begin <= end, "edits overlap"
        segments += [text[previous_end:begin], new_text]
        previous_end = end
    return "".join(segments) + text[previous_end:]


class MarkedText:
    """Text with its markers removed. `cursors` and `ranges` are LSP values, sorted by start position."""

    def __init__(self, marked: str, encoding: str = "utf-16") -> None:
        self.text = re.sub("[¦«»]", "", marked)
        self.cursors: list[Json] = []
        self.ranges: list[Json] = []
        open_ranges: list[Json] = []
        for count, marker in enumerate(re.finditer("[¦«»]", marked)):
            position = convert_index_to_position(self.text, marker.start() - count, encoding)
            if marker[0] == "¦":
                self.cursors.append(position)
            elif marker[0] == "«":
                open_ranges.append({"start": position})
                self.ranges.append(open_ranges[-1])
            else:
                open_ranges.pop()["end"] = position
