"""Parses the header comments of the regression inputs."""

import re


def get_header_value(text: str, key: str) -> str:
    """Returns the rest of the first line of `text` that starts with `// key` or `// key:`."""
    return str(re.findall(rf"^// {key}:? (.*)$", text, re.M)[0])
