#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Both drivers built in, without perf's, booted with mem_sampling.enable=1.
# shellcheck source=tools/testing/guest/lib.sh
. "$(dirname "$0")/lib.sh"

set_up() {
	:
}

test_it_has_sampled_since_boot() {
	[ ! -e /sys/module/mm_spe/initstate ]
	expect_equal "$(get status)" running
	counter_is_positive delivered
}

test_top() {
	spemon top --json --period 1024 -- numa_threads -n 3000000 far:0:100 >top.json
	expect_remote_share top.json far 100
}

run_tests
