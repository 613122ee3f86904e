"""Reading, setting and rearranging single components."""

from vopgen import ir
from vopgen.ir import Value
from vopgen.library import arrays
from vopgen.nodes.call import Call
from vopgen.nodes.declaration import Input, Setting, T, node, over, simple
from vopgen.nodes.families.conversions import MATRIX_NAMES, VECTOR_NAMES
from vopgen.types import Type


def _declare(name: str, type: Type, menus: tuple[str, ...]) -> None:
    side, which = type.shape[0], " and ".join(f"`{menu}`" for menu in menus)
    choices = tuple("xyzw"[:side] if type.is_vector else "0123"[:side])
    settings = [Setting(menu, choices[0], choices) for menu in menus]
    whole = Input(name, T, int(type.is_matrix))

    def place(call: Call) -> int:
        return int(sum(choices.index(call.setting(menu)) * side**power for power, menu in enumerate(reversed(menus))))

    def get(call: Call) -> Value:
        return call[name][place(call)]

    def put(call: Call) -> Value:
        parts = ir.components(call[name])
        parts[place(call)] = call["fval"]
        return ir.make(type, parts)

    get.__doc__ = f"The component of a {type} at {which}, counted from 0."
    put.__doc__ = f"A {type} with `fval` as its component at {which}, counted from 0."
    read = over(type, Type.VECTOR4) if type is Type.VECTOR else over(type)
    node(f"{name}getcompon", inputs=[whole], outputs={"fval": Type.FLOAT}, settings=settings, signatures=read)(get)
    inputs = [whole, Input("fval", Type.FLOAT, 0)]
    node(f"{name}setcompon", inputs=inputs, outputs={f"new{name}": T}, settings=settings, signatures=over(type))(put)


for _name, _type in MATRIX_NAMES.items():
    _declare(_name, _type, ("row", "col"))
for _name, _type in VECTOR_NAMES.items():
    _declare(_name, _type, ("part",))
    simple(
        f"swizzle{_name}",
        f"A {_type} of the components of `src` that have these numbers, which are clamped.",
        arrays.swizzle,
        inputs=[Input("src", _type, 0), *(Input(f"i{at}", Type.INT, at) for at in range(_type.size))],
        outputs={_name: _type},
    )
