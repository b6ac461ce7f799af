"""The example's models. Each faces -Z, and each part of the knight has its joint at the origin."""

from mesh import Paint, around

STEEL, IRON, SHADOW = Paint("cfd8e8"), Paint("5d6788"), Paint("171428")
GOLD, LEATHER, CLOTH = Paint("ffc23d", glow=0.25), Paint("6b4032"), Paint("ffffff", dyed=1)
HIDE, BELLY, BONE = Paint("ffffff", dyed=1), Paint("b4a0c8", dyed=1), Paint("fff0d2")
STONE, BARK, CLAY = Paint("8b8ba6"), Paint("54383c"), Paint("d9794a")
EMBER, FROST, RIFT = Paint("ffd23f", glow=1), Paint("7df3ff", glow=0.7), Paint("d030b0", glow=1)
SIDES = (-1, 1)


def knight_head(m):
    m.lathe(STEEL, 8, [(0, 0), (0.27, 0), (0.31, 0.08), (0.31, 0.34), (0.22, 0.49), (0, 0.54)])
    m.lathe(GOLD, 8, [(0.31, 0.3), (0.33, 0.31), (0.33, 0.36), (0.29, 0.37)])
    m.box(SHADOW, (0.36, 0.11, 0.12), at=(0, 0.22, -0.24))
    m.box(STEEL, (0.05, 0.28, 0.06), at=(0, 0.17, -0.3))
    for side in SIDES:
        m.box(FROST, (0.06, 0.07, 0.02), at=(side * 0.1, 0.22, -0.3))
        m.spike(BONE, 0.1, 0.34, size=(0.3, 1, 1), at=(side * 0.3, 0.3, 0.02), turn=(30, 0, side * -28))
    for y, z, radius in [(0.6, 0, 0.13), (0.63, 0.17, 0.16), (0.53, 0.34, 0.14), (0.37, 0.43, 0.1)]:
        m.ball(CLOTH, (radius * 0.6, radius, radius * 1.1), 6, at=(0, y, z))


def knight_chest(m):
    m.lathe(CLOTH, 8, [(0, -0.2), (0.29, -0.2), (0.22, 0.02)], size=(1, 1, 0.85))
    m.lathe(LEATHER, 8, [(0.2, -0.02), (0.245, -0.02), (0.245, 0.06), (0.2, 0.06)], size=(1, 1, 0.85))
    m.lathe(STEEL, 8, [(0.21, 0.05), (0.29, 0.27), (0.2, 0.4)], size=(1, 1, 0.85))
    m.lathe(CLOTH, 8, [(0.18, 0.33), (0.27, 0.38), (0.2, 0.45)])
    m.box(GOLD, (0.1, 0.1, 0.04), at=(0, 0.02, -0.2))


def knight_cape(m):
    m.lathe(CLOTH, 6, [(0.35, -0.6), (0.19, 0), (0, 0)], size=(1, 1, 0.16))
    m.lathe(GOLD, 6, [(0, -0.67), (0.37, -0.67), (0.35, -0.6)], size=(1, 1, 0.16))
    m.box(GOLD, (0.13, 0.13, 0.1), at=(0, -0.3, 0), turn=(0, 0, 45))


def knight_arm(m):
    m.ball(STEEL, (0.15, 0.12, 0.15))
    m.lathe(IRON, 6, [(0.075, -0.3), (0.07, 0)])
    m.ball(LEATHER, (0.1, 0.11, 0.1), 6, at=(0, -0.34, 0))


def knight_leg(m):
    m.lathe(IRON, 6, [(0.08, -0.4), (0.1, 0)])
    m.lathe(STEEL, 6, [(0.09, -0.46), (0.115, -0.26), (0, -0.24)])
    m.box(LEATHER, (0.18, 0.12, 0.3), at=(0, -0.49, -0.05))


def sword(m):
    blade = [(0.1, 0.14), (0.13, 1), (0, 1.25)]
    m.lathe(Paint("e6f6ff", glow=0.35), 6, blade, size=(1, 1, 0.25), turn=(-90, 0, 0))
    m.box(GOLD, (0.4, 0.08, 0.07), at=(0, 0, -0.13))
    m.ball(GOLD, (0.06, 0.06, 0.06), 5, at=(0, 0, 0.15))


def shield(m):
    m.lathe(GOLD, 8, [(0, 0), (0.31, 0), (0.31, 0.05), (0.26, 0.05)], turn=(0, 0, 90))
    m.lathe(CLOTH, 8, [(0.26, 0.05), (0, 0.1)], turn=(0, 0, 90))
    m.ball(STEEL, (0.07, 0.09, 0.09), 6, at=(-0.09, 0, 0))


def crown(m):
    m.lathe(GOLD, 6, [(0.2, 0), (0.24, 0), (0.26, 0.1), (0.2, 0.1), (0.2, 0)])
    for point in range(6):
        m.lathe(GOLD, 4, [(0.09, 0), (0, 0.2)], at=around(0.22, point * 60, 0.08), turn=(-14, point * 60, 0))


def imp(m):
    m.lathe(HIDE, 7, [(0, 0.14), (0.27, 0.2), (0.39, 0.45), (0.34, 0.72), (0.16, 0.87), (0, 0.89)])
    m.box(SHADOW, (0.34, 0.11, 0.1), at=(0, 0.4, -0.31))
    m.spike(BELLY, 0.07, 0.42, 3, at=(0, 0.3, 0.28), turn=(60, 0, 0))
    for side in SIDES:
        m.box(EMBER, (0.15, 0.1, 0.08), at=(side * 0.13, 0.6, -0.31), turn=(8, side * -14, side * 22))
        m.spike(BONE, 0.04, 0.12, 3, at=(side * 0.1, 0.35, -0.36))
        m.spike(BONE, 0.08, 0.32, at=(side * 0.18, 0.77, -0.05), turn=(-10, 0, side * -24))
        m.spike(BELLY, 0.12, 0.32, 3, size=(1, 1, 0.4), at=(side * 0.31, 0.58, 0), turn=(0, 0, side * -72))
        m.box(SHADOW, (0.15, 0.2, 0.22), at=(side * 0.16, 0.1, -0.04))


def coin(m):
    profile = [(0, -0.02), (0.13, -0.02), (0.15, -0.04), (0.21, -0.03)]
    m.lathe(Paint("e89a1c", glow=0.4), 8, profile + [(r, -y) for r, y in reversed(profile)], turn=(90, 0, 0))


def pot(m):
    m.lathe(CLAY, 8, [(0, 0), (0.25, 0), (0.43, 0.4)])
    m.lathe(BONE, 8, [(0.43, 0.4), (0.42, 0.52)])
    m.lathe(CLAY, 8, [(0.42, 0.52), (0.22, 0.76), (0.3, 0.88), (0.22, 0.88)])
    m.lathe(GOLD, 8, [(0.23, 0.85), (0, 0.95)])


def pedestal(m):
    m.lathe(STONE, 6, [(0.9, 0), (0.9, 0.25), (0.6, 0.3), (0.4, 0.6), (0.34, 1.7)])
    m.lathe(GOLD, 6, [(0.34, 1.7), (0.62, 2), (0.62, 2.1), (0, 2)])


def crystal(m):
    m.lathe(FROST, 5, [(0, -0.65), (0.4, -0.1), (0.32, 0.35), (0, 0.8)])
    for shard in range(3):
        m.ball(FROST, (0.09, 0.2, 0.09), 4, 2, at=around(0.8, shard * 120, shard * 0.15 - 0.2))


def brazier(m):
    m.lathe(IRON, 6, [(0.3, 0), (0.1, 0.2), (0.08, 0.9), (0.38, 1.15), (0.38, 1.25), (0, 1.15)])
    m.lathe(Paint("f0601c", glow=1), 5, [(0.2, 1.17), (0.26, 1.35), (0, 1.85)])


def pine(m):
    m.lathe(BARK, 5, [(0.32, -1), (0.2, 1.4)])
    for tier, html in enumerate(["1f5558", "27665e", "347a64"]):
        m.spike(Paint(html), 1.8 - tier * 0.45, 2.4, 6, at=(0, 1.1 + tier * 1.3, 0), turn=(0, tier * 25, 0))


def maple(m):
    m.lathe(BARK, 5, [(0.6, -0.6), (0.3, 0.5), (0.22, 3.6)])
    m.spike(BARK, 0.18, 2.2, at=(0, 2, 0), turn=(0, 0, 42))
    m.ball(Paint("f08a3c"), (1.9, 1.4, 1.9), at=(0.2, 4.7, 0))
    m.ball(Paint("e05a3c"), (1.3, 1, 1.3), 6, at=(-1.5, 3.8, 0.4), turn=(15, 0, 10))
    m.ball(Paint("f7b04a"), (1.1, 0.9, 1.1), 6, at=(1.3, 3.7, -0.8), turn=(0, 20, 20))


def rock(m):
    m.ball(Paint("77799a"), (1.2, 1.1, 1), 5, at=(0, 0.3, 0), turn=(12, 0, 14))
    m.ball(STONE, (0.6, 0.5, 0.6), 5, 3, at=(1, 0.1, 0.5), turn=(0, 30, -20))


def tuft(m):
    for blade in range(4):
        where = {"at": around(0.1, blade * 90, 0), "turn": (-18, blade * 90, 0)}
        m.lathe(Paint("7fb56a", glow=0.12), 3, [(0.05, -0.1), (0, 0.24 + blade * 0.05)], **where)


def toadstool(m):
    for x, scale in [(0, 1), (0.25, 0.6)]:
        m.lathe(BONE, 4, [(0.05, -0.1), (0.035, 0.24)], at=(x, 0, x), size=(scale,) * 3)
        m.lathe(FROST, 6, [(0, 0.22), (0.17, 0.2), (0.11, 0.31), (0, 0.34)], at=(x, 0, x), size=(scale,) * 3)


def grave(m):
    m.box(STONE, (0.7, 1.3, 0.2), at=(0, 0.2, 0))
    m.box(STONE, (0.5, 0.5, 0.19), at=(0, 0.85, 0), turn=(0, 0, 45))
    m.box(RIFT, (0.06, 0.45, 0.22), at=(0, 0.62, 0))
    m.box(RIFT, (0.26, 0.06, 0.22), at=(0, 0.7, 0))


def roof(m):
    m.lathe(BARK, 8, [(2.4, -0.7), (3.1, 0)])
    m.lathe(Paint("3d5a94"), 8, [(3.1, 0), (3.4, 0), (1.6, 1.9), (0, 5)])
    m.spike(GOLD, 0.12, 1.4, at=(0, 4.6, 0))
    for window in range(4):
        m.box(EMBER, (0.4, 1, 0.2), at=around(2.36, window * 90, -2), turn=(0, window * 90, 0))


def banner(m):
    m.box(GOLD, (1.5, 0.1, 0.12))
    m.box(Paint("c8384a"), (1.2, 2.2, 0.05), at=(0, -1.1, 0))
    m.box(Paint("c8384a"), (0.85, 0.85, 0.045), at=(0, -2.2, 0), turn=(0, 0, 45))
    m.box(GOLD, (0.45, 0.45, 0.08), at=(0, -1.3, 0), turn=(0, 0, 45))


def portcullis(m):
    for bar in range(-5, 6):
        m.lathe(IRON, 4, [(0, 0), (0.1, 0.4), (0.1, 5)], at=(bar * 0.62, 0, 0))
    for rail in range(4):
        m.box(IRON, (7, 0.14, 0.2), at=(0, 0.9 + rail * 1.1, 0))


def barricade(m):
    m.box(LEATHER, (4, 0.22, 0.22), at=(0, 0.65, 0))
    for stake in range(7):
        profile = [(0.1, -0.85), (0.1, 0.6), (0, 0.95)]
        m.lathe(Paint("b98455"), 5, profile, at=(stake * 0.56 - 1.68, 0.65, 0), turn=(SIDES[stake % 2] * 35, 0, 0))


def rift(m):
    m.lathe(RIFT, 9, [(0, 0), (2.9, 0), (0, 0.1)], at=(0, 3, 0), turn=(90, 0, 0))
    for stone in range(9):
        lean = stone * 32 - 128
        m.lathe(Paint("2e2445"), 4, [(0, 2.4), (0.9, 3.2), (0, 5.4 - stone % 2)], at=(0, 3, 0.2), turn=(0, 0, lean))


MODELS = [knight_head, knight_chest, knight_cape, knight_arm, knight_leg, sword, shield, crown, imp, coin, pot]
MODELS += [pedestal, crystal, brazier, pine, maple, rock, tuft, toadstool, grave, roof, banner, portcullis]
MODELS += [barricade, rift]
