"""Vectors, rotations and rigid frames, in glTF's axes: Y is up, the soldier faces +Z and its left is +X."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass


@dataclass(frozen=True)
class Vec:
    x: float = 0.0
    y: float = 0.0
    z: float = 0.0

    def __iter__(self) -> Iterator[float]:
        return iter((self.x, self.y, self.z))

    def __add__(self, other: Vec) -> Vec:
        return Vec(self.x + other.x, self.y + other.y, self.z + other.z)

    def __sub__(self, other: Vec) -> Vec:
        return self + other * -1.0

    def __mul__(self, factor: float) -> Vec:
        return Vec(self.x * factor, self.y * factor, self.z * factor)

    def dot(self, other: Vec) -> float:
        return self.x * other.x + self.y * other.y + self.z * other.z

    def cross(self, other: Vec) -> Vec:
        x, y, z = other
        return Vec(self.y * z - self.z * y, self.z * x - self.x * z, self.x * y - self.y * x)

    def length(self) -> float:
        return math.sqrt(self.dot(self))

    def unit(self) -> Vec:
        return self * (1.0 / self.length())


X, Y, Z = Vec(1, 0, 0), Vec(0, 1, 0), Vec(0, 0, 1)


@dataclass(frozen=True)
class Turn:
    """A unit quaternion."""

    axis: Vec = Vec()
    w: float = 1.0

    def __iter__(self) -> Iterator[float]:
        return iter((*self.axis, self.w))

    def __mul__(self, other: Turn) -> Turn:
        axis = other.axis * self.w + self.axis * other.w + self.axis.cross(other.axis)
        return Turn(axis, self.w * other.w - self.axis.dot(other.axis))

    def __call__(self, vector: Vec) -> Vec:
        return vector + self.axis.cross(self.axis.cross(vector) + vector * self.w) * 2.0

    def inverse(self) -> Turn:
        return Turn(self.axis * -1.0, self.w)


def about(axis: Vec, degrees: float) -> Turn:
    half = math.radians(degrees) / 2.0
    return Turn(axis * math.sin(half), math.cos(half))


def angles(pitch: float = 0.0, yaw: float = 0.0, roll: float = 0.0) -> Turn:
    """In degrees. Pitch leans forward, yaw turns left and roll leans right."""
    return about(Y, yaw) * about(X, pitch) * about(Z, roll)


def hanging(direction: Vec, hinge: Vec) -> Turn:
    """The rotation of a limb whose -Y points along `direction`, and whose X lies along `hinge`."""
    up = direction.unit() * -1.0
    swing = about(Y.cross(up).unit(), math.degrees(math.acos(up.y)))
    twist = math.atan2(swing(X).cross(hinge).dot(up), swing(X).dot(hinge))
    return about(up, math.degrees(twist)) * swing


@dataclass(frozen=True)
class Frame:
    origin: Vec = Vec()
    turn: Turn = Turn()

    def __call__(self, point: Vec) -> Vec:
        return self.origin + self.turn(point)

    def __mul__(self, child: Frame) -> Frame:
        return Frame(self(child.origin), self.turn * child.turn)

    def inverse(self) -> Frame:
        return Frame(self.turn.inverse()(self.origin * -1.0), self.turn.inverse())
