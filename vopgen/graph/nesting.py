"""Which block each node lies in, and the order of the nodes and blocks at each level."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from vopgen.errors import Error, located, unknown
from vopgen.graph.model import Node, Wire
from vopgen.graph.schedule import schedule

NESTING_LIMIT = 32


@dataclass
class NodeBlock:
    """What lies between a begin node and its end node."""

    begin: Node
    end: Node
    body: "list[Node | NodeBlock]" = field(default_factory=list)


def is_begin(node: Node) -> bool:
    return node.type.startswith("block_begin")


def is_end(node: Node) -> bool:
    return node.type.startswith("block_end")


def nest(nodes: Mapping[str, Node]) -> list[Node | NodeBlock]:
    """Scheduled nodes as a tree. A node is inside each block that it names or whose begin it depends on."""
    blocks = _pair(nodes)
    if not blocks:
        return list(nodes.values())
    around = _blocks_around(nodes, blocks)
    chains = {name: sorted(around[name], key=lambda begin: (len(around[begin]), begin)) for name in nodes}
    levels: dict[str | None, dict[str, dict[str, Wire]]] = {level: {} for level in (None, *blocks)}
    # A node's place is the blocks around it and then itself. An end stands for its whole block.
    places = {name: [*chain, name] for name, chain in chains.items()}
    places |= {block.end.name: places[name] for name, block in blocks.items()}
    for name, chain in chains.items():
        for depth, begin in enumerate(chain):
            if len(around[begin]) != depth:
                raise Error(f"node {name!r} is in the blocks {chain[depth - 1]!r} and {begin!r}, which do not nest")
        place = places[name]
        for level, item in zip((None, *place), place, strict=False):
            levels[level].setdefault(item, {})
        for wire in nodes[name].inputs.values():
            source = places[wire.node]
            if is_end(nodes[wire.node]) and source[-1] in chain:
                raise Error(f"node {name!r} is wired from both the inside and the end of the block {source[-1]!r}")
            for level, item, other in zip((None, *place), place, source, strict=False):
                if item != other:
                    levels[level][item][other] = Wire(other, "")
                    break
    top: list[Node | NodeBlock] = []
    for level, items in levels.items():
        order = schedule({item: Node(item, "", wires, {}) for item, wires in items.items()})
        (top if level is None else blocks[level].body).extend(blocks.get(item) or nodes[item] for item in order)
    return top


def _pair(nodes: Mapping[str, Node]) -> dict[str, NodeBlock]:
    begins = {name: node for name, node in nodes.items() if is_begin(node)}
    blocks: dict[str, NodeBlock] = {}
    for node in nodes.values():
        with located(f"node {node.name!r}"):
            if node.block is not None and node.block not in begins:
                raise Error(unknown("block", node.block, begins))
            if is_end(node):
                name = str(node.parms.get("blockpath", "")).removeprefix("../")
                if name not in begins:
                    raise Error(f"parm 'blockpath': {unknown('begin node', name, begins)}")
                if name in blocks:
                    raise Error(f"ends the block {name!r}, and so does node {blocks[name].end.name!r}")
                blocks[name] = NodeBlock(begins[name], node)
    if unended := [name for name in begins if name not in blocks]:
        raise Error(f"node {unended[0]!r} begins a block, and no end node names it in 'blockpath'")
    return blocks


def _blocks_around(nodes: Mapping[str, Node], blocks: Mapping[str, NodeBlock]) -> dict[str, frozenset[str]]:
    """A block whose end depends on another's inside moves into that whole, so this goes round until it settles."""
    begin_of = {block.end.name: name for name, block in blocks.items()}
    around: dict[str, frozenset[str]] = dict.fromkeys(nodes, frozenset())

    def beyond(name: str) -> frozenset[str]:
        return around[begin_of[name]] if name in begin_of else around[name] | ({name} & blocks.keys())

    while True:
        before = dict(around)
        for name, node in nodes.items():
            sources = [wire.node for wire in node.inputs.values()]
            sources += [other for other in (node.block, begin_of.get(name)) if other is not None]
            around[name] = around[name].union(*map(beyond, sources))
            if name in begin_of:
                around[begin_of[name]] |= around[name] - {begin_of[name]}
            if name in around[name]:
                raise Error(f"the block {name!r} lies inside itself, or overlaps another")
            if len(around[name]) > NESTING_LIMIT:
                raise Error(f"node {name!r} lies in more than {NESTING_LIMIT} blocks")
        if around == before:
            return around
