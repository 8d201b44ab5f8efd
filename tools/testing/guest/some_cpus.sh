#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# SPE on CPUs 1 and 2 only.
# shellcheck source=tools/testing/guest/lib.sh
. "$(dirname "$0")/lib.sh"

test_those_are_sampled_and_the_others_left_alone() {
	# shellcheck disable=SC2016 # for the inner shell
	sample -p 1024 sh -c 'for cpu in 0 1 2 3; do taskset -c $cpu accesses spin 500000; done'
	expect_equal "$(count 'cpu == 0 || cpu == 3')" 0
	expect_between "$(count spot)" 830 910
	expect_books_balance
}

test_doctor_finds_a_cpu_that_has_it() {
	expect_match "$(taskset -c 0 spemon doctor)" 'sampling runs on 2 CPUs'
}

run_tests
