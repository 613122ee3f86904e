"""Checks calls against the types-houdini stubs: the name, the arguments, their types, and the result's type."""

import ast
import functools
import importlib.metadata
import inspect
import os
from pathlib import Path

_PLAIN = {"int": int, "float": (int, float), "str": str, "bytes": bytes, "bool": bool, "None": type(None)}


def stub_file():
    found = os.environ.get("VOPGEN_HOU_STUBS")  # for another Python, which has no packages
    return Path(found or importlib.metadata.distribution("types-houdini").locate_file("hou-stubs/__init__.pyi"))


@functools.cache
def declared():
    """The module's classes, functions and type aliases."""
    return _members(ast.parse(stub_file().read_text(encoding="utf-8")))


def _members(scope):
    named = {item.name: item for item in scope.body if hasattr(item, "name")}
    return named | {item.target.id: item for item in scope.body if isinstance(item, ast.AnnAssign)}


@functools.cache
def lineage(name):
    bases = [base.id for base in getattr(declared().get(name), "bases", []) if isinstance(base, ast.Name)]
    return (name, *(older for base in bases for older in lineage(base)))


@functools.cache
def member(owner, name):
    scopes = [_members(declared()[other]) for other in lineage(owner) if other in declared()] if owner else [declared()]
    found = [scope[name] for scope in scopes if name in scope]
    assert found, f"hou has no {owner}.{name}"
    return found[0]


def conforms(value, annotation):
    if isinstance(annotation, ast.BinOp):
        return conforms(value, annotation.left) or conforms(value, annotation.right)
    if isinstance(annotation, ast.Subscript):
        outer = ast.unparse(annotation.value)
        inner = annotation.slice.elts if isinstance(annotation.slice, ast.Tuple) else [annotation.slice]
        if outer == "Optional":
            return value is None or conforms(value, inner[0])
        if outer in ("dict", "Mapping"):
            return isinstance(value, dict) and all(conforms(item, inner[1]) for item in value.values())
        if outer == "Iterator":
            return hasattr(value, "__next__")
        kinds = tuple if outer == "Tuple" else (tuple, list)
        return isinstance(value, kinds) and all(conforms(item, inner[0]) for item in value)
    name = str(annotation.value if isinstance(annotation, ast.Constant) else getattr(annotation, "id", "Any"))
    stub = declared().get(name)
    if isinstance(stub, ast.AnnAssign):
        return conforms(value, stub.value)
    return name in lineage(type(value).__name__) if stub else isinstance(value, _PLAIN.get(name, object))


@functools.cache
def _signature(owner, name):
    stub = member(owner, name).args
    required = len(stub.args) - len(stub.defaults)
    parameter = inspect.Parameter
    return inspect.Signature(
        parameter(
            argument.arg,
            parameter.POSITIONAL_OR_KEYWORD,
            default=parameter.empty if index < required else None,
            annotation=argument.annotation,
        )
        for index, argument in enumerate(stub.args)
    )


def function(body, owner=""):
    """A method is looked up on its instance's class, so a SOP's method is refused on a VOP."""
    is_method = "self" in inspect.signature(body).parameters

    @functools.wraps(body)
    def call(*arguments, **named):
        holder = type(arguments[0]).__name__ if is_method else owner
        signature, place = _signature(holder, body.__name__), f"hou.{holder}.{body.__name__}"
        for name, value in signature.bind(*arguments, **named).arguments.items():
            assert conforms(value, signature.parameters[name].annotation), f"{place} does not take {name}={value!r}"
        result = body(*arguments, **named)
        assert conforms(result, member(holder, body.__name__).returns), f"{place} does not return {result!r}"
        return result

    return call


def checked(cls):
    """Every public method of a stand-in class, and its constructor, is checked on each call."""
    for name, body in list(vars(cls).items()):
        if isinstance(body, staticmethod):
            setattr(cls, name, staticmethod(function(body.__func__, cls.__name__)))
        elif inspect.isfunction(body) and (not name.startswith("_") or name == "__init__"):
            setattr(cls, name, function(body))
    return cls
