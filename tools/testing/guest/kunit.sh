#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The KUnit suites, on the debug kernel.
# shellcheck source=tools/testing/guest/lib.sh
. "$(dirname "$0")/lib.sh"

set_up() {
	any_driver
}

# run_suite MODULE SUITE NR_TESTS
run_suite() {
	modprobe "$1"
	expect_match "$(dmesg)" "# $2: pass:$3 fail:0 skip:0"
}

test_decoder() {
	run_suite spe_decoder_kunit spe_decoder 4
}

test_ring() {
	run_suite mem_sampling_ring_kunit mem_sampling_ring 3
}

run_tests
