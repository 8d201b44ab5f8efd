#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# spemon doctor --self-test.
# shellcheck source=tools/testing/guest/lib.sh
. "$(dirname "$0")/lib.sh"

test_it_passes_and_saves_the_workloads_own_bytes() {
	unload_all
	modprobe arm_spe_pmu
	start_workload stranger:0:0
	spemon doctor --self-test --save-raw raw >report
	cat report
	expect_equal "$(awk '$1 == "ok" { print $2 }' report | grep -v estimate | paste -sd' ')" \
		"samples threads cpus times addresses nodes unit counters ring"
	expect_match "$(cat report)" '^info  slowdown'
	perf_has_unit
	spemon decode raw >records
	expect_json records 'length > 400 and (map(.context_id) | unique | length) == 1'
	expect_refusal 1 'raw exists' spemon doctor --save-raw raw
}

test_it_fails_on_a_unit_that_writes_garbage() {
	(
		eventually status_is running
		taskset -c 3 spe_control garbage
	) &
	expect_refusal 1 '' spemon doctor --self-test
	expect_match "$(cat refusal.out)" '^FAIL  unit +46 bad packets'
}

run_tests
