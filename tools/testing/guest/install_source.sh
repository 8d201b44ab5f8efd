#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# make install, from a clone of what is committed.
# shellcheck source=tools/testing/guest/debian.sh
. "$(dirname "$0")/debian.sh"

test_install_use_and_uninstall() {
	[ -d /src/.git ] || skip "this checkout is no git repository"
	inside 'git config --global safe.directory "*"; git clone -q file:///src mm_spe'
	# Without optimisation, which would take twice as long under emulation.
	inside 'make -C mm_spe -j2 install CFLAGS=-O0'
	inside 'mv mm_spe elsewhere'
	expect_it_works /usr/local

	inside 'make -C elsewhere uninstall'
	expect_nothing_is_left
}

run_tests
