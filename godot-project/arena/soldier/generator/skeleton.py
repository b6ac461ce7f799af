"""The soldier's bones, and how a posture of a few targets becomes a frame for each."""

import math
from dataclasses import dataclass

from space import Frame, Turn, Vec, X, Y, angles, hanging

SIDES = {"left": 1.0, "right": -1.0}
UPPER_ARM, FOREARM, THIGH, SHIN, ANKLE = 0.28, 0.27, 0.43, 0.42, 0.09
# The left shoulder leads, as it does behind a rifle.
BLADE = -22.0
# Where the magazine sits in the rifle's frame, whose origin is above the grip.
MAGAZINE_WELL = Vec(0, -0.05, 0.13)
FOREGRIP = Vec(0.045, -0.085, 0.24)

# Each bone's parent and its offset there. Parents come first, and limbs hang along their own -Y.
BONES: dict[str, tuple[str | None, Vec]] = {
    "hips": (None, Vec()),
    "spine": ("hips", Vec(0, 0.09, 0)),
    "chest": ("spine", Vec(0, 0.17, 0)),
    "neck": ("chest", Vec(0, 0.27, 0)),
    "head": ("neck", Vec(0, 0.06, 0)),
    # Both arms and the rifle hang from one bone, so that aiming cannot pull the hands off the grips.
    "shoulders": ("chest", Vec(0, 0.19, 0)),
    "rifle": ("shoulders", Vec()),
    "magazine": ("rifle", MAGAZINE_WELL),
}
for _side, _sign in SIDES.items():
    BONES |= {
        f"{_side}_upper_arm": ("shoulders", Vec(0.24 * _sign, 0, 0)),
        f"{_side}_forearm": (f"{_side}_upper_arm", Vec(0, -UPPER_ARM, 0)),
        f"{_side}_hand": (f"{_side}_forearm", Vec(0, -FOREARM, 0)),
        f"{_side}_thigh": ("hips", Vec(0.105 * _sign, -0.04, 0)),
        f"{_side}_shin": (f"{_side}_thigh", Vec(0, -THIGH, 0)),
        f"{_side}_foot": (f"{_side}_shin", Vec(0, -SHIN, 0)),
    }


def below(top: str) -> list[str]:
    """Every bone that hangs from one."""
    return [each for bone, (parent, _) in BONES.items() if parent == top for each in (bone, *below(bone))]


@dataclass(frozen=True)
class Posture:
    """Positions are in the model's frame unless they say otherwise, and angles are in degrees."""

    hips: Vec
    hips_yaw: float
    lean: float
    # The ankles, left then right.
    feet: tuple[Frame, Frame]
    # The rifle, from the point between the shoulders.
    rifle: Frame = Frame(Vec(-0.13, 0.0, 0.27))
    # In the rifle's frame.
    left_wrist: Vec = FOREGRIP
    magazine: Vec = MAGAZINE_WELL
    # How each of the two joints of the back is then turned.
    tilt: Turn = Turn()


def solve(posture: Posture) -> dict[str, Frame]:
    """Every bone in the model's frame."""
    frames = {"hips": Frame(posture.hips, angles(posture.lean * 0.5, posture.hips_yaw))}

    def joint(bone: str) -> Vec:
        parent, offset = BONES[bone]
        return frames[str(parent)](offset)

    def place(bone: str, turn: Turn) -> None:
        frames[bone] = Frame(joint(bone), turn)

    def reach(upper: str, lower: str, lengths: tuple[float, float], target: Vec, bend: Vec) -> None:
        """Bends a two-bone limb towards `bend` until its end is on the target, with its +Z outside the joint."""
        span = target - joint(upper)
        distance, along = min(span.length(), sum(lengths) - 0.004), span.unit()
        hinge = along.cross(bend).unit() * -1.0
        ahead = (distance**2 + lengths[0] ** 2 - lengths[1] ** 2) / (2.0 * distance)
        middle = along * ahead + along.cross(hinge) * math.sqrt(lengths[0] ** 2 - ahead**2)
        place(upper, hanging(middle, hinge))
        place(lower, hanging(along * distance - middle, hinge))

    place("spine", angles(posture.lean) * angles(yaw=(posture.hips_yaw + BLADE) / 2.0))
    place("chest", angles(posture.lean) * angles(yaw=BLADE))
    place("neck", angles(posture.lean * 0.5, BLADE / 2.0))
    place("head", Turn())
    place("shoulders", angles(yaw=BLADE))
    rifle = frames["rifle"] = Frame(frames["shoulders"].origin) * posture.rifle
    frames["magazine"] = rifle * Frame(posture.magazine)
    wrists = (posture.left_wrist, Vec(-0.025, -0.105, -0.075))
    for (side, sign), wrist, foot in zip(SIDES.items(), wrists, posture.feet):
        reach(f"{side}_upper_arm", f"{side}_forearm", (UPPER_ARM, FOREARM), rifle(wrist), X * (0.8 * sign) - Y)
        fingers = Vec(-0.6, 0.45, 0.7) if sign > 0 else Vec(0.3, 0.2, 1.0)
        place(f"{side}_hand", hanging(rifle.turn(fingers), frames[f"{side}_forearm"].turn(X)))
        # Knees point along the toes, and rise when the foot is ahead.
        knee_axis = angles(yaw=posture.hips_yaw + 10.0 * sign)(X)
        bend = (foot.origin - joint(f"{side}_thigh")).cross(knee_axis)
        reach(f"{side}_thigh", f"{side}_shin", (THIGH, SHIN), foot.origin, bend)
        place(f"{side}_foot", foot.turn)
    for bone in ("spine", "chest"):
        pivot = Frame(frames[bone].origin)
        bend = pivot * Frame(turn=posture.tilt) * pivot.inverse()
        frames |= {moved: bend * frames[moved] for moved in (bone, *below(bone))}
    return frames


def local_frames(posture: Posture) -> dict[str, Frame]:
    """Every bone in its parent's frame."""
    frames = solve(posture)
    parents = {bone: frames[parent] if parent else Frame() for bone, (parent, _) in BONES.items()}
    return {bone: parent.inverse() * frames[bone] for bone, parent in parents.items()}
