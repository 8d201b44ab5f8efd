#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# A short, seeded run of the decoder's fuzzer. Runs in the build root.
# shellcheck source=tools/testing/host/lib.sh
. "$(dirname "$0")/lib.sh"

test_decoder() {
	cd "$TOP"
	tools/testing/fuzz/run -seed=1 -runs=100000
}

run_tests
