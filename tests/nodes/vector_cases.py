"""Cases for vectors, matrices, conversions and colours. See `table.py`."""

import colorsys

import numpy as np
from numpy.linalg import det, eigvalsh, inv, norm, svd
from scipy.linalg import block_diag, polar

from tests.nodes.number_cases import bias, cardinal, ease, gain


def unit(vector):
    return vector / norm(vector)


def replaced(whole, at, value):
    whole = whole.copy()
    whole[at] = value
    return whole


def refracted(ray, normal, index):
    """From the angles of Snell's law."""
    inward, ratio = (-normal, index) if ray @ normal < 0 else (normal, 1 / index)
    sine = ratio * np.sin(np.arccos(ray @ inward))
    if sine > 1:
        return ray - 2 * (ray @ normal) * normal
    return inward * np.cos(np.arcsin(sine)) + unit(ray - inward * (ray @ inward)) * sine


def spherical(u, v):
    return np.array([np.sin(v) * np.cos(u), np.sin(v) * np.sin(u), np.cos(v)])


def to_segment(start, end, point):
    is_beside = (point - start) @ (end - start) > 0 > (point - end) @ (end - start)
    return (
        norm(np.cross(unit(end - start), point - start))
        if is_beside
        else norm([point - start, point - end], axis=1).min()
    )


# fmt: off
VECTORS = [
    ("length vec=h > len", "length(h)", lambda h: norm(h)),
    (None, "length2(a)", lambda a: a @ a),
    ("distance p1=a p2=b > dist", "distance(a, b)", lambda a, b: norm(a - b)),
    (None, "distance2(u, w)", lambda u, w: norm(u - w) ** 2),
    ("normalize vec=a > nvec", "normalize(a)", lambda a: unit(a)),
    (None, "normalize(a * j)", lambda a, j: unit(a) * np.sign(j)),
    ("dot vec1=a vec2=b > dotprod", "dot(a, b)", lambda a, b: a @ b),
    ("cross vec1=a vec2=b > crossprod", "cross(a, b)", lambda a, b: np.cross(a, b)),
    ("displacenml P=a nN=n amount=x scale=0.5 > dispP", None, lambda a, n, x: a + n * x / 2),
    ("avgcomp vec=a > average", "avg(a)", lambda a: a.mean()),
    ("mincomp vec=a > min", "min(a)", lambda a: a.min()),
    ("maxcomp vec=h > max", "max(h)", lambda h: h.max()),
    ("reflect dir=a nml=n > rdir", "reflect(a, n)", lambda a, n: a @ (np.eye(3) - 2 * np.outer(n, n))),
    ("refract dir=d nn=n eta=0.6 > rdir", "refract(d, n, 0.6)", lambda d, n: refracted(d, n, 0.6)),
    ("frontface I=a N=b > frontN", "frontface(b, a, b)", lambda a, b: -b * np.sign(a @ b)),
    ("frontface I=a N=b normalize=on > frontN", None, lambda a, b: -unit(b) * np.sign(a @ b)),
    ("frompolar u=x v=y radius=t ispace=radians > xyz", None, lambda x, y, t: spherical(x, y) * t),
    ("frompolar u=s v=t > xyz", None, lambda s, t: spherical(2 * np.pi * s, np.pi * t)),
    ("topolar pos=a ospace=degrees > u", None, lambda a: np.degrees(np.arctan2(a[1], a[0])) + 180),
    ("topolar pos=a > v", None, lambda a: np.arccos(unit(a)[2]) / np.pi),
    ("topolar pos=a > radius", None, lambda a: norm(a)),
    (None, "distance_pointsegment(c, a, b)", lambda a, b, c: to_segment(a, b, c)),
    (None, "tr(outerproduct(a, b))", lambda a, b: a @ b),
    (None, "slideframe(a, b, c, a + b, b)", lambda c: c),
    (None, "ptlined(a, b, c)", lambda a, b, c: to_segment(a, b, c)),
    (None, "vector o; planepointdistance(a, b, c, o)", lambda a, b, c: abs((c - a) @ unit(b))),
    (None, "vector o; planepointdistance(a, n, c, o); o", lambda a, n, c: c - n * ((c - a) @ n)),
    (None, "vector o; float r, e; int m = planesphereintersect(a, n, c, 1, o, r, e); set(m, r * r, e, o.x)",
     lambda a, n, c: [abs(h := (c - a) @ n) <= 1, max(1 - h * h, 0), abs(h), (c - n * h)[0]]),
    (None, "set(sinpi(x), cospi(x), sinpi(i + 1e6) == 0, cospi(i + 0.5) == 0)",
     lambda x: [np.sin(np.pi * x), np.cos(np.pi * x), 1, 1]),
    (None, "float e, f; int m = solvequadratic(x, y, z, e, f); set(m, e, f)",
     lambda x, y, z: [2 * np.isreal(r := np.roots([x, y, z])).all(), *sorted(r.real)]),
    (None, "float e, f; int m = solvequadratic(0, y, z, e, f); set(m, e, f)", lambda y, z: [1, -z / y, -z / y]),
    (None, "float e, f; int m = solvequadratic(1, -2 * i, i * i, e, f); set(m, e, f)", lambda i: [1.0, i, i]),
    (None, "vector e, f; makebasis(e, f, n, a); f", lambda n, a: unit(a - n * (a @ n))),
    (None, "vector e, f, g = j ? n : {0, -1, 0}; makebasis(e, f, g); cross(e, f) - g", lambda: np.zeros(3)),
]

MATRICES = [
    ("invert val=m2 > inverse", "invert(m2)", lambda m2: inv(m2)),
    ("determinant mat=m2 > det", "determinant(m2)", lambda m2: det(m2)),
    ("invert val=m3 > inverse", "invert(m3)", lambda m3: inv(m3)),
    ("determinant mat=m3 > det", "determinant(m3)", lambda m3: det(m3)),
    ("invert val=m4 > inverse", "invert(m4)", lambda m4: inv(m4)),
    ("determinant mat=m4 > det", "determinant(m4)", lambda m4: det(m4)),
    ("transpose val=m4 > transpose", "transpose(m4)", lambda m4: m4.T),
    (None, "diag(m3)", lambda m3: np.diag(m3)),
    (None, "ident()", lambda: np.eye(3)),
    (None, "m4 * ident()", lambda m4: m4),
    (None, "invert(set(a, b, {0, 0, 0}))", lambda a, b: [a, b, [0, 0, 0]]),
    ("invert val=half > inverse", None, lambda half: half and 1 / half),
    ("outerproduct a=a b=b > result", "outerproduct(a, b)", lambda a, b: np.outer(a, b)),
    ("outerproduct a=u b=w > result", "outerproduct(u, w)", lambda u, w: np.outer(u, w)),
    (None, "diag(h)", lambda h: np.diag(h)),
]

_SVD = "{0} f, g; {1} e; svddecomp({2}, f, e, g); "
DECOMPOSITIONS = [
    (None, "vector e; diagonalizesymmetric(turn + transpose(turn) + diag(a), e); e",
     lambda turn, a: eigvalsh(turn + turn.T + np.diag(a))[::-1]),
    (None, "vector e; matrix3 f = diagonalizesymmetric(m3 + transpose(m3), e); transpose(f) * diag(e) * f",
     lambda m3: m3 + m3.T),
    (None, "vector e; matrix3 f = diagonalizesymmetric(outerproduct(a, a) * j, e); f * transpose(f)",
     lambda: np.eye(3)),
    (None, "svddecomp(m3 * 1e20) * 1e-20", lambda m3: svd(m3)[1]),
    (None, _SVD.format("matrix2", "vector2", "m2") + "f * diag(e) * transpose(g)", lambda m2: m2),
    (None, _SVD.format("matrix", "vector4", "m4 - 2") + "f * diag(e) * transpose(g)", lambda m4: m4 - 2),
    (None, _SVD.format("matrix", "vector4", "m4 - 2") + "e", lambda m4: svd(m4 - 2)[1]),
    (None, _SVD.format("matrix3", "vector", "outerproduct(a, b) * j") + "f * transpose(f)", lambda: np.eye(3)),
    (None, _SVD.format("matrix3", "vector", "outerproduct(a, b) * j") + "f * diag(e) * transpose(g)",
     lambda a, b, j: np.outer(a, b) * j),
    (None, "polardecomp(m3 * turn)", lambda m3, turn: polar(m3 @ turn)[0]),
]

CONVERSIONS = [
    ("inttofloat ival=i > fval", None, lambda i: float(i)),
    ("floattoint fval=half > ival", None, lambda half: int(half)),
    ("inttovec int1=i int2=j int3=4 > vec", None, lambda i, j: [i, j, 4.0]),
    ("vec2tofloat vec2=u > fval2", None, lambda u: u[1]),
    ("vectofloat vec=a > fval3", None, lambda a: a[2]),
    ("hvectofloat hvec=h > fval4", None, lambda h: h[3]),
    ("floattovec2 fval1=x fval2=y > vec2", None, lambda x, y: [x, y]),
    ("floattovec fval1=x fval3=y > vec", None, lambda x, y: [x, 0, y]),
    ("floattohvec fval1=x fval2=y fval3=z fval4=t > hvec", None, lambda x, y, z, t: [x, y, z, t]),
    ("vectohvec vec=a fval4=x > hvec", None, lambda a, x: [*a, x]),
    ("hvectovec hvec=h > vec", None, lambda h: h[:3]),
    ("vec2tovec vec2=u fval3=x > vec", None, lambda u, x: [*u, x]),
    ("vectovec2 vec=a > fval3", None, lambda a: a[2]),
    ("vec2tohvec vec=u avec=w > hvec", None, lambda u, w: [*u, *w]),
    ("hvectovec2 hvec=h > avec2", None, lambda h: h[2:]),
    ("matx2tofloat matx2=m2 > fval21", None, lambda m2: m2[1, 0]),
    ("matxtofloat matx=m3 > fval23", None, lambda m3: m3[1, 2]),
    ("hmatxtofloat hmatx=m4 > fval42", None, lambda m4: m4[3, 1]),
    ("floattomatx2 fval12=x > matx2", None, lambda x: [[1, x], [0, 1]]),
    ("floattomatx fval31=x > matx", None, lambda x: replaced(np.eye(3), (2, 0), x)),
    ("floattohmatx fval24=x > hmatx", None, lambda x: replaced(np.eye(4), (1, 3), x)),
    ("matx2tovec2 matx=m2 > row1", None, lambda m2: m2[0]),
    ("matxtovec matx=m3 > row2", None, lambda m3: m3[1]),
    ("hmatxtohvec matx=m4 > row4", None, lambda m4: m4[3]),
    ("vec2tomatx2 vval1=u vval2=w > matx", None, lambda u, w: [u, w]),
    ("vectomatx vval1=a vval3=b > matx", None, lambda a, b: [a, [0, 1, 0], b]),
    ("hvectohmatx vval4=h > matx", None, lambda h: replaced(np.eye(4), 3, h)),
    ("m2tom3 m2=m2 > m3", None, lambda m2: block_diag(m2, 1)),
    ("m2tom4 m2=m2 > m4", None, lambda m2: block_diag(m2, 1, 1)),
    ("m3tom4 m3=m3 > m4", None, lambda m3: block_diag(m3, 1)),
    ("m3tom2 m3=m3 > m2", None, lambda m3: m3[:2, :2]),
    ("m4tom2 m4=m4 > m2", None, lambda m4: m4[:2, :2]),
    ("m4tom3 m4=m4 > m3", None, lambda m4: m4[:3, :3]),
    ("vec2getcompon vec2=u part=1 > fval", None, lambda u: u[1]),
    ("vecgetcompon vec=a part=z > fval", None, lambda a: a[2]),
    ("hvecgetcompon hvec=h part=3 > fval", None, lambda h: h[3]),
    ("vec2setcompon vec2=u fval=x > newvec2", None, lambda u, x: [x, u[1]]),
    ("vecsetcompon vec=a fval=x part=1 > newvec", None, lambda a, x: replaced(a, 1, x)),
    ("hvecsetcompon hvec=h fval=x part=2 > newhvec", None, lambda h, x: replaced(h, 2, x)),
    ("matx2getcompon matx2=m2 row=1 > fval", None, lambda m2: m2[1, 0]),
    ("matxgetcompon matx=m3 row=1 col=2 > fval", None, lambda m3: m3[1, 2]),
    ("hmatxgetcompon hmatx=m4 row=3 col=1 > fval", None, lambda m4: m4[3, 1]),
    ("matx2setcompon matx2=m2 fval=x col=1 > newmatx2", None, lambda m2, x: replaced(m2, (0, 1), x)),
    ("matxsetcompon matx=m3 fval=x row=2 col=1 > newmatx", None, lambda m3, x: replaced(m3, (2, 1), x)),
    ("hmatxsetcompon hmatx=m4 fval=x row=3 > newhmatx", None, lambda m4, x: replaced(m4, (3, 0), x)),
    ("swizzlevec2 src=u i0=1 i1=0 > vec2", None, lambda u: u[::-1]),
    ("swizzlevec src=a i0=j i2=0 > vec", "swizzle(a, j, 1, 0)", lambda a, j: a[[np.clip(j, 0, 2), 1, 0]]),
    ("swizzlehvec src=h i0=3 > hvec", None, lambda h: h[[3, 1, 2, 3]]),
]
# fmt: on


def to_hsv(rgb):
    return np.array(colorsys.rgb_to_hsv(*rgb))


def to_rgb(hue, saturation, value):
    return np.array(colorsys.hsv_to_rgb(hue % 1, saturation, value))


def to_hsl(rgb):
    return np.array(colorsys.rgb_to_hls(*rgb))[[0, 2, 1]]


def corrected(rgb, shift, biases):
    levels = to_rgb(*(to_hsv(rgb) * [1, 0.5, 0.9] + [shift, 0, 0]))
    return np.sqrt([gain(bias(level, amount), 0.3) for level, amount in zip(levels, biases, strict=True)])


def srgb_to_xyz():
    """From the chromaticities of Rec. 709, and its white point."""
    primaries = np.array([[0.64, 0.33, 0.03], [0.3, 0.6, 0.1], [0.15, 0.06, 0.79]])
    return np.diag(np.array([0.950456, 1, 1.088754]) @ inv(primaries)) @ primaries


HUE = np.array([1, 0, 0])
_MIX, _LAYERS = "colormix primary=rgb secondary=tint bias=s", "composite A=rgb Aa=t B=tint Ba=s"
# fmt: off
COLOURS = [
    # CIE's illuminant A, and the point of the Planckian locus at 6,500 K, to two places.
    (None, "vector e = blackbody(2856, t), f = blackbody(6500, 1); rint(set(e.x, e.y, 0, 0) * 100 / sum(e))"
     " + rint(set(0, 0, f.x, f.y) * 100 / sum(f))", lambda: [45.0, 41, 31, 32]),
    (None, "blackbody(1000 + t * 30000, t).y", lambda t: t),
    ("rgbtohsv rgb=rgb > hsv", "rgbtohsv(rgb)", lambda rgb: to_hsv(rgb)),
    ("hsvtorgb hsv=rgb > rgb", "hsvtorgb(rgb)", lambda rgb: to_rgb(*rgb)),
    (None, "hsvtorgb(x, t, 2)", lambda x, t: to_rgb(x, t, 2)),
    (None, 'ocio_transform("sRGB", "scene_linear", rgb / 2 + 0.5)', lambda rgb: ((rgb / 2 + 0.555) / 1.055) ** 2.4),
    (None, "rgbtohsv(t, t, t)", lambda t: [0, 0, t]),
    ("luminance rgb=rgb > lum", "luminance(rgb)", lambda rgb: rgb @ [0.299, 0.587, 0.114]),
    (None, "rgbtoxyz(rgb)", lambda rgb: rgb @ srgb_to_xyz()),
    (None, "xyztorgb(rgb)", lambda rgb: rgb @ inv(srgb_to_xyz())),
    ("ctransform from=rgb tospace=cspace:hsl > to", 'ctransform("cspace:hsl", rgb)', lambda rgb: to_hsl(rgb)),
    ("ctransform from=rgb fromspace=cspace:hsl tospace=cspace:hsv > to", 'ctransform("cspace:hsl", "cspace:hsv", rgb)',
     lambda rgb: to_hsv(colorsys.hls_to_rgb(*rgb[[0, 2, 1]]))),
    ("hueshift clr=rgb shift=t amp=0.25 > nuClr", None, lambda rgb, t: to_rgb(*to_hsv(rgb) + HUE * (t - 0.5) / 2)),
    ("rainbow::2.0 u=s sat=t > color", None, lambda s, t: to_rgb(s, t, 1)),
    ("colorcorrection ClrIn=rgb Shift=x Saturation=0.5 Value=0.9 Bias=tint Gain=0.3 Gamma=2 > ClrOut", None,
     lambda rgb, x, tint: corrected(rgb, x, tint)),
    ("colorcorrection ClrIn=size > ClrOut", None, lambda size: size),
    (f"{_MIX} adjust=0 > clr", None, lambda rgb, tint, s: rgb + (tint - rgb) * s),
    (f"{_MIX} adjust=2 > clr", None, lambda rgb, tint, s: rgb + (tint - rgb) * ease(s)),
    (f"{_MIX} adjust=3 > clr", None, lambda rgb, tint, s: cardinal(s, rgb, rgb, tint, tint)),
    (f"{_MIX} space=hsv > clr", None,
     lambda rgb, tint, s: to_rgb(*to_hsv(rgb) + (to_hsv(tint) - to_hsv(rgb)) * np.clip(s, 0, 1))),
    (f"{_LAYERS} op=A > clr", None, lambda rgb: rgb),
    (f"{_LAYERS} op=B > alpha", None, lambda s: s),
    (f"{_LAYERS} > alpha", None, lambda t, s: 1 - (1 - t) * (1 - s)),
    (f"{_LAYERS} op=AinsideB > clr", None, lambda rgb, s: rgb * s),
    (f"{_LAYERS} op=AoutsideB > clr", None, lambda rgb, s: rgb - rgb * s),
    (f"{_LAYERS} op=AatopB > alpha", None, lambda s: s),
    (f"{_LAYERS} op=AxorB > alpha", None, lambda t, s: t + s - 2 * t * s),
    (f"{_LAYERS} op=multiply > clr", None, lambda rgb, tint: rgb * tint),
]
# fmt: on
