extends "fixtures/browser_test.gd"
## The server browser's passwords, favourites and Steam tab.

const Steam = preload("fixtures/steam/steam.gd")


func after_each():
	Steam.stop_using()
	super()


func _server(properties = {}):
	var server = Duel.session(self, null, properties)
	server.serve()
	return server


func _neighbour_of(server):
	return player({"port": server.listening_address.get_slice(":", 1).to_int()})


func _write(bytes):
	FileAccess.open(favourites_file, FileAccess.WRITE).store_buffer(bytes)


func _add(browser, address):
	type_in(browser, "Address", address)
	press(browser, "Add")


func _saved_addresses():
	return JSON.parse_string(FileAccess.get_file_as_string(favourites_file)).servers.map(
		func(each): return each.address
	)


func test_a_wrong_password_is_asked_for_again_and_the_right_one_is_not_kept():
	var server = _server({"password": "open sesame"})
	var browser = browser_of(player())
	browser.session.state_changed.connect(func(state): browser.visible = state == NetSession.STATE_OFFLINE)
	type_in(browser, "Address", server.listening_address)
	press(browser, "Connect")
	await until_says(browser, "Locked", "needs a password")
	press(browser, "SendPassword")
	await until_says(browser, "Status", "Type the password.")
	type_in(browser, "Password", "open barley")
	press(browser, "SendPassword")
	await until_says(browser, "Status", "The password is wrong.")
	type_in(browser, "Password", "open sesame")
	press(browser, "SendPassword")
	await until_playing(browser.session)
	assert_eq([browser.session.password, browser.get_node("%Password").text], ["", ""])


func test_a_host_sets_a_password_which_the_lan_tab_knows_of():
	var host = browser_of(player())
	host.session.port = 0
	type_in(host, "ServerName", "Vault")
	type_in(host, "HostPassword", "word")
	press(host, "Host")
	assert_eq(host.session.password, "")
	var guest = browser_of(_neighbour_of(host.session))
	await choose(guest, "Vault")
	press(guest, "NoPassword")
	await until_says(guest, "Empty", "No server passes the filters")
	press(guest, "NoPassword")
	await choose(guest, "Vault")
	press(guest, "Join")
	type_in(guest, "Password", "word")
	press(guest, "SendPassword")
	await until_playing(guest.session)


func test_a_favourite_outlasts_the_browser_and_its_server():
	var server = _server({"server_name": 'Kiln "ø"'})
	var first = browser_of(_neighbour_of(server))
	assert_eq(tabs_of(first), ["LAN", "Favourites"])
	await choose(first, 'Kiln "ø"')
	press(first, "Favourite")
	var second = browser_of(player(), "Favourites")
	await until(func(): return column(second, 2) == ["0 / 24"])
	server.leave()
	press(second, "Refresh")
	await until(func(): return column(second, 2) == ["No answer"])
	assert_eq(column(second), ['Kiln "ø"'])
	press(second, "Favourite")
	await until_says(second, "Empty", "No favourites yet")
	assert_eq(_saved_addresses(), [])


func test_two_browsers_keep_each_others_favourites_and_any_text_may_be_one():
	var browsers = [browser_of(player(), "Favourites"), browser_of(player(), "Favourites")]
	var addresses = ["steam:1", "127.0.0.1:99999", "127.0.0.01:1", "127.0.0.256:1", "[::::]:1", ":", "no such thing"]
	for index in addresses.size():
		_add(browsers[index % 2], addresses[index])
	assert_eq(_saved_addresses(), addresses)


func test_a_damaged_file_is_kept_and_what_is_whole_in_it_is_listed():
	var lines = '{"version": 1, "servers": [\n{"address":"steam:1","name":"One"},\n{"addr'.to_utf8_buffer()
	var damaged = lines + PackedByteArray([0, 0, 0]) + '\n{"address":"steam:3","name":"Three"},\n{"a'.to_utf8_buffer()
	_write(damaged)
	var browser = browser_of(player(), "Favourites")
	await until_says(browser, "Status", "damaged")
	await until_listed(browser, ["Three", "One"])
	_add(browser, "steam:4")
	assert_eq(_saved_addresses(), ["steam:1", "steam:3", "steam:4"])
	var files = DirAccess.get_files_at(folder)
	assert_eq([files.size(), FileAccess.get_file_as_bytes(folder.path_join(files[1]))], [2, damaged])


func test_a_file_of_another_shape_lists_nothing():
	var object = 'Object(Node,"name":"Made")'
	var shapes = ["", "[]", '{"version": 1, "servers": [7, {"address": 1, "name": []}]}', '{"version": "1"}', object]
	for text in shapes:
		_write(text.to_utf8_buffer())
		var browser = browser_of(player(), "Favourites")
		await until_says(browser, "Status", "damaged")
		await until_says(browser, "Empty", "No favourites yet")


func test_a_newer_file_is_left_alone_and_a_failure_to_save_is_told():
	var newer = '{"version": 2, "servers": {}}'
	_write(newer.to_utf8_buffer())
	var browser = browser_of(player(), "Favourites")
	_add(browser, "steam:1")
	await until_says(browser, "Status", "newer version")
	assert_eq(FileAccess.get_file_as_string(favourites_file), newer)
	browser.favourites_file = favourites_file.path_join("below_a_file.json")
	browser.refresh()
	_add(browser, "steam:1")
	await until_says(browser, "Status", "cannot be saved")
	await until_listed(browser, [])


func test_the_steam_tab_says_why_steam_is_off_and_then_lists_and_joins():
	Steam.use("fake", "off")
	var session = player()
	Steam.add_to(session)
	var browser = browser_of(session, "Steam")
	await until_says(browser, "Empty", "Steam is not running")
	Steam.use("fake")
	var server = Duel.session(self, null, {"server_name": "Relayed"})
	var steam = Steam.add_to(server)
	server.serve()
	await until(func(): return steam.get_address() != "")
	for attempt in 60:
		press(browser, "Refresh")
		if await wait_until(func(): return column(browser) == ["Relayed"], 0.5):
			break
	press(browser, "Join")
	assert_string_contains(browser.get_node("%Status").text, steam.get_address())
	await until_playing(session)


func test_it_follows_only_its_present_session():
	var old = player()
	Duel.add(old, NetHub.new())
	var browser = browser_of(old, "Internet")
	browser.session = player()
	assert_eq([tabs_of(browser), browser.get_node("%Tabs").current_tab], [["LAN", "Favourites"], 0])
	old.join("steam:1")
	assert_eq(browser.get_node("%Status").text, "")
	browser.session.free()
	browser.hide()
	browser.show()
	browser.refresh()
