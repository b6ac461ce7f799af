"""The Godot scene that turns the model to face -Z, fits hitboxes to its armour and gives it its AnimationTree."""

from dataclasses import dataclass

from skeleton import SIDES
from space import Vec

FOLDER = "res://godot-project/arena/soldier"
SKELETON = "Model/Armature/Skeleton3D"


@dataclass(frozen=True)
class Hitbox:
    name: str
    bone: str
    centre: Vec
    shape: str
    size: str


def sphere(name: str, bone: str, centre: Vec, radius: float) -> Hitbox:
    return Hitbox(name, bone, centre, "SphereShape3D", f"radius = {radius}")


def capsule(name: str, bone: str, centre: Vec, radius: float, height: float) -> Hitbox:
    return Hitbox(name, bone, centre, "CapsuleShape3D", f"radius = {radius}\nheight = {height}")


def box(name: str, bone: str, centre: Vec, size: Vec) -> Hitbox:
    return Hitbox(name, bone, centre, "BoxShape3D", f"size = Vector3{tuple(size)}")


def hitboxes() -> list[Hitbox]:
    found = [
        sphere("head", "head", Vec(0, 0.122, 0.008), 0.142),
        capsule("neck", "neck", Vec(0, 0.015, 0), 0.075, 0.17),
        box("chest", "chest", Vec(0, 0.12, -0.012), Vec(0.36, 0.28, 0.31)),
        box("belly", "spine", Vec(0, 0.075, 0.008), Vec(0.28, 0.21, 0.225)),
        box("hips", "hips", Vec(0, -0.015, -0.004), Vec(0.33, 0.2, 0.26)),
    ]
    for side in SIDES:
        found += [
            sphere(f"{side}_shoulder", f"{side}_upper_arm", Vec(0, -0.015, 0), 0.105),
            capsule(f"{side}_upper_arm", f"{side}_upper_arm", Vec(0, -0.17, 0), 0.063, 0.32),
            capsule(f"{side}_forearm", f"{side}_forearm", Vec(0, -0.12, 0), 0.062, 0.32),
            sphere(f"{side}_hand", f"{side}_hand", Vec(0, -0.05, 0), 0.06),
            capsule(f"{side}_thigh", f"{side}_thigh", Vec(0, -0.19, 0.008), 0.095, 0.5),
            sphere(f"{side}_knee", f"{side}_shin", Vec(0, 0, 0.015), 0.08),
            capsule(f"{side}_shin", f"{side}_shin", Vec(0, -0.22, 0), 0.076, 0.42),
            box(f"{side}_foot", f"{side}_foot", Vec(0, -0.035, 0.055), Vec(0.13, 0.11, 0.28)),
        ]
    return found


def attachment(bone: str) -> str:
    """Leaves the index out, since the importer chooses it and the engine finds it from the name."""
    return f'[node name="{bone}" type="BoneAttachment3D" parent="{SKELETON}"]\nbone_name = "{bone}"'


def tscn() -> str:
    shapes = hitboxes()
    sections = [
        "[gd_scene format=3]",
        f'[ext_resource type="Script" path="{FOLDER}/soldier_model.gd" id="script"]\n'
        f'[ext_resource type="PackedScene" path="{FOLDER}/soldier.glb" id="model"]\n'
        f'[ext_resource type="AnimationNodeBlendTree" path="{FOLDER}/soldier_tree.tres" id="tree"]',
        *(f'[sub_resource type="{hitbox.shape}" id="{hitbox.name}"]\n{hitbox.size}' for hitbox in shapes),
        '[node name="SoldierModel" type="Node3D"]\nscript = ExtResource("script")',
        '[node name="Model" parent="." instance=ExtResource("model")]\n'
        "transform = Transform3D(-1, 0, 0, 0, 1, 0, 0, 0, -1, 0, 0, 0)",
    ]
    for bone in dict.fromkeys(hitbox.bone for hitbox in shapes):
        sections.append(attachment(bone))
        sections += [
            f'[node name="{hitbox.name}" type="CollisionShape3D" parent="{SKELETON}/{bone}"]\n'
            f'position = Vector3{tuple(hitbox.centre)}\nshape = SubResource("{hitbox.name}")'
            for hitbox in shapes
            if hitbox.bone == bone
        ]
    sections += [
        attachment("rifle"),
        f'[node name="Muzzle" type="Marker3D" parent="{SKELETON}/rifle"]\nunique_name_in_owner = true\n'
        "transform = Transform3D(-1, 0, 0, 0, 1, 0, 0, 0, -1, 0, 0.01, 0.57)",
        '[node name="AnimationTree" type="AnimationTree" parent="."]\nroot_node = NodePath("../Model")\n'
        'tree_root = ExtResource("tree")\nanim_player = NodePath("../Model/AnimationPlayer")\n'
        "parameters/hold/blend_amount = 1.0",
        '[editable path="Model"]',
    ]
    return "\n\n".join(sections) + "\n"
