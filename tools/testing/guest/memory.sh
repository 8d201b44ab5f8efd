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
	local block

	block=$(grep -lx Movable /sys/devices/system/node/node1/memory[0-9]*/valid_zones | tail -n 1)
	block=${block%/*}
	echo offline >"$block/state"
	sample -p 1024 sh -c "echo online_movable >$block/state
		numactl -m 1 perf bench mem memset -f default -s 400MB -l 1"
	expect_at_least "$(count "mem_node == 1 && pa ~ /^b[89a-f]......$/")" 100 \
		"records in the last block"
	expect_equal "$(count 'pa != "-" && mem_node == -1')" 0
}

run_tests
