extends "fixtures/browser_test.gd"
## Addresses as people type them, server queries, and the files that a server writes and reads.

const SlowRules = preload("fixtures/duel/slow_scoring_rules.gd")
const QUERY = [255, 255, 255, 255]


func _serve(properties = {}, game = null):
	var server = Duel.session(self, game, properties)
	assert_eq(server.serve(), OK, server.disconnect_reason)
	return server


func _port_of(server):
	return server.listening_address.get_slice(":", 1).to_int()


func _exchange(socket, request):
	socket.put_packet(PackedByteArray(QUERY) + request)
	await until(func(): return socket.get_available_packet_count() > 0)
	return socket.get_packet()


func _utf16(text):
	return PackedByteArray([0xff, 0xfe]) + text.to_utf16_buffer()


func test_each_written_form_of_an_address_joins():
	var port = _port_of(_serve({"accept_websockets": true}))
	for form in ["127.0.0.1:%d/", "localhost: %d", "UDP://127.0.0.1:%d", "127.0.0.1 %d", '"ws://127.0.0.1: %d"']:
		var guest = Duel.session(self)
		assert_eq(guest.join(form % port), OK, form)
		await until_playing(guest)
		guest.leave()


func test_a_favourite_is_asked_however_it_was_typed():
	var server = _serve({"server_name": "東京".repeat(30)})
	var entry = {"address": "udp://localhost: %d/" % _port_of(server), "name": "Typed"}
	NetFiles.save(favourites_file, JSON.stringify({"version": 1, "servers": [entry]}).to_utf8_buffer())
	await until_listed(browser_of(player(), "Favourites"), [server.server_name])


func test_a_server_answers_before_its_rules_are_ready_and_later_lists_their_scores():
	var go = ProjectSettings.globalize_path(folder.path_join("go"))
	var server = _serve({"server_name": "\u200b", "rules_settings": {"go": go}}, Duel.game(SlowRules))
	var socket = PacketPeerUDP.new()
	socket.bind(0, "127.0.0.1")
	socket.set_dest_address("127.0.0.1", _port_of(server))
	var info = "TSource Engine Query".to_ascii_buffer() + PackedByteArray([0])
	var challenge = (await _exchange(socket, info)).slice(5)
	assert_eq((await _exchange(socket, info + challenge)).slice(6, 11).get_string_from_utf8(), "Duel")
	NetFiles.save(go, [])
	await until(func(): return server.get_server_stats().get("bots", 0) == 1)
	var players = await _exchange(socket, "U".to_ascii_buffer() + challenge)
	assert_eq([players.slice(7, 10).get_string_from_utf8(), players.decode_s32(11)], ["Ace", -7])


func test_a_second_server_is_refused_the_first_ones_recording():
	var servers = [Duel.session(self), Duel.session(self)]
	for server in servers:
		server.add_child(Duel.with(NetRecorder.new(), {"file": folder.path_join("match.replay")}))
	assert_eq(servers.map(func(server): return server.serve()), [OK, FAILED])
	assert_string_contains(servers[1].disconnect_reason, "another server is recording to it")
	servers[0].leave()
	assert_eq(servers[1].serve(), OK)
	servers[1].leave()


func test_a_key_file_gives_the_same_key_after_an_editor_has_saved_it():
	var path = folder.path_join("server.key")
	var key = _serve({"key_file": path}).server_key
	var text = FileAccess.get_file_as_string(path).replace("\n", "\r\n")
	for saved in [_utf16(text), PackedByteArray([0xef, 0xbb, 0xbf]) + text.to_utf8_buffer()]:
		NetFiles.save(path, saved)
		assert_eq(_serve({"key_file": path}).server_key, key)


func test_tls_files_may_have_a_byte_order_mark():
	var key = Crypto.new().generate_rsa(2048)
	var files = {"tls_certificate_file": folder.path_join("chain.pem"), "tls_key_file": folder.path_join("key.pem")}
	Crypto.new().generate_self_signed_certificate(key).save(files.tls_certificate_file)
	var chain = FileAccess.get_file_as_bytes(files.tls_certificate_file)
	NetFiles.save(files.tls_certificate_file, PackedByteArray([0xef, 0xbb, 0xbf]) + chain)
	NetFiles.save(files.tls_key_file, _utf16(key.save_to_string()))
	_serve(files.merged({"accept_websockets": true}))


func test_a_file_that_cannot_be_saved_is_an_error():
	assert_eq(NetFiles.save(favourites_file, [1]), OK)
	assert_ne(NetFiles.save(favourites_file.path_join("below"), [2]), OK)
	assert_eq(FileAccess.get_file_as_bytes(favourites_file), PackedByteArray([1]))
