extends Node
## Asks the LAN, the hub and Steam for servers, and keeps their answers.

## There is another answer, or another reason for having none.
signal changed

## In the order of the browser's tabs.
enum Source { LAN, INTERNET, STEAM, FAVOURITES }

## As many as a [NetBrowser] keeps.
const _MAX_PINGS: int = 512
const _UNANSWERED: Dictionary = {
	"level": "", "players": 0, "bots": 0, "max_players": 0, "compatible": true, "is_unanswered": true
}

var _session: NetSession
var _hub: NetHub
var _steam: NetSteam
var _source: Source = Source.LAN
var _favourites: Dictionary[String, String] = {}
## Servers by address: those that the hub or Steam lists, and those that have answered this machine itself.
var _listed: Dictionary[String, Dictionary] = {}
var _heard: Dictionary[String, Dictionary] = {}
var _asker: NetBrowser
var _pings: int = 0
var _hub_note: String = ""


func attach(session: NetSession, hub: NetHub, steam: NetSteam) -> void:
	_session = session
	_hub = hub
	_steam = steam
	if hub != null:
		hub.server_found.connect(_on_hub_server)
		hub.refresh_finished.connect(_on_hub_finished)
		hub.failed.connect(_on_hub_failed)
	if steam != null:
		steam.server_found.connect(_on_steam_server)


## Forgets the last search. [param favourites] has a name for each address.
func start(source: Source, favourites: Dictionary[String, String]) -> void:
	_source = source
	_favourites = favourites
	_listed.clear()
	_heard.clear()
	_renew_asker()
	if source == Source.LAN:
		_asker.refresh()
	elif source == Source.FAVOURITES:
		for address: String in favourites:
			_ping(address)
	if _wants(Source.INTERNET) and is_instance_valid(_hub):
		_hub_note = tr("Asking the hub...")
		_hub.refresh()
	if _wants(Source.STEAM) and is_instance_valid(_steam) and _steam.sign_in() == OK:
		_steam.refresh()
	changed.emit()


func get_servers() -> Array[Dictionary]:
	var servers: Array[Dictionary] = []
	var by_address: Dictionary = {Source.LAN: _heard, Source.FAVOURITES: _favourites}.get(_source, _listed)
	for address: String in by_address:
		# What the hub lists comes first, since only that has a key to pin.
		var heard: Dictionary = _heard.get(address, _heard.get(_asker.normalize_address(address), {}))
		var server: Dictionary = _listed.get(address, {}).merged(heard)
		if server.is_empty():
			server = _UNANSWERED.merged({"name": _favourites[address]})
		# A favourite goes by the address as it was typed.
		server.address = address
		servers.append(server)
	return servers


## What to show in place of an empty list.
func get_note() -> String:
	match _source:
		Source.INTERNET:
			return _hub_note
		Source.STEAM:
			var problem: String = _steam.get_problem() if is_instance_valid(_steam) else ""
			return tr("No servers found on Steam") if problem.is_empty() else problem
		Source.FAVOURITES:
			return tr("No favourites yet. Choose a server on another tab, and press Favourite.")
	return tr("No servers found on this network")


func _wants(source: Source) -> bool:
	return _source == source or (_source == Source.FAVOURITES and not _favourites.is_empty())


## A new one, so that no late answer to the last search is taken for one to this.
func _renew_asker() -> void:
	if _asker != null:
		_asker.server_found.disconnect(_on_heard)
		_asker.queue_free()
	_pings = 0
	_asker = NetBrowser.new()
	_asker.game = _session.game
	_asker.bind_address = _session.bind_address
	if _session.port != 0:
		_asker.port = _session.port
	_asker.server_found.connect(_on_heard)
	add_child(_asker)


## Asks a server directly, if it has an IP address that can be reached from the session's.
func _ping(address: String) -> void:
	var target: String = _asker.normalize_address(address)
	var is_reachable: bool = _is_loopback(target) or not _is_loopback(_asker.normalize_address(_session.bind_address))
	if not target.is_empty() and is_reachable and _pings < _MAX_PINGS:
		_pings += 1
		_asker.query(target)


func _is_loopback(normalized: String) -> bool:
	return normalized.begins_with("127.") or normalized.begins_with("[::1]:")


func _on_heard(server: Dictionary) -> void:
	_heard[server.address] = server
	changed.emit()


func _on_hub_server(server: Dictionary) -> void:
	if _wants(Source.INTERNET):
		_listed[server.address] = server
		if _source == Source.INTERNET:
			_ping(server.address)
		changed.emit()


func _on_steam_server(server: Dictionary) -> void:
	if _wants(Source.STEAM):
		_listed[server.address] = server
		changed.emit()


func _on_hub_finished() -> void:
	_hub_note = tr("The hub lists no servers for this game")
	changed.emit()


func _on_hub_failed(method: StringName, reason: String) -> void:
	if method == &"refresh":
		_hub_note = reason
		changed.emit()
