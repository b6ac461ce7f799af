"""Writes the horde example's meshes and sounds into the folder above."""

from pathlib import Path

import sounds
from mesh import Mesh
from models import MODELS

folder = Path(__file__).resolve().parent.parent
for model in MODELS:
    mesh = Mesh()
    model(mesh)
    mesh.write(folder / f"{model.__name__}.obj")
for name, notes in sounds.SOUNDS.items():
    sounds.write(folder / f"{name}.wav", notes)
