"""Writes soldier.glb and soldier_model.tscn. Run it with `python3 -B godot-project/arena/soldier/generator`."""

from pathlib import Path

from gltf import glb
from scene import tscn

folder = Path(__file__).resolve().parent.parent
(folder / "soldier.glb").write_bytes(glb())
(folder / "soldier_model.tscn").write_bytes(tscn().encode())
