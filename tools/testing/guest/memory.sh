#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Addresses that are not plain memory.
# shellcheck source=tools/testing/guest/lib.sh
. "$(dirname "$0")/lib.sh"

test_a_device_address_has_no_node() {
	sample -p 256 accesses device 50000
	expect_at_least "$(count 'spot && pa == "9010000"')" 100
	expect_equal "$(count 'spot && mem_node != -1')" 0
}

# Brought online while sampling, and movable, so that the next pages come from it.
test_memory_that_comes_online() {
	local block start

	# The kernel may have pinned a page in some of them.
	while read -r block; do
		! echo offline >"${block%/*}/state" || break
	done < <(grep -lx Movable /sys/devices/system/node/node1/memory[0-9]*/valid_zones)
	[ -n "$block" ] || skip "no block of memory can go offline"
	block=${block%/*}
	start=$((${block##*memory} * 0x$(</sys/devices/system/memory/block_size_bytes)))

	sample -p 4096 sh -c "echo online_movable >$block/state
		numactl -m 1 perf bench mem memset -f default -s 400MB -l 1"
	expect_at_least "$(count "mem_node == 1 && pa >= \"$(printf %x "$start")\" &&
		pa < \"$(printf %x $((start + (128 << 20))))\"")" 100 "records in that block"
	expect_equal "$(count 'pa != "-" && mem_node == -1')" 0
}

run_tests
