class_name ArenaPalette
extends RefCounted
## The colours that soldiers are dealt, and that players choose from.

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
