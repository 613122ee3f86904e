"""Writes small scene files in Houdini's own syntax."""

from dataclasses import dataclass

MARKERS = {"hipnc": (b"HouNC\x1a", "NON_COMMERCIAL_FILE!!!"), "hiplc": (b"HouLC\x1a", "LIMITED_COMMERCIAL_FILE!!!")}


def quote(text):
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'


@dataclass
class Channel:
    body: str


def expression(source, language=""):
    return Channel(f"segment {{ length = 0 expr = {quote(source)} {language and 'language = ' + language} }}")


def keys(*points, curve="linear()", fps=24, extra=""):
    """Keyframes from (frame, value) pairs."""
    segments = [
        f"segment {{ options = {{\t autoslope ai ao }}\n\n length = {(f1 - f0) / fps!r} value = {v0} {v1} "
        f"expr = {curve} }}"
        for (f0, v0), (f1, v1) in zip(points, [*points[1:], points[-1]], strict=True)
    ]
    return Channel(f"{extra}\nstart = {(points[0][0] - 1) / fps!r}\n" + "\n".join(segments))


def ramp(name, *points):
    """The parms of a ramp, from (position, value, interpolation)."""
    parms = {name: len(points)}
    for number, (position, value, interpolation) in enumerate(points, 1):
        key = f"{name}{'_' * name[-1].isdigit()}{number}"
        parms |= {f"{key}pos": position, key + ("c" if isinstance(value, tuple) else "value"): value}
        parms[f"{key}interp"] = interpolation
    return parms


class SceneWriter:
    def __init__(self, end=4):
        self.sections = {
            ".start": f"tcur 0\nfps 24\ntset 0 10\nfrange 1 {end}\n",
            ".variables": "set -g SHOT = '12'\nset -g _HIP_SAVEVERSION = '20.5.278'\n",
        }
        self.node("/obj/geo", "geo")

    def node(self, path, type, inputs=None, outputs=(), parms=None, flags="", spares=""):
        """An input is "sibling", "sibling 2" for a later output, "(dot)" or None. Paths start at /obj/geo."""
        stem = path[1:] if path.startswith("/") else f"obj/geo/{path}"
        wires = [(name, *f"{source or quote('')} 0".split()[:2]) for name, source in (inputs or {}).items()]
        blocks = {
            "outputsNamed3": [f"{7 + number} {quote(name)}" for number, name in enumerate(outputs)],
            "inputsNamed3": [f"{n} \t{source} 99 1 {quote(name)}" for n, (name, source, _) in enumerate(wires)],
            "inputs": [f"{n} \t{source} {output} 1" for n, (_, source, output) in enumerate(wires)],
        }
        listed = "".join(f"{name}\n{{\n" + "".join(f"{row}\n" for row in rows) + "}\n" for name, rows in blocks.items())
        entries, channels = [], []
        for name, value in (parms or {}).items():
            parts = []
            for index, part in enumerate(value if isinstance(value, tuple) else (value,)):
                if isinstance(part, Channel):
                    channel = name + "xyzw"[index] * isinstance(value, tuple)
                    channels.append(f"channel {channel} {{\nlefttype = extend\nflags = 0\n{part.body}\n}}\n")
                    parts.append(f"[ {channel}\t-99 ] ")
                else:
                    parts.append(quote(part) if isinstance(part, str) else repr(part))
            entries.append(f"{name}\t[ 0\tlocks=0 ]\t(\t" + "\t".join(parts) + "\t)\n")
        if type:
            self.sections[f"{stem}.init"] = f"type = {type}\nmatchesdef = 0\n"
        self.sections[f"{stem}.def"] = f'comment ""\nflags =  lock off bypass off {flags}\n{listed}end\n'
        self.sections[f"{stem}.parm"] = "{\nversion 0.8\n" + "".join(entries) + "}\n"
        self.sections[f"{stem}.chn"] = "{\n" + "".join(channels) + "}\n"
        self.sections[f"{stem}.spareparmdef"] = spares
        return "/" + stem

    def wrangle(self, path, code, *sources, flags="", spares="", **parms):
        inputs = {f"input{number}": source for number, source in enumerate(sources, 1)}
        parms = {"class": "point", "group": "", "snippet": code, **parms}
        return self.node(path, "attribwrangle", inputs, ["output1"], parms, flags, spares)

    def data(self, kind="hip"):
        sections = [(name, text.encode() if isinstance(text, str) else text) for name, text in self.sections.items()]
        if kind == "hip":
            return b"".join(
                b"070707" + b"0" * 53 + b"%06o%011o%s\0" % (len(name.encode()) + 1, len(data), name.encode()) + data
                for name, data in [*sections, ("TRAILER!!!", b"")]
            )
        if kind == "text":
            parts = (f'--B\nContent-Disposition: attachment; filename="{n}"\n\n{d.decode()}\n' for n, d in sections)
            return f'MIME-Version: 1.0\nContent-Type: multipart/mixed; boundary="B"\n\n{"".join(parts)}--B--\n'.encode()
        marker, end = MARKERS[kind]
        sections.insert(2, (end, b""))  # as an embedded asset leaves it
        return b"".join(marker + b"a" * 28 + name.encode() + b"\0" + data for name, data in [*sections, (end, b"")])

    def save(self, folder, kind="hip"):
        path = folder / f"scene.{kind.replace('text', 'hip')}"
        path.write_bytes(self.data(kind))
        return path
