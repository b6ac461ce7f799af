"""The soldier's animations, each a posture for every phase from 0 to 1."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

from skeleton import ANKLE, FOREGRIP, MAGAZINE_WELL, Posture
from space import Frame, Vec, X, Y, Z, about, angles

FRAMES_PER_SECOND = 30
STRIDE_FRAMES = 16


@dataclass(frozen=True)
class Gait:
    speed: float
    # The share of a cycle that a foot spends on the ground.
    contact: float
    hips: Vec
    lean: float
    lift: float
    bounce: float
    # How far the hips turn towards a sideways step, so that the legs pass each other.
    swivel: float


RUN = Gait(speed=6.0, contact=0.25, hips=Vec(0, 0.9, -0.03), lean=9, lift=0.3, bounce=0.022, swivel=52)
CREEP = Gait(speed=3.0, contact=0.36, hips=Vec(0, 0.47, -0.22), lean=38, lift=0.09, bounce=0.008, swivel=34)


def idle(phase: float) -> Posture:
    breath = math.sin(phase * math.tau)
    feet = (Frame(Vec(0.15, ANKLE, 0.1), angles(yaw=2)), Frame(Vec(-0.16, ANKLE, -0.11), angles(yaw=-32)))
    return Posture(Vec(0, 0.95 + 0.004 * breath, -0.02), -16, 3 + 0.8 * breath, feet)


def crouch_idle(phase: float) -> Posture:
    breath = math.sin(phase * math.tau)
    feet = (Frame(Vec(0.18, ANKLE, 0.14), angles(yaw=4)), Frame(Vec(-0.17, 0.18, -0.2), angles(32, -22)))
    return Posture(Vec(0, 0.45 + 0.004 * breath, -0.22), -12, 36 + 0.8 * breath, feet)


def air(phase: float) -> Posture:
    drift = 0.025 * math.sin(phase * math.tau)
    feet = (Frame(Vec(0.15, 0.38 + drift, 0.14), angles(18)), Frame(Vec(-0.15, 0.26 - drift, -0.25), angles(48, -15)))
    return Posture(Vec(0, 0.95, -0.03), -10, 7, feet)


def footfall(gait: Gait, phase: float) -> tuple[float, float]:
    """How far ahead and how high a foot is. On the ground it moves back at the gait's speed, so it does not slide."""
    reach = gait.speed * STRIDE_FRAMES / FRAMES_PER_SECOND * gait.contact / 2.0
    if phase < gait.contact:
        return reach * (1.0 - 2.0 * phase / gait.contact), 0.0
    swing = (phase - gait.contact) / (1.0 - gait.contact)
    follow_through = 0.55 * math.sin(swing * math.tau) * abs(math.cos(swing * math.pi))
    return -reach * (math.cos(swing * math.pi) + follow_through), gait.lift * math.sin(swing**0.75 * math.pi)


def stride(gait: Gait, way: Vec, phase: float) -> Posture:
    facing = gait.swivel * way.x - 6.0
    lane = angles(yaw=facing)(X) * 0.125

    def foot(sign: float, delay: float) -> Frame:
        ahead, height = footfall(gait, (phase + delay) % 1.0)
        trailing = max(0.0, -ahead * way.dot(angles(yaw=facing)(Z)))
        toe_down = 55.0 * trailing + 80.0 * height
        ankle = Vec(0, ANKLE + height + 0.2 * trailing, gait.hips.z * 0.2) + lane * sign + way * (ahead - 0.04)
        return Frame(ankle, angles(toe_down, facing))

    bounce = -gait.bounce * math.cos((phase - gait.contact / 2.0) * 2.0 * math.tau)
    twist = -7.0 * way.z * math.cos(phase * math.tau)
    return Posture(gait.hips + Y * bounce, facing + twist, gait.lean + 4.0 * way.z, (foot(1, 0), foot(-1, 0.5)))


def eased(phase: float, *keys: tuple[float, Vec]) -> Vec:
    """Passes through keys of a phase and a value, coming to rest at each."""
    for (start, before), (end, after) in zip(keys, keys[1:]):
        if phase <= end:
            fraction = max(0.0, (phase - start) / (end - start))
            return before + (after - before) * (fraction * fraction * (3.0 - 2.0 * fraction))
    return keys[-1][1]


def fire(phase: float) -> Posture:
    kick = eased(phase, (0, Vec()), (1 / 6, X), (1, Vec())).x
    return replace(idle(0), rifle=idle(0).rifle * Frame(Vec(0, 0.012, -0.055) * kick, angles(-5 * kick)))


def reload(phase: float) -> Posture:
    tilt = eased(phase, (0, Vec()), (0.16, X), (0.84, X), (1, Vec())).x
    belt, below = Vec(0.2, -0.26, -0.16), Vec(0, -0.13, 0)
    carry = eased(phase, (0.2, Vec()), (0.3, below), (0.45, belt), (0.52, belt), (0.68, below), (0.76, Vec()))
    grip = MAGAZINE_WELL + Vec(0.06, -0.13, -0.04)
    wrist = eased(phase, (0.04, FOREGRIP), (0.2, grip), (0.8, grip), (0.96, FOREGRIP)) + carry
    rifle = idle(0).rifle * Frame(Vec(0.04, -0.04, 0.02) * tilt, angles(-22 * tilt, 18 * tilt, 20 * tilt))
    return replace(idle(0), rifle=rifle, left_wrist=wrist, magazine=MAGAZINE_WELL + carry)


def still(posture: Posture) -> Callable[[float], Posture]:
    return lambda _phase: posture


# How each weapon is held, in the order of their slots.
STANCES = {
    "rifle": idle(0),
    "launcher": replace(idle(0), rifle=Frame(Vec(-0.21, 0.17, 0.13)), left_wrist=Vec(0.05, -0.1, 0.2)),
    "shotgun": replace(idle(0), rifle=Frame(Vec(-0.14, -0.22, 0.2)), left_wrist=Vec(0.05, -0.06, 0.2)),
    "sniper": replace(idle(0), rifle=Frame(Vec(-0.08, 0.13, 0.3)), left_wrist=Vec(0.045, -0.085, 0.2)),
}

# Each clip's length in frames, and its postures. Godot's importer takes "-loop" off a name, and loops that clip.
CLIPS: dict[str, tuple[int, Callable[[float], Posture]]] = {
    "idle-loop": (90, idle),
    "crouch_idle-loop": (90, crouch_idle),
    "air-loop": (30, air),
    "fire": (6, fire),
    "reload": (45, reload),
}
for _name, _sign in {"left": -1.0, "right": 1.0}.items():
    CLIPS[f"lean_{_name}"] = (1, still(replace(idle(0), tilt=about(Z, 20 * _sign))))
    # This one is added to a back that is bent forward, which brings its axis level.
    CLIPS[f"crouch_lean_{_name}"] = (1, still(replace(idle(0), tilt=about(angles(-33)(Z), 23 * _sign))))
for _name, _posture in STANCES.items():
    CLIPS[f"hold_{_name}"] = (1, still(_posture))
for _name, _way in {"forward": Z, "back": Z * -1.0, "left": X, "right": X * -1.0}.items():
    CLIPS[f"run_{_name}-loop"] = (STRIDE_FRAMES, partial(stride, RUN, _way))
    CLIPS[f"crouch_{_name}-loop"] = (STRIDE_FRAMES, partial(stride, CREEP, _way))
