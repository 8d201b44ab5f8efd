#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Hardware that withholds physical addresses.
# shellcheck source=tools/testing/guest/lib.sh
. "$(dirname "$0")/lib.sh"

test_the_node_is_unknown_and_the_rest_is_right() {
	sample -p 1024 taskset -c 2 sh -c 'echo $$ >pid; exec accesses spin 500000'
	expect_equal "$(count 'pa != "-" || mem_node != -1')" 0
	expect_between "$(count "spot && cpu_node == 1 && tgid == $(cat pid)")" 410 460
}

test_spemon_says_why() {
	expect_refusal 1 '\[no-physical-addresses\]' spemon doctor
	spemon top --json --period 1024 -- numa_threads -n 1000000 far:0:100 >top.json 2>top.err
	expect_match "$(cat top.err)" '\[no-physical-addresses\]'
	expect_json top.json '.[0].rows[0] | .comm == "far" and .unknown == .samples and .est_crossed > 0'
}

run_tests
