#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Hundreds of possible CPUs, of which maxcpus= started one.
# shellcheck source=tools/testing/guest/lib.sh
. "$(dirname "$0")/lib.sh"

test_only_online_cpus_take_memory_and_a_late_one_joins_in() {
	expect_equal "$(get cpus)" 0-255
	sample -p 1024 sh -c 'grep -c "mm_spe\]" /proc/vmallocinfo >buffers
		echo 1 >/sys/devices/system/cpu/cpu255/online
		numactl -a -C 255 -m 0 accesses spin 500000'
	expect_equal "$(cat buffers)" 1
	expect_between "$(count 'spot && cpu == 255 && cpu_node == 1 && mem_node == 0')" 410 460
	expect_books_balance
}

run_tests
