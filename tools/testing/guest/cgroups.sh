#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Views of cgroups and containers.
# shellcheck source=tools/testing/guest/lib.sh
. "$(dirname "$0")/lib.sh"

set_up() {
	any_driver
}

test_the_container_comes_first_even_when_it_is_gone() {
	local name=$'odd "name\\\xff\033'

	start_view out top --by cgroup --period 1024
	in_cgroup quiet numa_threads -n 2000000 a:1:0
	in_cgroup "box/$name" unshare --pid --fork --cgroup numa_threads -n 2000000 b:0:100
	rmdir "$CGROUPS/box/$name"
	interrupt "$tool"
	expect_json out '[.[].rows[]] | max_by(.est_crossed_wait_cycles).cgroup ==
		"/box/odd \"name\\\\\\xff\\x1b" and any(.cgroup == "/quiet")'
}

test_a_cgroup_with_its_present_and_future_descendants() {
	mkdir -p "$CGROUPS/shop/present"
	start_view out top --cgroup "$CGROUPS/shop/" --period 1024
	in_cgroup shop/present numa_threads -n 1000000 present:0:0
	in_cgroup shop/new/deep numa_threads -n 1000000 future:0:0
	in_cgroup shopping numa_threads -n 1000000 stranger:0:0
	interrupt "$tool"
	expect_json out '[.[].rows[].comm] | contains(["present", "future"]) and
		all(. != "stranger" and . != "spemon")'
	expect_refusal 1 'there is no cgroup /sys/fs/cgroup/nowhere' spemon pages --cgroup nowhere
}

test_from_inside_a_cgroup_namespace() {
	in_cgroup pod unshare --cgroup --mount sh -c "umount $CGROUPS; mount -t cgroup2 none $CGROUPS
		mkdir $CGROUPS/inner; spemon top --json --period 1024 --by cgroup --cgroup /inner -- sh -c '
		echo \$\$ >$CGROUPS/inner/cgroup.procs; exec numa_threads -n 1000000 a:0:0'" >out
	expect_json out '.[0].rows | length == 1 and .[0].cgroup == "/inner" and .[0].samples > 800'
}

test_cgroup_v1_is_refused_with_the_reason() {
	local command

	for command in "top --by cgroup" "pages --cgroup /" "export --textfile m"; do
		expect_refusal 1 'cgroup v1' unshare --mount sh -c \
			"mount -t cgroup -o none,name=old none $CGROUPS; spemon $command 0.1 1"
	done
}

run_tests
