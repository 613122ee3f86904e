"""Houdini's VEX functions that we know of and do not have, so that the error says so in place of guessing at a typo."""

import re

from vopgen.errors import unknown

_FAMILIES = {
    "this spatial query is not supported": (
        r"pc(cone|line|segment|convex|export|generate|openlod|sampleleaf|unshaded|write)\w*|windingnumber2d"
    ),
    "removing attributes and groups is not supported": r"remove(point|prim|vertex|detail|)(attrib|group)",
    "of cameras, only toNDC and fromNDC are supported": r"(to|from)NDC\w+|perspective|orthographic",
    "this scene-graph look-up is not supported": (
        r"op(fullpath|id|parenttransform|parmtransform|pre\w+)|[optvnw]{1,2}_?(transform|space)"
        r"|chsop|chsraw|chid|chexpr\w*|chop\w*|usd_\w+"
    ),
    "packed primitives, agents and setting intrinsics are not supported": (
        r"([gs]et)?packed\w+|set(prim|detail)intrinsic|(set)?agent\w+"
    ),
    "dictionaries are not supported": r"keys|json_\w+|chdict",
    "regular expressions are not supported": r"re_\w+",
    "filtered textures are not supported; colormap and rawcolormap are": r"texture\w*|environment",
    "of colour management, only ocio_transform is supported": r"ocio_\w+",
    "edge groups are not supported": r"\w+edgegroup",
    "Houdini's own include files are not supplied": r"vop_\w+|adjustPrimLength",
    "it is in Houdini's own include files; use the node of that name": r"(to|from)polar",
    "this noise is not supported; noise, xnoise and curlnoise are": r"(curl)?gxnoise\w*|mx_\w+|hscript_s?(noise|turb)",
}
# What other languages call our functions.
_ELSEWHERE = {
    "round": "rint",
    "smoothstep": "smooth",
    "mix": "lerp",
    "fract": "frac",
    "remap": "fit",
    "print": "printf",
}


def why_missing(name: str, known: list[str]) -> str:
    if name in _ELSEWHERE:
        return f"unknown function {name!r}; did you mean {_ELSEWHERE[name]!r}?"
    for reason, pattern in _FAMILIES.items():
        if re.fullmatch(pattern, name):
            return f"cannot call {name!r}: {reason}"
    return unknown("function", name, known)
