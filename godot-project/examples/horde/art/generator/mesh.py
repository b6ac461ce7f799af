"""Builds flat-shaded meshes with vertex colours, and writes them as Wavefront OBJ."""

import math
from typing import NamedTuple


class Paint(NamedTuple):
    """A colour. `glow` and `dyed` travel as the UV, which painted.gdshader reads."""

    html: str
    glow: float = 0
    dyed: float = 0


def place(point, at=(0, 0, 0), turn=(0, 0, 0), size=(1, 1, 1)):
    """Scales a point, turns it by degrees in Godot's order, and moves it."""
    point = [value * scale for value, scale in zip(point, size)]
    for axis in (2, 0, 1):
        a, b = (axis + 1) % 3, (axis + 2) % 3
        sin, cos = math.sin(math.radians(turn[axis])), math.cos(math.radians(turn[axis]))
        point[a], point[b] = point[a] * cos - point[b] * sin, point[a] * sin + point[b] * cos
    return tuple(round(value + offset, 3) + 0.0 for value, offset in zip(point, at))


def around(radius, degrees, height):
    """A point of a circle about the vertical, which starts straight ahead."""
    return place((0, height, -radius), turn=(0, degrees, 0))


class Mesh:
    def __init__(self):
        self.faces = []

    def lathe(self, paint, sides, profile, **where):
        """Turns a profile of (radius, height), from the bottom up, about the vertical. A flat side faces forward."""
        angles = [math.tau * (side + 0.5) / sides for side in range(sides)]
        rings = [[place((-r * math.sin(a), y, -r * math.cos(a)), **where) for a in angles] for r, y in profile]
        for low, high in zip(rings, rings[1:]):
            for side in range(sides):
                corners = list(dict.fromkeys([low[side - 1], low[side], high[side], high[side - 1]]))
                if len(corners) > 2:
                    self.faces.append((paint, corners))

    def box(self, paint, size, **where):
        corner = math.sqrt(0.5)
        self.lathe(paint, 4, [(0, -0.5), (corner, -0.5), (corner, 0.5), (0, 0.5)], size=size, **where)

    def ball(self, paint, size, sides=7, rings=4, **where):
        angles = [math.pi * ring / rings for ring in range(rings + 1)]
        self.lathe(paint, sides, [(math.sin(a), -math.cos(a)) for a in angles], size=size, **where)

    def spike(self, paint, radius, height, sides=4, **where):
        self.lathe(paint, sides, [(0, 0), (radius, 0), (0, height)], **where)

    def write(self, path):
        vertices, uvs, faces = {}, {}, []
        for paint, corners in self.faces:
            colour = tuple(round(channel / 255, 2) for channel in bytes.fromhex(paint.html))
            uv = uvs.setdefault((paint.glow, 1 - paint.dyed), len(uvs) + 1)
            faces.append([f"{vertices.setdefault(corner + colour, len(vertices) + 1)}/{uv}" for corner in corners])
        lines = ["# Written by the generator beside it.", "s off"]
        lines += ["v " + " ".join(f"{value:g}" for value in vertex) for vertex in vertices]
        lines += [f"vt {u:g} {v:g}" for u, v in uvs]
        lines += ["f " + " ".join(face) for face in faces]
        path.write_text("\n".join(lines) + "\n")
