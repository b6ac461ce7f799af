"""The soldier's looks: rigid, flat-shaded pieces, each modelled in the frame of the bone that carries it."""

from collections.abc import Iterator
from dataclasses import dataclass

from skeleton import SIDES
from space import Frame, Vec, angles

# A surface's name and an sRGB colour. The "armour" surface is grey, because its material tints it.
Paint = tuple[str, tuple[float, float, float]]
PLATE: Paint = ("armour", (1.0, 1.0, 1.0))
SHADE: Paint = ("armour", (0.72, 0.72, 0.72))
SUIT: Paint = ("gear", (0.27, 0.29, 0.34))
STEEL: Paint = ("gear", (0.47, 0.5, 0.56))
TRIM: Paint = ("gear", (0.85, 0.86, 0.88))
GLOW: Paint = ("visor", (1.0, 1.0, 1.0))

# A cross-section: its height, half its width, half its depth, and how far forward its middle is.
Ring = tuple[float, float, float, float]


@dataclass(frozen=True)
class Piece:
    bone: str
    paint: Paint
    # Convex, and counter-clockwise from outside.
    faces: list[list[Vec]]


def loft(bone: str, paint: Paint, *rings: Ring, at: Frame = Frame(), bevel: float = 0.45) -> Piece:
    """Skins rectangles with cut corners, given from the bottom up."""

    def outline(ring: Ring) -> list[Vec]:
        y, width, depth, forward = ring
        cut = bevel * min(width, depth)
        half = [(width - cut, depth), (width, depth - cut), (width, cut - depth), (width - cut, -depth)]
        return [at(Vec(x * sign, y, z * sign + forward)) for sign in (1, -1) for x, z in half]

    loops = [outline(ring) for ring in rings]
    walls = [[low[i - 1], low[i], high[i], high[i - 1]] for low, high in zip(loops, loops[1:]) for i in range(8)]
    return Piece(bone, paint, [loops[0][::-1], *walls, loops[-1]])


def block(bone: str, paint: Paint, centre: Vec, half: Vec, pitch: float = 0.0) -> Piece:
    rings = [(y, half.x, half.z, 0.0) for y in (-half.y, half.y)]
    return loft(bone, paint, *rings, at=Frame(centre, angles(pitch)), bevel=0.3)


def head() -> Iterator[Piece]:
    yield loft("neck", SUIT, (-0.03, 0.062, 0.062, 0), (0.09, 0.055, 0.055, 0))
    shell = [(0.03, 0.095, 0.1, -0.005), (0.09, 0.116, 0.122, 0), (0.18, 0.114, 0.124, 0), (0.23, 0.088, 0.098, -0.005)]
    yield loft("head", PLATE, *shell, (0.252, 0.045, 0.055, -0.008), bevel=0.55)
    yield loft("head", SUIT, (0.068, 0.088, 0.06, 0.066), (0.158, 0.108, 0.066, 0.065), bevel=0.7)
    yield loft("head", GLOW, (0.088, 0.08, 0.05, 0.085), (0.14, 0.098, 0.055, 0.084), bevel=0.75)
    yield loft("head", PLATE, (0.152, 0.106, 0.07, 0.078), (0.19, 0.095, 0.06, 0.06), bevel=0.7)
    yield loft("head", STEEL, (-0.005, 0.04, 0.04, 0.075), (0.075, 0.066, 0.055, 0.084), bevel=0.6)
    yield loft("head", TRIM, (0.17, 0.02, 0.129, 0), (0.235, 0.02, 0.104, -0.005), (0.26, 0.016, 0.058, -0.008))
    for sign in SIDES.values():
        ear = Frame(Vec(0, 0.105, -0.015), angles(roll=-90 * sign))
        yield loft("head", STEEL, (0.1, 0.048, 0.048, 0), (0.134, 0.036, 0.036, 0), at=ear, bevel=0.58)


def torso() -> Iterator[Piece]:
    yield loft("hips", SUIT, (-0.12, 0.1, 0.085, 0), (-0.03, 0.17, 0.115, 0), (0.09, 0.145, 0.105, 0))
    yield loft("hips", STEEL, (0.02, 0.172, 0.124, 0), (0.075, 0.165, 0.122, 0))
    yield block("hips", TRIM, Vec(0, 0.047, 0.122), Vec(0.035, 0.024, 0.012))
    yield loft("hips", SHADE, (-0.09, 0.06, 0.02, 0.098), (0.02, 0.08, 0.025, 0.108))
    yield block("hips", SHADE, Vec(0, 0.0, -0.125), Vec(0.1, 0.05, 0.025))
    yield loft("spine", SUIT, (-0.04, 0.135, 0.1, 0), (0.08, 0.135, 0.1, 0), (0.22, 0.155, 0.11, 0))
    for y, width in ((0.015, 0.075), (0.08, 0.09)):
        yield loft("spine", SHADE, (y, width - 0.01, 0.025, 0.088), (y + 0.052, width, 0.03, 0.095))
    ribs = [(-0.025, 0.15, 0.115, 0), (0.09, 0.195, 0.145, 0.008), (0.2, 0.2, 0.135, 0.003), (0.26, 0.15, 0.09, -0.005)]
    yield loft("chest", PLATE, *ribs)
    yield loft("chest", STEEL, (0.24, 0.1, 0.095, -0.005), (0.29, 0.088, 0.082, -0.012), bevel=0.58)
    yield loft("chest", TRIM, (0.04, 0.04, 0.02, 0.125), (0.11, 0.11, 0.022, 0.143), (0.19, 0.12, 0.02, 0.132))
    yield block("chest", GLOW, Vec(0, 0.135, 0.16), Vec(0.035, 0.01, 0.008))
    yield loft("chest", STEEL, (0.0, 0.1, 0.035, -0.135), (0.06, 0.125, 0.045, -0.15), (0.24, 0.12, 0.045, -0.145))
    yield block("chest", PLATE, Vec(0, 0.15, -0.19), Vec(0.055, 0.08, 0.015))
    for sign in SIDES.values():
        yield block("chest", GLOW, Vec(0.083 * sign, 0.15, -0.192), Vec(0.009, 0.055, 0.007))
        yield block("hips", STEEL, Vec(0.115 * sign, 0.02, 0.11), Vec(0.032, 0.042, 0.024))


def arm(side: str) -> Iterator[Piece]:
    upper, lower, hand = f"{side}_upper_arm", f"{side}_forearm", f"{side}_hand"
    yield loft(upper, SUIT, (-0.3, 0.045, 0.045, 0), (-0.15, 0.058, 0.06, 0), (0.0, 0.055, 0.055, 0))
    pauldron = [(-0.095, 0.078, 0.08, 0), (-0.02, 0.097, 0.097, 0), (0.045, 0.085, 0.085, 0), (0.085, 0.045, 0.045, 0)]
    yield loft(upper, PLATE, *pauldron, bevel=0.56)
    yield loft(upper, TRIM, (-0.118, 0.07, 0.072, 0), (-0.095, 0.078, 0.08, 0), bevel=0.56)
    yield loft(lower, STEEL, (-0.05, 0.05, 0.052, 0), (0.0, 0.055, 0.06, 0.005), (0.04, 0.035, 0.035, 0.005))
    yield loft(lower, PLATE, (-0.235, 0.044, 0.044, 0), (-0.1, 0.062, 0.064, 0), (-0.05, 0.056, 0.058, 0))
    yield loft(lower, SUIT, (-0.28, 0.034, 0.034, 0), (-0.22, 0.036, 0.036, 0))
    yield loft(hand, STEEL, (-0.105, 0.034, 0.03, 0), (-0.06, 0.048, 0.043, 0), (0.0, 0.036, 0.034, 0))


def leg(side: str) -> Iterator[Piece]:
    thigh, shin, foot = f"{side}_thigh", f"{side}_shin", f"{side}_foot"
    yield loft(thigh, SUIT, (-0.45, 0.058, 0.06, 0), (-0.12, 0.084, 0.09, 0), (0.04, 0.07, 0.08, 0))
    yield loft(thigh, PLATE, (-0.35, 0.074, 0.08, 0.004), (-0.16, 0.094, 0.1, 0.006), (-0.09, 0.09, 0.097, 0.004))
    yield loft(shin, SUIT, (-0.42, 0.046, 0.048, 0), (0.03, 0.056, 0.056, 0))
    yield loft(shin, TRIM, (-0.07, 0.045, 0.03, 0.05), (0.0, 0.062, 0.045, 0.048), (0.06, 0.042, 0.03, 0.035))
    yield loft(shin, PLATE, (-0.35, 0.056, 0.06, 0.003), (-0.16, 0.074, 0.082, -0.004), (-0.075, 0.066, 0.07, 0))
    yield loft(foot, SUIT, (-0.09, 0.064, 0.14, 0.055), (-0.062, 0.066, 0.142, 0.055))
    yield loft(foot, STEEL, (-0.062, 0.062, 0.137, 0.055), (-0.015, 0.058, 0.11, 0.035), (0.06, 0.053, 0.058, 0))
    yield loft(foot, SHADE, (-0.06, 0.064, 0.052, 0.143), (-0.012, 0.05, 0.04, 0.128))


def rifle() -> Iterator[Piece]:
    # Lofts run up Y, so these lie down to run along the barrel, and a ring's forward offset points down.
    along = Frame(turn=angles(90))
    yield loft("rifle", SUIT, (-0.1, 0.026, 0.04, 0), (0.0, 0.03, 0.05, 0), (0.2, 0.03, 0.05, 0), at=along)
    stock = [(-0.27, 0.022, 0.062, 0.022), (-0.2, 0.022, 0.04, 0.005), (-0.1, 0.018, 0.026, 0)]
    yield loft("rifle", STEEL, *stock, at=along)
    guard = [(0.18, 0.034, 0.046, -0.004), (0.37, 0.03, 0.038, -0.004), (0.41, 0.02, 0.024, -0.008)]
    yield loft("rifle", TRIM, *guard, at=along)
    yield loft("rifle", SUIT, (0.4, 0.013, 0.013, -0.01), (0.52, 0.013, 0.013, -0.01), at=along, bevel=0.58)
    yield loft("rifle", STEEL, (0.5, 0.021, 0.021, -0.01), (0.57, 0.019, 0.019, -0.01), at=along, bevel=0.58)
    yield block("rifle", STEEL, Vec(0, 0.07, 0.08), Vec(0.018, 0.022, 0.06))
    yield block("rifle", GLOW, Vec(0, 0.008, 0.08), Vec(0.032, 0.007, 0.06))
    yield block("rifle", SUIT, Vec(0, -0.09, -0.015), Vec(0.018, 0.055, 0.024), pitch=15)
    yield block("magazine", STEEL, Vec(0, -0.06, 0.008), Vec(0.019, 0.075, 0.034), pitch=-10)


def meshes() -> dict[str, list[Piece]]:
    """The rifle is apart, so that another gun can take its place."""
    limbs = [piece for side in SIDES for limb in (arm, leg) for piece in limb(side)]
    return {"Body": [*head(), *torso(), *limbs], "Rifle": [*rifle()]}
