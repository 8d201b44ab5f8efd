#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# A machine with a single node.
# shellcheck source=tools/testing/guest/lib.sh
. "$(dirname "$0")/lib.sh"

test_it_says_so_and_ranks_by_memory_wait() {
	view top -- sh -c 'numa_threads -n 2000000 missing:0:0; accesses spin 6000000'
	expect_json out '.[0] | (.notes[0] | test("one node")) and .rows[0].comm == "missing" and
		.rows[1].samples > 2 * .rows[0].samples'
}

run_tests
