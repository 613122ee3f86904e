"""Cases for quaternions and transforms. See `table.py`. SciPy's vectors are columns, and ours are rows."""

import functools
import itertools

import numpy as np
from numpy.linalg import inv, norm
from scipy.linalg import block_diag, polar
from scipy.spatial import geometric_slerp
from scipy.spatial.transform import Rotation, Slerp

from tests.nodes.vector_cases import unit

XYZ, SRT = (["".join(order) for order in itertools.permutations(letters)] for letters in ("xyz", "srt"))
quat, about = Rotation.from_quat, Rotation.from_rotvec


def rows(rotation):
    return rotation.as_matrix().T


def euler(angles, order=0, degrees=False):
    return Rotation.from_euler(XYZ[order], [angles["xyz".index(axis)] for axis in XYZ[order]], degrees)


def angles_of(rotation, order):
    return rotation.as_euler(XYZ[order])[[XYZ[order].index(axis) for axis in "xyz"]]


def polar_blend(a, b, amount):
    turns, stretches = zip(polar(a, "left"), polar(b, "left"), strict=True)
    turn = Slerp([0, 1], Rotation.from_matrix(turns))(amount).as_matrix()
    return (stretches[0] * (1 - amount) + stretches[1] * amount) @ turn


def swung(a, b, amount):
    return geometric_slerp(unit(a), unit(b), amount) * (norm(a) * (1 - amount) + norm(b) * amount)


def shortest(start, end):
    return Rotation.align_vectors([unit(end)], [unit(np.array(start, float))])[0]


def aimed(z, y):
    return rows(Rotation.align_vectors([unit(z), unit(y)], [[0, 0, 1], [0, 1, 0]], weights=[np.inf, 1])[0])


def wide(matrix):
    return block_diag(matrix, 1)


def moved(offset):
    return np.vstack([np.eye(4)[:3], [*offset, 1]])


def transform(trs, xyz, move, degrees, scale, pivot=(0, 0, 0), pivot_degrees=(0, 0, 0), shear=(0, 0, 0)):
    sheared = np.eye(3)
    sheared[np.tril_indices(3, -1)] = shear
    steps = {"t": moved(move), "r": wide(rows(euler(degrees, xyz, True))), "s": wide(np.diag(scale) @ sheared)}
    frame = wide(rows(euler(pivot_degrees, 0, True))) @ moved(pivot)
    return inv(frame) @ functools.reduce(np.matmul, [steps[letter] for letter in SRT[trs]]) @ frame


def copied(position, turn, scale=(1, 1, 1), pivot=(0, 0, 0)):
    return inv(moved(pivot)) @ wide(np.diag(scale) @ turn) @ moved(position)


def blended(p, q, share):
    return (quat(p) * about((quat(p).inv() * quat(q)).as_rotvec() * share)).as_quat()


def upright(q):
    """Of q and -q, the one with a positive w."""
    return q * np.sign(q[3])


# fmt: off
QUATERNIONS = [
    ("quaternion angle=x axis=a > quat", "quaternion(x, a)", lambda x, a: about(unit(a) * x).as_quat()),
    ("vectoquat vec=a > quat", "quaternion(a)", lambda a: about(a).as_quat()),
    (None, "quaternion(x, {0, 0, 0})", lambda: [0.0, 0, 0, 1]),
    ("quattovec quat=p > vec", "qconvert(p)", lambda p: quat(p).as_rotvec()),
    ("quattomatx quat=h > matx", "qconvert(h)", lambda h: rows(quat(h))),
    (None, "a *= qconvert(p); a * qconvert(q)", lambda a, p, q: (quat(q) * quat(p)).apply(a)),
    (None, "qconvert(p, a)", lambda p, a: wide(rows(quat(p))) @ moved(a)),
    ("matxtoquat matx=[0,1,0,-1,0,0,0,0,1] > quat", None, lambda: about([0, 0, np.pi / 2]).as_quat()),
    (None, "vector4 o = quaternion(diag(size) * turn); o * sign(o.w)",
     lambda turn: upright(Rotation.from_matrix(turn.T).as_quat())),
    (None, "qconvert(quaternion(qconvert(quaternion(PI, n))))", lambda n: rows(about(n * np.pi))),
    ("qmultiply quaternionA=p quaternionB=q > product", "qmultiply(p, q)", lambda p, q: (quat(p) * quat(q)).as_quat()),
    ("qinvert quaternion=h > product", "qinvert(h)", lambda h: h * [-1, -1, -1, 1] / (h @ h)),
    ("qrotate quaternion=p vec=a > result", "qrotate(p, a)", lambda p, a: quat(p).apply(a)),
    ("qdistance quaternionA=p quaternionB=q > dist", "qdistance(p, q)",
     lambda p, q: (quat(p).inv() * quat(q)).magnitude()),
    ("slerp quaternion1=p quaternion2=q bias=s > blend", "slerp(p, q, s)", lambda p, q, s: blended(p, q, s)),
    (None, "slerp(p, -p, t)", lambda p: p),
    (None, "slerp(m3, turn, t)", lambda m3, turn, t: polar_blend(m3, turn, t)),
    (None, "matrix e = m3, f = turn; translate(e, a); translate(f, b); c * slerp(e, f, t)",
     lambda m3, turn, a, b, c, t: c @ polar_blend(m3, turn, t) + a + (b - a) * t),
    (None, "slerpv(a, b, t)", lambda a, b, t: swung(a, b, t)),
    (None, "slerpv(u, w, t)", lambda u, w, t: swung(u, w, t)),
    (None, "length(slerpv(u, -u, t)) + length(slerpv(a, a * 0, t))", lambda u, a, t: norm(u) + norm(a) * (1 - t)),
    (None, "matrix e = m3; translate(e, b); ptransform(a, e)", lambda a, b, m3: a @ m3 + b),
    (None, "matrix e = m3; translate(e, b); vtransform(a, e)", lambda a, m3: a @ m3),
    (None, "matrix e = m3; translate(e, b); ntransform(a, e)", lambda a, m3: np.linalg.solve(m3, a)),
    ("eulertoquat::2.0 rot=a xyz=k > quat", "eulertoquaternion(a, k)", lambda a, k: euler(a, k).as_quat()),
    ("quattoeuler quat=p xyz=k > rot", "quaterniontoeuler(p, k)", lambda p, k: angles_of(quat(p), k)),
    (None, "qconvert(eulertoquaternion(quaterniontoeuler(eulertoquaternion(set(x, PI / 2, y), 0), 0), XFORM_XYZ))",
     lambda x, y: rows(euler([x, np.pi / 2, y]))),
    ("smoothrotation r=[7,0,0] r_reference=[0,0,-6] > smoothed", None, lambda: [7 - 2 * np.pi, 0, -2 * np.pi]),
    (None, "smoothrotation(k, quaterniontoeuler(eulertoquaternion(a * 4, k), k), a * 4 + 0.01)", lambda a: a * 4),
    ("align from=a to=b > matx", "dihedral(a, b)", lambda a, b: rows(shortest(a, b))),
    ("align from=a to=b signature=v4 > matx", "dihedral(a, b)", lambda a, b: upright(shortest(a, b).as_quat())),
    (None, "n * dihedral(n, n * j)", lambda n, j: -n if j < 0 else n),
    (None, "qrotate(dihedral(n, d * 1e-4 - n), n)", lambda n, d: unit(d * 1e-4 - n)),
    (None, "rotate_x_to(a, b)", lambda a, b: shortest([1, 0, 0], a).apply(b)),
]

_POSE = "trans=a rot=deg scale=size pivot=b"
_COPY = "makeinstancexform P=a N=n v=d"
TRANSFORMS = [
    ("rotate mat=m4 angle=x axis=n > rmatrix", "rotate(m4, x, n); m4", lambda m4, x, n: m4 @ wide(rows(about(n * x)))),
    ("rotate angle=x axis=n signature=m3 > rmatrix", None, lambda x, n: rows(about(n * x))),
    (None, "rotate(m3, a, XFORM_ZXY); m3", lambda m3, a: m3 @ rows(euler(a, 4))),
    (None, "rotate(m2, x); m2", lambda m2, x: m2 @ rows(about([0, 0, x]))[:2, :2]),
    (None, "prerotate(m3, x, n); m3", lambda m3, x, n: rows(about(n * x)) @ m3),
    ("scale mat=m4 amount=a > smatrix", "scale(m4, a); m4", lambda m4, a: m4 @ wide(np.diag(a))),
    (None, "prescale(m3, a); m3", lambda m3, a: np.diag(a) @ m3),
    ("translate hmatx=m4 amount=a > thmatx", "translate(m4, a); m4", lambda m4, a: m4 @ moved(a)),
    (None, "pretranslate(m4, a); m4", lambda m4, a: moved(a) @ m4),
    ("orient from=a xform=m4 > to", None, lambda a, m4: a @ m4[:3, :3]),
    (f"makexform trs=trs xyz=4 {_POSE} pivotrotate=c shear=n > xform", "maketransform(trs, 4, a, deg, size, b, c, n)",
     lambda trs, a, deg, size, b, c, n: transform(trs, 4, a, deg, size, b, c, n)),
    (f"xform pos=c trs=rts xyz=zyx {_POSE} > xformpos", "c * maketransform(XFORM_RTS, XFORM_ZYX, a, deg, size, b)",
     lambda c, a, deg, size, b: (np.r_[c, 1] @ transform(3, 5, a, deg, size, b))[:3]),
    (f"uvxform uvw=c {_POSE} > xformuvw", None,
     lambda c, a, deg, size, b: (np.r_[c, 1] @ inv(transform(0, 0, a, deg, size, b)))[:3]),
    (None, "maketransform(k, deg)", lambda k, deg: rows(euler(deg, k, True))),
    (None, "maketransform(n, d)", lambda n, d: aimed(n, d)),
    (None, "maketransform(n, d, a)", lambda n, d, a: wide(aimed(n, d)) @ moved(a)),
    ("lookat from=a to=b up=c > matx", "lookat(a, b, c)", lambda a, b, c: aimed(a - b, c)),
    ("lookat from=a to=b > matx", "lookat(a, b)", lambda a, b: aimed(a - b, np.eye(3)[1])),
    (None, "lookat(a, b, 90)", lambda a, b: rows(about([0, 0, np.pi / 2])) @ aimed(a - b, np.eye(3)[1])),
    (None, "determinant(lookat(a * j, {0, 0, 0}, a))", lambda: 1.0),
    (f"{_COPY} > xform", "instance(a, n)", lambda a, n: copied(a, rows(shortest([0, 0, 1], n)))),
    (f"{_COPY} up=b rot=q scale=size pivot=c > xform", "instance(a, n, size, q, b, c)",
     lambda a, n, b, q, size, c: copied(a, aimed(n, b) @ rows(quat(q)), size, c)),
    (f"{_COPY} up=b orient=p useorient=j useN=k pscale=t trans=c > xform", None,
     lambda a, n, d, b, p, j, k, t, c: copied(a + c, rows(quat(p)) if j else aimed(n if k else d, b), [t] * 3)),
    (None, "instance(a, n, size, q, p)", lambda a, size, q, p: copied(a, rows(quat(q) * quat(p)), size)),
]

# TRANSFORMS holds maketransform to the reference, so undoing it must give back what went in.
_MADE = "matrix f = maketransform(trs, 2, a, deg, size * sign(x), b, c * 40, n * 0.5); vector e, g, o, r; "
_CRACKED = _MADE + "cracktransform(trs, 2, b, c * 40, f, e, g, o, r); "
_FIXED = f"xform={str(transform(0, 0, [1, 2, 3], [10, 20, 30], [2, 3, 4]).ravel().tolist()).replace(' ', '')}"
_FLAT = "matrix f = maketransform(0, 0, a, deg, size * set(k % 3 != 0, k % 3 != 1, k % 3 != 2)); vector e, g, o; "
CRACKING = [
    (None, _CRACKED + "matrix(set(e, g / 80, o * sign(x))) + diag(set(0, 0, 0, distance(r, n * 0.5)))",
     lambda a, deg, size: wide([a, deg / 80, size])),
    (None, _FLAT + "cracktransform(0, 0, 0, f, e, g, o); maketransform(0, 0, e, g, o) - f", lambda: np.zeros((4, 4))),
    (None, "cracktransform(0, 0, k % 5, 0, maketransform(0, 0, a, deg, size))",
     lambda k, a, deg, size: [a, deg, size, np.zeros(3), np.radians(deg)][k % 5]),
    (f"extractxform::2.0 {_FIXED} > trans", None, lambda: [1.0, 2, 3]),
    (f"extractxform::2.0 {_FIXED} > rot", None, lambda: [10.0, 20, 30]),
    (f"extractxform::2.0 {_FIXED} > scale", None, lambda: [2.0, 3, 4]),
    (f"extractxform::2.0 {_FIXED} > shear", None, lambda: np.zeros(3)),
]
# fmt: on
