"""Finding one's way in VEX text without parsing it."""

import re

COMMENT_OR_STRING = re.compile(r"""//.*|/\*[\s\S]*?(?:\*/|\Z)|("(?:[^"\\\n]|\\.)*"?|'(?:[^'\\\n]|\\.)*'?)""")


def without_comments(code: str) -> str:
    return COMMENT_OR_STRING.sub(lambda found: found[1] or " ", code)
