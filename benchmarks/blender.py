"""Blender's side of benchmarks/sops.py. It runs in a Python that has `bpy`, and needs nothing of vopgen's.

For each line of input, which is a case's name and its side in JSON, it prints the seconds and the count of the points.
The inputs are ordinary meshes, so only the operation is evaluated. Blender keeps what it has worked out about them.
"""

import json
import sys
import time

import bpy


class Tree:
    """A modifier with some Geometry Nodes, on an object of its own."""

    def __init__(self, mesh=None):
        self.tree = bpy.data.node_groups.new("tree", "GeometryNodeTree")
        for way in ("INPUT", "OUTPUT"):
            self.tree.interface.new_socket("Geometry", in_out=way, socket_type="NodeSocketGeometry")
        self.source = self.tree.nodes.new("NodeGroupInput").outputs[0]
        self.object = bpy.data.objects.new("object", mesh or bpy.data.meshes.new("mesh"))
        self.object.modifiers.new("nodes", "NODES").node_group = self.tree
        bpy.context.scene.collection.objects.link(self.object)

    def __call__(self, type, *inputs, output=0, **settings):
        """Settings in lower case are the node's properties, and the others its sockets."""
        node = self.tree.nodes.new(type if "Node" in type else f"GeometryNode{type}")
        for name in filter(str.islower, settings):
            setattr(node, name, settings[name])
        named = [(node.inputs[name.replace("_", " ")], each) for name, each in settings.items() if not name.islower()]
        for socket, value in [*zip(node.inputs, inputs, strict=False), *named]:
            if isinstance(value, bpy.types.NodeSocket):
                self.tree.links.new(value, socket)
            else:
                socket.default_value = value
        return node.outputs[output] if node.outputs else None

    def evaluated(self):
        self.object.update_tag(refresh={"DATA"})
        return self.object.evaluated_get(bpy.context.evaluated_depsgraph_get())


def grid(n, side):
    return n("MeshGrid", 10, 10, side, side)


def sphere(n, side):
    return n("MeshUVSphere", side, side - 1, 1)


def stored(n, value, type, domain):
    return n("StoreNamedAttribute", n.source, data_type=type, domain=domain, Name="made", Value=value)


def right_half(n):
    return n("ShaderNodeMath", n("ShaderNodeSeparateXYZ", n("InputPosition")), 0, operation="GREATER_THAN")


# Each case has what makes its input, and the operation.
CASES = {
    "grid": (None, grid),
    "sphere polymesh": (None, sphere),
    "box polymesh": (None, lambda n, side: n("MeshCube", (1, 1, 1), *[max(side * 2 // 5, 2)] * 3)),
    "xform": (grid, lambda n, _: n("Transform", n.source, Translation=(1, 1, 1), Rotation=(0.2, 0.3, 0.5))),
    "color": (
        grid,
        lambda n, _: stored(n, n("FunctionNodeRandomValue", data_type="FLOAT_VECTOR"), "FLOAT_VECTOR", "POINT"),
    ),
    "measure": (grid, lambda n, _: stored(n, n("InputMeshFaceArea"), "FLOAT", "FACE")),
    "attribpromote": (grid, lambda n, _: stored(n, n("InputPosition"), "FLOAT_VECTOR", "FACE")),
    "blast": (grid, lambda n, _: n("DeleteGeometry", n.source, right_half(n), domain="FACE")),
    "reverse": (grid, lambda n, _: n("FlipFaces", n.source)),
    "fuse": (grid, lambda n, _: n("MergeByDistance", n.source, Distance=0.001)),
    "polyextrude": (grid, lambda n, _: n("ExtrudeMesh", n.source, Individual=False)),
    "polyextrude each": (grid, lambda n, _: n("ExtrudeMesh", n.source, Individual=True)),
    "scatter on a fine grid": (grid, lambda n, side: n("DistributePointsOnFaces", n.source, Density=side**2 / 100)),
    "copytopoints": (
        lambda n, side: grid(n, side // 3),
        lambda n, _: n("RealizeInstances", n("InstanceOnPoints", n.source, Instance=n("MeshCube"))),
    ),
    "subdivide": (lambda n, side: grid(n, side // 4), lambda n, _: n("SubdivisionSurface", n.source, Level=2)),
    "divide": (grid, lambda n, _: n("Triangulate", n.source)),
    "divide dual": (grid, lambda n, _: n("DualMesh", n.source)),
    "facet unique": (grid, lambda n, _: n("SplitEdges", n.source)),
    "shrinkwrap": (lambda n, side: sphere(n, side // 5 + 3), lambda n, _: n("ConvexHull", n.source)),
    "boolean": (
        lambda n, side: sphere(n, side // 5 + 3),
        lambda n, _: n("MeshBoolean", n.source, n("MeshCube", (1.5, 1.5, 1.5)), solver="MANIFOLD"),
    ),
}


def timed(name, side):
    bpy.data.batch_remove([*bpy.data.objects, *bpy.data.meshes, *bpy.data.node_groups])
    make, operation, mesh, times = *CASES[name], None, []
    if make:
        tree = Tree()
        tree("NodeGroupOutput", make(tree, side))
        mesh = bpy.data.meshes.new_from_object(tree.evaluated())
        bpy.data.objects.remove(tree.object)
    tree = Tree(mesh)
    tree("NodeGroupOutput", operation(tree, side))
    while len(times) < 3 or (len(times) < 100 and sum(times[1:]) < 0.5):
        started = time.perf_counter()
        result = tree.evaluated()
        times.append(time.perf_counter() - started)
    made = result.evaluated_geometry()
    return min(times), len(made.pointcloud.points if made.pointcloud else made.mesh.vertices)


if __name__ == "__main__":
    for request in sys.stdin:
        print("answer", json.dumps(timed(*json.loads(request))), flush=True)
