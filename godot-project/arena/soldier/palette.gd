class_name ArenaPalette
extends RefCounted
## The colours that soldiers are dealt, and that players choose from. The first two are the teams'.

const COLORS: Array[Color] = [
	Color("ff4d4d"),
	Color("38b6ff"),
	Color("ffd23f"),
	Color("4ade80"),
	Color("ff7ad9"),
	Color("ff9233"),
	Color("a78bfa"),
	Color("f1f5f9"),
]


static func of_team(team: int) -> Color:
	return COLORS[team - 1]


## The colour of a soldier or a barrier. A team's comes first, since a player can write its own to look like an enemy.
static func of(view: NetView3D) -> Color:
	return view.color if view.player == null or view.player.team == 0 else of_team(view.player.team)
