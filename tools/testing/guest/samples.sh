#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Everything in samples/.
# shellcheck source=tools/testing/guest/lib.sh
. "$(dirname "$0")/lib.sh"

# trace SCRIPT [COMMAND...]: the command runs once the script is attached
trace() {
	local tool

	env --default-signal=INT bpftrace -B none "/usr/bin/$1" >output &
	tool=$!
	eventually grep -q 'Sampling is off' output
	put period 4096
	put enable 1
	"${@:2}"
	put enable 0
	kill -INT "$tool"
	wait "$tool"
	cat output
}

test_spe_print() {
	start_workload far:0:100
	spe_print 200 >output
	expect_equal "$(wc -l <output)" 201
	expect_at_least "$(grep -cE ' 0 (load |store) +[0-9a-f]+ +[0-9a-f]+ +0 +1 +[0-9]+ +65664$' output)" 150
	expect_equal "$(get status)" stopped
}

test_spe_cross_node() {
	local far

	put period 4096
	start_workload far:0:100 near:1:0
	spe_cross_node 1 >output
	far=$(ps -Lo tid=,comm= -p "$workload" | awk '$2 == "far" { print $1 }')
	expect_match "$(cat output)" "^ *$far +0 +[0-9]{5,} +100.0%$"
	expect_equal "$(grep -cE " [0-9]{7,} +[0-9.]+%$" output)" 1
}

test_they_say_what_is_wrong() {
	expect_refusal 2 'COUNT, a positive number' spe_print many
	unload_all
	expect_refusal 1 'cannot start sampling' spe_print
	expect_refusal 1 'cannot start sampling' spe_cross_node
}

test_cross_node_script() {
	trace cross_node.bt numa_threads -n 4000000 far:0:100
	expect_between "$(awk '/^@remote/ { last = $2 } END { print last }' output)" 3850000 4100000
}

test_load_latency_script() {
	trace load_latency.bt numa_threads -n 4000000 half:0:50
	expect_match "$(cat output)" '^@local_loads\[200\]: [0-9]{6}'
	expect_match "$(cat output)" '^@remote_loads\[400\]: [0-9]{6}'
}

test_hot_pages_script() {
	trace hot_pages.bt numactl -m 1 accesses spin 4000000
	expect_match "$(grep '^@accesses' output | tail -n 1)" '\[0x[0-9a-f]+000, 1\]: (39|40)[0-9]{5}$'
}

run_tests
