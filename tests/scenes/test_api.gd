extends GutTest
## What a release has offered stays for good, and nothing is offered by accident.

const Listing = preload("fixtures/api/listing.gd")


func _lacking(lines, from):
	return lines.filter(func(line): return line not in from)


func test_no_entry_has_gone_or_changed():
	assert_gt(Listing.committed().size(), 500)
	assert_eq(_lacking(Listing.committed(), Listing.current()), [], "games rely on these")


func test_each_new_entry_is_listed():
	assert_eq(_lacking(Listing.current(), Listing.committed()), [], "docs/contributing.md says how to list these")
