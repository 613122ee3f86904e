"""The force along a curve."""

from vopgen import ir
from vopgen.algorithms.connectivity import vertex_primitives
from vopgen.algorithms.lengths import lengths_reached
from vopgen.context import Input
from vopgen.context.surfaces import Surface, attribute_at
from vopgen.ir import Value
from vopgen.library.along import derivative
from vopgen.library.arithmetic import cross, divide, normalize
from vopgen.library.conversion import convert
from vopgen.program import Column, Geometry, Topology, derived, each
from vopgen.sops.pops.declaration import FLAT, from_a_sop, pop, source, vexpression
from vopgen.sops.pops.forces import FORCE
from vopgen.sops.pops.particle import Particle, for_chosen
from vopgen.tracing.fragments import Parms
from vopgen.tracing.parms import Float, Ramp, Toggle
from vopgen.types import Owner, Type

_FALLING = ({"position": 0, "value": 1}, {"position": 1, "value": 0})
_ALONG = "<along>"


@derived
def _shares_of_length(positions: Column, mesh: Topology) -> Column:
    """How far along its primitive each vertex lies, from 0 to 1."""
    reached, owners = lengths_reached(mesh, positions), vertex_primitives(mesh)

    def share(at: Value) -> Value:
        first, end = mesh.offsets[owners[at]], mesh.offsets[owners[at] + 1]
        return ir.select(at > first, divide(reached[at - 1], reached[end - 2]), 0.0)

    return each(owners.count, share)


@pop(
    "popcurveforce",
    {
        **FORCE,
        **from_a_sop("usecontextgeo"),
        "treataswind": Toggle(True),
        "airresist": Float(1.0),
        "maxradius": Float(2.0),
        **vexpression("uselocalradius", "localradius"),
        **{f"scale{name}": Float(1.0) for name in ("follow", "suction", "orbit", "incomingvel")},
        **vexpression("uselocalforce", "localforce"),
        "rampin": Ramp(),
        **{name: Ramp(_FALLING) for name in ("ramporbit", "rampvel")},
        **{name: Ramp(FLAT) for name in ("rampfollow", "forcefalloff", "lengthfalloff", "radiusalonglength")},
    },
    ignored="dopobjects Curve_Force IndForces resamplecurve max_seg_length",
)
def popcurveforce(parms: Parms, geometry: Geometry) -> Geometry:
    """Steers particles along the nearest curve, toward it and around it, and sets `oncurve`."""
    given = source(parms, as_surface=True)
    curves = Input(given.with_column(Owner.VERTEX, _ALONG, _shares_of_length(given.positions, given.topology)))

    def ramp(name: str, at: Value) -> Value:
        return convert(parms[name].at(at), Type.FLOAT)

    def steer(particle: Particle) -> None:
        its = particle.variables(
            "maxradius airresist scalefollow scalesuction scaleorbit scaleincomingvel",
            "uselocalradius localradius",
            "uselocalforce localforce",
        )
        place, far = Surface(particle.context, curves).nearest(particle["P"])
        along = attribute_at(curves, _ALONG, place.primitive, place.uvw, Type.FLOAT)
        radius = its.maxradius * ramp("radiusalonglength", along)

        def act() -> None:
            slope = derivative(curves.topology, curves.positions, place.primitive, place.uvw, ir.lift(1), ir.lift(0))
            tangent, out, fade = normalize(slope), normalize(particle["P"] - place.position), divide(far, radius)
            velocity = attribute_at(curves, "v", place.primitive, place.uvw, Type.VECTOR)
            force = tangent * its.scalefollow * ramp("rampfollow", fade) - out * its.scalesuction * ramp("rampin", fade)
            force += normalize(cross(tangent, out)) * its.scaleorbit * ramp("ramporbit", fade)
            force = (force + velocity * its.scaleincomingvel * ramp("rampvel", fade)) * ramp("lengthfalloff", along)
            if parms.treataswind:
                particle.blow(force, its.airresist * ramp("forcefalloff", fade))
            else:
                particle.push(force * ramp("forcefalloff", fade))

        is_near = place.is_found & (far < radius)
        particle.context.write("oncurve", ir.to_int(is_near))
        particle.when(is_near, act)

    return for_chosen(parms, geometry, steer)
