#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# A short, seeded run of each fuzzer. Runs in the build root.
# shellcheck source=tools/testing/host/lib.sh
. "$(dirname "$0")/lib.sh"

test_decoder() {
	cd "$TOP"
	tools/testing/fuzz/run decoder -seed=1 -runs=100000
}

test_file_reader() {
	cd "$TOP"
	tools/testing/fuzz/run recording -seed=1 -runs=5000
}

run_tests
