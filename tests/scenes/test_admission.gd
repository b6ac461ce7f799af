extends GutTest
## Who gets in and over what: passwords, keys, the rules' verdict, bans, WebSockets and reconnecting.

const Duel = preload("fixtures/duel/duel.gd")
const Guarded = preload("fixtures/duel/guarded_rules.gd")
const Proxy = preload("fixtures/proxy.gd")

var _folder


func before_each():
	_folder = DirAccess.create_temp("admission")


func _path(file):
	return _folder.get_current_dir().path_join(file)


func _server(properties = {}, game = null):
	var server = Duel.session(self, game, properties)
	assert_eq(server.serve(), OK, server.disconnect_reason)
	return server


## "in", or why not.
func _outcome(guest, address, key = ""):
	guest.join(address, key)
	await wait_until(func(): return guest.local_view != null or guest.state == NetSession.STATE_OFFLINE, 20)
	return "in" if guest.local_view != null else guest.disconnect_reason


func test_a_password_is_asked_for_and_checked():
	var server = _server({"password": "open sesame"})
	var outcomes = []
	for password in ["", "open barley", "open sesame"]:
		var applicant = Duel.session(self, null, {"password": password})
		outcomes.append(await _outcome(applicant, server.listening_address))
		assert_eq(applicant.needs_password, password != "open sesame")
	assert_eq(outcomes, ["This server needs a password.", "The password is wrong.", "in"])
	var guest = Duel.session(self, null, {"password": "x".repeat(257)})
	assert_string_contains(await _outcome(guest, server.listening_address), "at most 256 bytes")


func test_a_password_proves_the_server_too_and_each_refusal_has_its_code():
	var locked = _server({"password": "open sesame", "accept_websockets": true, "max_players": 1})
	var guest = Duel.session(self, null, {"password": "open sesame"})
	assert_string_contains(await _outcome(guest, _server().listening_address), "has no password")
	assert_eq([guest.refusal, guest.needs_password], [NetSession.REFUSAL_SERVER_UNPROVEN, false])
	assert_eq(await _outcome(guest, "ws://" + locked.listening_address), "in")
	assert_eq(guest.refusal, NetSession.REFUSAL_NONE)
	var codes = []
	for password in ["", "open barley", "open sesame"]:
		var late = Duel.session(self, null, {"password": password})
		await _outcome(late, "ws://" + locked.listening_address)
		codes.append(late.refusal)
	assert_eq(codes, [NetSession.REFUSAL_PASSWORD_MISSING, NetSession.REFUSAL_PASSWORD_WRONG, NetSession.REFUSAL_FULL])


## The whole of a server's answer to A2S_PLAYER.
func _public_roster(address):
	var socket = PacketPeerUDP.new()
	socket.bind(0, "127.0.0.1")
	socket.set_dest_address("127.0.0.1", address.get_slice(":", 1).to_int())
	var reply = PackedByteArray([0, 0, 0, 0, 0, 255, 255, 255, 255])
	for _round in 2:
		socket.put_packet(PackedByteArray([255, 255, 255, 255, 0x55]) + reply.slice(5))
		await wait_until(func(): return socket.get_available_packet_count() > 0, 10)
		reply = socket.get_packet()
	return reply


func test_a_locked_server_names_no_players():
	var counts = []
	for lock in [["", Duel.game()], ["word", Duel.game()], ["", Duel.game(Guarded)]]:
		var host = Duel.session(self, lock[1], {"password": lock[0], "player_name": "Anna"})
		host.host()
		await wait_until(func(): return host.local_view != null, 10)
		var joined_on = host.get_server_stats().ticks
		await wait_until(func(): return host.get_server_stats().ticks > joined_on + 60, 10)
		var roster = await _public_roster(host.listening_address)
		counts.append([roster[5], roster.hex_encode().count("Anna".to_utf8_buffer().hex_encode())])
	assert_eq(counts, [[1, 1], [0, 0], [0, 0]])


func test_credentials_are_made_for_the_server_that_asks():
	var server = _server({}, Duel.game(Guarded))
	var at_once = func(key): return "for " + key
	var later = func(key):
		await get_tree().process_frame
		return "for " + key
	for callback in [at_once, later]:
		var signer = Duel.session(self, null, {"credentials_callback": callback})
		assert_eq(await _outcome(signer, server.listening_address), "in")
	var guest = Duel.session(self, null, {"credentials": "for " + server.server_key})
	await _outcome(guest, _server({}, Duel.game(Guarded)).listening_address)
	assert_eq(guest.refusal, NetSession.REFUSAL_DECLINED, "another server's ticket is no good")
	guest.credentials_callback = func(_key): return null
	print("expect-error: credentials_callback must")
	assert_string_contains(await _outcome(guest, server.listening_address), "could not sign in")
	guest.credentials_callback = func(_key) -> String:
		await get_tree().process_frame
		return {}.ticket
	print("expect-error: Invalid access")
	print("expect-error: credentials_callback must")
	assert_string_contains(await _outcome(guest, server.listening_address), "could not sign in")
	guest.credentials_callback = func(_key: int): return "ticket"
	print("expect-error: must take one String")
	assert_string_contains(await _outcome(guest, server.listening_address), "could not sign in")


func test_a_key_file_keeps_the_key_that_a_player_pins():
	var server = _server({"key_file": _path("keys/server.key"), "accept_websockets": true})
	var key = server.server_key
	server.leave()
	server.serve()
	assert_eq([server.server_key, key.length()], [key, 64])
	var other_key = _server().server_key
	for address in [server.listening_address, "ws://" + server.listening_address]:
		assert_string_contains(await _outcome(Duel.session(self), address, other_key), "key")
		assert_eq(await _outcome(Duel.session(self), address, key), "in")
	var trusting = Duel.session(self)
	assert_eq([await _outcome(trusting, server.listening_address), trusting.server_key], ["in", key])
	assert_string_contains(await _outcome(Duel.session(self), server.listening_address, "abc"), "64 hexadecimal")


func test_a_file_that_holds_no_key_is_named_and_left_alone():
	FileAccess.open(_path("notes.txt"), FileAccess.WRITE).store_string("my notes")
	var server = Duel.session(self, null, {"key_file": _path("notes.txt")})
	assert_eq(server.serve(), FAILED)
	assert_string_contains(server.disconnect_reason, "notes.txt")
	assert_eq(FileAccess.get_file_as_string(_path("notes.txt")), "my notes")


func test_one_server_takes_a_udp_and_a_websocket_player():
	var server = _server({"accept_websockets": true})
	var guests = [Duel.session(self), Duel.session(self)]
	assert_eq(await _outcome(guests[0], server.listening_address), "in")
	assert_eq(await _outcome(guests[1], "ws://" + server.listening_address), "in")
	guests[1].driver.direction = Vector2.LEFT
	var seen = func(): return guests[0].get_view(guests[1].local_player_id)
	await wait_until(func(): return seen.call() != null and absf(seen.call().position.x) > 2.0, 10)
	assert_gt(absf(seen.call().position.x), 2.0)


func test_wss_needs_a_certificate_that_the_client_believes():
	var crypto = Crypto.new()
	var key = crypto.generate_rsa(2048)
	key.save(_path("tls.key"))
	crypto.generate_self_signed_certificate(key, "CN=localhost,O=Test,C=IT").save(_path("tls.crt"))
	var files = {"accept_websockets": true, "tls_certificate_file": _path("tls.crt"), "tls_key_file": _path("tls.key")}
	var server = _server(files)
	assert_string_contains(await _outcome(Duel.session(self), "wss://" + server.listening_address), "certificate")
	var broken = Duel.session(self, null, files.merged({"tls_key_file": _path("missing.key")}, true))
	assert_eq(broken.serve(), FAILED)
	assert_string_contains(broken.disconnect_reason, "missing.key")


func test_the_rules_answer_each_request_now_later_or_never():
	var game = Duel.virtual_match(self, Duel.game(Guarded))
	var good = game.add_player("Anna", "good")
	assert_eq(good.get_player(good.local_player_id).name, "Verified Anna")
	assert_eq(game.add_player("Ben", "slow").state, NetSession.STATE_PLAYING)
	assert_eq(game.add_player("Cleo").disconnect_reason, "Sign in first.")
	print("expect-error: explode")
	assert_string_contains(game.add_player("Dan", "broken").disconnect_reason, "could not check")
	assert_eq(game.rules.get_players().size(), 2)


func test_a_ban_covers_both_transports_until_it_is_lifted():
	var settings = {"credentials": "good", "accept_websockets": true}
	var host = Duel.session(self, Duel.game(Guarded), settings)
	var guest = Duel.session(self, null, settings)
	var notes = Duel.record(host.message_received)
	host.host()
	assert_eq(await _outcome(guest, host.listening_address), "in")
	guest.send_message("do", {"what": "ban me"})
	await wait_until(func(): return guest.state == NetSession.STATE_OFFLINE and notes.size() > 0, 10)
	assert_eq([guest.disconnect_reason, notes[0][1].text], ["Asked for it.", "127.0.0.1"])
	for address in [host.listening_address, "ws://" + host.listening_address]:
		assert_eq(await _outcome(guest, address), "You are banned from this server. Asked for it.")
	var received = host.get_server_stats().ticks
	host.send_message("do", {"what": "127.0.0.1"})
	await wait_until(func(): return host.get_server_stats().ticks > received + 30, 10)
	assert_eq(await _outcome(guest, host.listening_address), "in")


func test_a_ban_outlasts_its_match_in_the_file():
	var host = Duel.session(self, Duel.game(Guarded), {"ban_file": _path("bans.json")})
	var guest = Duel.session(self, null, {"credentials": "good", "player_name": "Eve"})
	var notes = Duel.record(host.message_received)
	host.host()
	assert_eq(await _outcome(guest, host.listening_address), "in")
	guest.send_message("do", {"what": "ban me"})
	await wait_until(func(): return guest.state == NetSession.STATE_OFFLINE and notes.size() == 1, 10)
	host.leave()
	host.host()
	await _outcome(guest, host.listening_address)
	assert_eq(guest.refusal, NetSession.REFUSAL_BANNED)
	await wait_until(func(): return host.local_view != null, 10)
	host.send_message("do", {"what": "bans"})
	await wait_until(func(): return notes.size() == 2, 10)
	assert_eq(notes[1][1].text, "127.0.0.1 Verified Eve inf")
	host.leave()
	FileAccess.open(_path("bans.json"), FileAccess.WRITE).store_string("my notes")
	assert_eq(host.host(), FAILED)
	assert_string_contains(host.disconnect_reason, "bans.json")


func test_a_trusted_proxy_gives_each_player_its_own_origin():
	var settings = {"accept_websockets": true, "trusted_proxies": ["10.0.0.0/8", "127.0.0.1"]}
	var server = _server(settings, Duel.game(Guarded))
	var guests = [Duel.session(self, null, {"credentials": "good"}), Duel.session(self, null, {"credentials": "good"})]
	var proxy = add_child_autofree(Proxy.new(server.listening_address, "192.0.2.1"))
	assert_eq(await _outcome(guests[0], proxy.url), "in")
	guests[0].send_message("do", {"what": "ban me"})
	await wait_until(func(): return guests[0].state == NetSession.STATE_OFFLINE, 10)
	assert_string_contains(await _outcome(guests[0], proxy.url), "You are banned")
	proxy.caller = "192.0.2.2"
	assert_eq(await _outcome(guests[1], proxy.url), "in")
	var mistaken = Duel.session(self, null, settings.merged({"trusted_proxies": ["nginx"]}, true))
	assert_eq(mistaken.serve(), FAILED)
	assert_string_contains(mistaken.disconnect_reason, "nginx")


func test_a_dropped_player_resumes_by_itself_with_its_character():
	var game = Duel.virtual_match(self, Duel.game(Guarded), {"lag_ms": 60})
	var anna = game.add_player("Anna", "good")
	var id = anna.local_player_id
	var level = anna.level
	var states = Duel.record(anna.state_changed)
	game.rules.get_entity(id).health = 40
	anna.transport.loss_percent = 100
	game.run(20.0)
	assert_eq([anna.state, anna.send_message("say", {"text": "hello?"})], [NetSession.STATE_RECONNECTING, OK])
	assert_gt(game.rules.get_entity(id).position.length(), 1.0, "the AI plays on")
	anna.transport.loss_percent = 0
	assert_true(game.run_until(func(): return anna.local_view != null, 5.0))
	game.run(0.5)
	assert_eq(states, [[NetSession.STATE_RECONNECTING], [NetSession.STATE_PLAYING]])
	assert_eq([anna.local_player_id, anna.local_view.health, anna.local_view.predictive], [id, 40, true])
	assert_eq([anna.level, anna.get_client_stats().reconnects], [level, 1])
	assert_eq(game.rules.heard, [["dropped", id], ["resumed", id]])


func test_a_game_may_turn_reconnecting_off():
	var game = Duel.virtual_match(self, Duel.with(Duel.game(), {"reconnect_seconds": 0}))
	var anna = game.add_player("Anna")
	anna.transport.loss_percent = 100
	game.run(12.0)
	assert_eq([anna.state, anna.disconnect_reason], [NetSession.STATE_OFFLINE, "The connection timed out."])
	assert_eq(game.rules.get_players(), [])
