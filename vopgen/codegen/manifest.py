"""The JSON that says how to drive a build's kernels. docs/build.md explains it."""

from dataclasses import asdict
from typing import Any

import vopgen
from vopgen.codegen.plan import Plan
from vopgen.codegen.signature import Field, Signature
from vopgen.graph import Graph, Parameter

VERSION = 1


def manifest(graph: Graph, plan: Plan) -> dict[str, Any]:
    return {
        "generator": f"vopgen {vopgen.__version__}",
        "version": VERSION,
        "graph": graph.name,
        "frames": asdict(graph.frames),
        "parameters": {name: _parameter(parameter) for name, parameter in plan.parameters.items()},
        "attributes": {
            name: [{"class": owner, "name": key, "type": type} for (owner, key), type in held.attributes.items()]
            + [{"class": "voxel", "name": key, "type": kind.type} for key, kind in held.volumes.items()]
            for name, held in plan.contents.items()
        },
        "setup": [asdict(action) for action in plan.setup],
        "steps": [asdict(action) for action in plan.steps],
        "kernels": {name: _kernel(signature) for name, signature in plan.kernels.items()},
    }


def _parameter(parameter: Parameter) -> dict[str, Any]:
    keys = zip(parameter.frames, parameter.values, parameter.interpolations, strict=True)
    return {
        "type": parameter.type,
        "is_ramp": parameter.is_ramp,
        "keys": [{"frame": frame, "value": value, "interpolation": how} for frame, value, how in keys],
    }


def _kernel(signature: Signature) -> dict[str, Any]:
    def field(each: Field) -> dict[str, Any]:
        return {"name": each.name, "kind": each.slot.kind, "key": each.slot.key, "type": each.type}

    return {
        "run": f"{signature.name}_run",
        "prepare": f"{signature.name}_prepare" if signature.hoisted else None,
        "repeatable": signature.repeatable,
        "columns": [field(each) | {"read": each.loaded, "written": bool(each.changed)} for each in signature.columns],
        "tables": [field(each) for each in signature.tables],
        "uniforms": [field(each) for each in signature.uniforms],
        "uniform_words": signature.uniform_words,
    }
