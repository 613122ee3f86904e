"""A quick yes for a document that fits the schema. Importing jsonschema takes longer than lowering most graphs.

jsonschema judges, and explains, whatever gets no yes here, and a keyword that is not known here gets none.
"""

import functools
import operator
from typing import Any

_TYPES = {
    dict: ("object",),
    list: ("array",),
    str: ("string",),
    bool: ("boolean",),
    int: ("integer", "number"),
    float: ("number",),
    type(None): ("null",),
}
_REMARKS = ("$schema", "$defs", "title", "description", "then", "else")  # the last two go with "if"


class _Unsure(Exception):
    """Not a plain no, which under "if" would choose a branch."""


def surely_fits(document: Any, schema: Any) -> bool:
    def fits(value: Any, rules: Any) -> bool:
        if isinstance(rules, bool):
            return rules
        if type(value) not in _TYPES:
            raise _Unsure
        return all(keeps(value, keyword, given, rules) for keyword, given in rules.items() if keyword not in _REMARKS)

    def keeps(value: Any, keyword: str, given: Any, rules: Any) -> bool:
        kind = type(value)
        match keyword:
            case "$ref":
                return fits(value, functools.reduce(operator.getitem, given.split("/")[1:], schema))
            case "if":
                return fits(value, rules.get("then" if fits(value, given) else "else", True))
            case "type":
                names = _TYPES[int if kind is float and value.is_integer() else kind]
                return given in names if isinstance(given, str) else any(name in given for name in names)
            case "const" | "enum":
                choices = [given] if keyword == "const" else given
                if kind in (dict, list):
                    raise _Unsure
                return any(value == each and (kind is bool) == isinstance(each, bool) for each in choices)
            case "properties":
                return kind is not dict or all(fits(each, given[name]) for name, each in value.items() if name in given)
            case "additionalProperties":
                known = rules.get("properties", ())
                return kind is not dict or all(fits(each, given) for name, each in value.items() if name not in known)
            case "required":
                return kind is not dict or all(name in value for name in given)
            case "dependentRequired":
                return kind is not dict or all(other in value for name in value for other in given.get(name, ()))
            case "items":
                return kind is not list or all(fits(each, given) for each in value)
            case "minItems":
                return kind is not list or len(value) >= given
            case "maxItems":
                return kind is not list or len(value) <= given
            case "minLength":
                return kind is not str or len(value) >= given
            case "minimum":
                return kind not in (int, float) or not value < given
            case "exclusiveMinimum":
                return kind not in (int, float) or not value <= given
            case "maximum":
                return kind not in (int, float) or not value > given
        raise _Unsure

    try:
        return fits(document, schema)
    except (_Unsure, RecursionError):
        return False
