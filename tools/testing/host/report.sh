#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# spemon report on the stored recordings, whole and spoiled. Runs in the build root.
# shellcheck source=tools/testing/host/lib.sh
. "$(dirname "$0")/lib.sh"

PATH=$TOP/build/lab/host/testing:$PATH
RECORDINGS=$TOP/tools/testing/recordings
OWN=$RECORDINGS/format-1.data

# poke FILE OFFSET BYTES
poke() {
	printf %b "$3" | dd of="$1" bs=1 seek="$2" conv=notrunc status=none
}

# Each was written by the release that brought its format, and must open for ever.
test_every_stored_format_opens_whole() {
	local file

	for file in "$RECORDINGS"/*.data; do
		spemon report --json "$file" >out 2>warnings
		expect_equal "$(cat warnings)" ""
		jq -c '.rows[] | [.tid, .comm, .samples, .remote, .est_crossed_wait_cycles]' out |
			diff "${file%.data}.rows" -
		expect_equal "$(spemon decode - < <(cat "$file") | wc -l)" "$(jq .samples out)"
	done
}

test_what_is_no_recording_is_named() {
	: >empty
	gzip <"$OWN" >packed
	printf 2ELIFREP >swapped
	expect_refusal 1 'cannot open missing: No such file' spemon report missing
	expect_refusal 1 'empty is empty' spemon report empty
	expect_refusal 1 'standard input is empty' spemon report -
	expect_refusal 1 '\. is a folder' spemon report .
	expect_refusal 1 'is not a perf.data file' spemon report /bin/sh
	expect_refusal 1 'is not a perf.data file' spemon report /dev/zero
	expect_refusal 1 'compressed with gzip' spemon report packed
	expect_refusal 1 'big-endian' spemon report swapped
}

test_a_cut_anywhere_is_said_and_the_rest_is_shown() {
	local file size status last

	for file in "$OWN" "$RECORDINGS/perf-6.12.data"; do
		last=0
		for ((size = 5; size < $(stat -c %s "$file") / 2; size += 311)); do
			head -c "$size" "$file" >part
			status=0
			spemon report --json part >out 2>said || status=$?
			expect_match "$(cat said)" 'cut short'
			((status == 0 || (status == 1 && last == 0))) || fail "status $status at $size bytes"
			((status == 1)) || expect_at_least "$(jq .samples out)" "$last"
			((status == 1)) || last=$(jq .samples out)
		done
		expect_at_least "$last" 10
	done
}

test_sizes_that_a_header_claims_are_not_believed() {
	local offset

	for offset in 8 16 24 32 40; do
		cp "$OWN" spoiled
		poke spoiled "$offset" '\xf0\xff\xff\xff\xff\xff\xff\x7f'
		expect_refusal 1 damaged spemon report spoiled
	done
}

test_damage_in_the_middle_shows_what_came_before() {
	cp "$OWN" spoiled
	poke spoiled 8000 "$(printf '\\xff%.0s' {1..400})"
	expect_refusal 1 'damaged at byte [78][0-9]{3}; this is what comes before' spemon report --json spoiled
	expect_json refusal.out '.[0].samples > 10'
}

test_a_newer_format_is_refused() {
	cp "$OWN" newer
	poke newer $((112 + 56)) '\x02'
	expect_refusal 1 'format 2 of a newer spemon' spemon report newer
}

test_what_perfs_files_cannot_give_is_refused() {
	expect_refusal 1 'name no cgroup' spemon report --by cgroup "$RECORDINGS/perf-6.12.data"
}

test_a_closed_pipe_and_a_full_disk() {
	spemon report --html "$OWN" | head -c 10
	expect_refusal 1 'No space left' sh -c "spemon report $OWN >/dev/full"
}

run_tests
