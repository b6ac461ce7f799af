"""Packs the skeleton, the armour and the clips into one binary glTF file."""

import json
import struct
from collections.abc import Iterable, Sequence

import armour
from clips import CLIPS, FRAMES_PER_SECOND, idle
from skeleton import BONES, local_frames, solve
from space import Frame, X, Y, Z

Json = dict[str, object]
FORMATS = {"B": 5121, "H": 5123, "f": 5126}
TYPES = {1: "SCALAR", 3: "VEC3", 4: "VEC4", 16: "MAT4"}
# Bones are the first nodes, so a bone's index is its node's too.
INDEX = {bone: index for index, bone in enumerate(BONES)}
# In the order of the surfaces.
MATERIALS: dict[str, Json] = {
    "armour": {
        "pbrMetallicRoughness": {"baseColorFactor": [0.8, 0.15, 0.03, 1], "metallicFactor": 0, "roughnessFactor": 0.55}
    },
    "gear": {"pbrMetallicRoughness": {"metallicFactor": 0.0, "roughnessFactor": 0.8}},
    "visor": {
        "pbrMetallicRoughness": {"baseColorFactor": [0.02, 0.1, 0.12, 1.0], "metallicFactor": 0.0},
        "emissiveFactor": [0.35, 0.9, 1.0],
    },
}


def rounded(numbers: Iterable[float]) -> tuple[float, ...]:
    """Drops the last bits, in which platforms' trigonometry differs."""
    return tuple(round(number, 7) + 0 for number in numbers)


class Buffer:
    def __init__(self) -> None:
        self.data = bytearray()
        self.views: list[Json] = []
        self.accessors: list[Json] = []

    def add(self, rows: Sequence[Iterable[float]], code: str = "f") -> int:
        """Stores rows of numbers, and gives their accessor."""
        table = [rounded(row) for row in rows]
        layout = struct.Struct(f"<{len(table[0])}{code}")
        packed = b"".join(layout.pack(*row) for row in table)
        columns = list(zip(*layout.iter_unpack(packed)))
        self.views.append({"buffer": 0, "byteOffset": len(self.data), "byteLength": len(packed)})
        self.data += packed + bytes(-len(packed) % 4)
        layout_keys = {"componentType": FORMATS[code], "type": TYPES[len(columns)], "count": len(table)}
        limits = {"min": [min(column) for column in columns], "max": [max(column) for column in columns]}
        self.accessors.append({"bufferView": len(self.views) - 1, **layout_keys, **limits})
        return len(self.accessors) - 1


def surface(buffer: Buffer, name: str, pieces: list[armour.Piece], bind: dict[str, Frame]) -> Json:
    vertices: list[tuple[Iterable[float], ...]] = []
    indices: list[tuple[int]] = []
    for piece in (piece for piece in pieces if piece.paint[0] == name):
        colour = [((channel + 0.055) / 1.055) ** 2.4 for channel in piece.paint[1]]
        for face in piece.faces:
            points = [bind[piece.bone](point) for point in face]
            normal = (points[2] - points[0]).cross(points[3] - points[1]).unit()
            indices += [(len(vertices) + corner,) for fan in range(2, len(points)) for corner in (0, fan - 1, fan)]
            vertices += [(point, normal, colour, (1, 0, 0, 0), (INDEX[piece.bone], 0, 0, 0)) for point in points]
    codes = {"POSITION": "f", "NORMAL": "f", "COLOR_0": "f", "WEIGHTS_0": "f", "JOINTS_0": "B"}
    attributes = {key: buffer.add(column, code) for (key, code), column in zip(codes.items(), zip(*vertices))}
    return {"attributes": attributes, "indices": buffer.add(indices, "H"), "material": list(MATERIALS).index(name)}


def mesh(buffer: Buffer, name: str, pieces: list[armour.Piece], bind: dict[str, Frame]) -> Json:
    used = [material for material in MATERIALS if any(piece.paint[0] == material for piece in pieces)]
    return {"name": name, "primitives": [surface(buffer, material, pieces, bind) for material in used]}


def animation(buffer: Buffer, name: str, rest: dict[str, Frame]) -> Json:
    frames, posture = CLIPS[name]
    poses = [local_frames(posture(frame / frames)) for frame in range(frames + 1)]
    times = buffer.add([(frame / FRAMES_PER_SECOND,) for frame in range(frames + 1)])
    samplers: list[Json] = []
    channels: list[Json] = []
    for bone, index in INDEX.items():
        tracks: dict[str, Sequence[Iterable[float]]] = {"rotation": [pose[bone].turn for pose in poses]}
        if any((pose[bone].origin - rest[bone].origin).length() > 1e-6 for pose in poses):
            tracks["translation"] = [pose[bone].origin for pose in poses]
        for path, keys in tracks.items():
            channels.append({"sampler": len(samplers), "target": {"node": index, "path": path}})
            samplers.append({"input": times, "output": buffer.add(keys)})
    return {"name": name, "samplers": samplers, "channels": channels}


def bone_node(bone: str, rest: Frame) -> Json:
    node: Json = {"name": bone, "translation": rounded(rest.origin), "rotation": rounded(rest.turn)}
    children = [INDEX[child] for child, (parent, _) in BONES.items() if parent == bone]
    return {**node, "children": children} if children else node


def matrix(frame: Frame) -> tuple[float, ...]:
    return (*frame.turn(X), 0, *frame.turn(Y), 0, *frame.turn(Z), 0, *frame.origin, 1)


def glb() -> bytes:
    buffer, bind, rest = Buffer(), solve(idle(0)), local_frames(idle(0))
    meshes = armour.meshes()
    armature = len(BONES) + len(meshes)
    unbind = buffer.add([matrix(bind[bone].inverse()) for bone in BONES])
    document = {
        "asset": {"version": "2.0", "generator": "Tickwire's soldier generator"},
        "scene": 0,
        "scenes": [{"name": "Soldier", "nodes": [armature]}],
        "nodes": [
            *(bone_node(bone, rest[bone]) for bone in BONES),
            *({"name": name, "mesh": index, "skin": 0} for index, name in enumerate(meshes)),
            {"name": "Armature", "children": [INDEX["hips"], *range(len(BONES), armature)]},
        ],
        "skins": [{"joints": list(INDEX.values()), "inverseBindMatrices": unbind}],
        "materials": [{"name": name, **material} for name, material in MATERIALS.items()],
        "meshes": [mesh(buffer, name, pieces, bind) for name, pieces in meshes.items()],
        "animations": [animation(buffer, name, rest) for name in CLIPS],
        "accessors": buffer.accessors,
        "bufferViews": buffer.views,
        "buffers": [{"byteLength": len(buffer.data)}],
    }
    text = json.dumps(document, separators=(",", ":")).encode()
    parts = {b"JSON": text + b" " * (-len(text) % 4), b"BIN\0": bytes(buffer.data)}
    chunks = b"".join(struct.pack("<I", len(part)) + kind + part for kind, part in parts.items())
    return b"glTF" + struct.pack("<II", 2, 12 + len(chunks)) + chunks
