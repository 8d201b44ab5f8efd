#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Everything at once, on the debug kernel. An argument is the number of rounds: the
# more there are, the fewer of the thousand operations are mere changes of a setting.
# shellcheck source=tools/testing/guest/lib.sh
. "$(dirname "$0")/lib.sh"

ROUNDS=${1:-16}

# Refusals are fine here: the unit may be gone, or the ring in use.
try() {
	put "$@" 2>/dev/null || true
}

pick() {
	shift $((RANDOM % $#))
	choice=$1
}

change_setting() {
	pick "period 2048" "period 16384" "period 65536" "ops load" "ops load,store" "kernel 0" \
		"kernel 0" "kernel 1" "budget_permille 10" "budget_permille 100" "min_latency 0" "min_latency 100" "misses_only 0" "misses_only 1" \
		"flush_ms 20" "flush_ms 100" "ring_kb 64" "ring_kb 512"
	# shellcheck disable=SC2086 # two words
	try $choice
}

switch() {
	pick "enable 0" "enable 1" "enable 1" "cpus all" "cpus 0"
	# shellcheck disable=SC2086 # two words
	try $choice
}

change_machine() {
	local cpu=/sys/devices/system/cpu/cpu1/online

	case $((round % 4)) in
	0) rmmod mm_spe && modprobe mm_spe ;;
	1) rmmod test_callback 2>/dev/null || modprobe test_callback ;;
	*) echo $((1 - $(<"$cpu"))) >"$cpu" ;;
	esac
}

use() {
	case $((round % 8)) in
	0) capture -s 1 accesses spin 500000 ;;
	1 | 2 | 3) timeout -s KILL "$((1 + RANDOM % 3))" capture -p 4096 accesses spin 3000000 ;;
	4) for _ in {1..12}; do (:) & done && wait ;;
	5) echo $((1 - round / 8 % 2)) >"$TRACING/events/kmem/mm_spe_record/enable" ;;
	*) accesses spin 500000 ;;
	esac >/dev/null 2>&1 || true
}

# repeat OPERATION TIMES_A_ROUND SEED: it keeps in step with the slowest
repeat() {
	local round time

	RANDOM=$3
	for ((round = 0; round < ROUNDS; round++)); do
		for ((time = 0; time < $2; time++)); do
			"$1"
			echo "$1" >>operations
		done
		while (($(grep -cx use operations) < round - 3)); do
			sleep 1
		done
	done
}

test_the_sanitizers_watch_our_code() {
	local module

	for module in mem_sampling mm_spe; do
		grep -q __asan_report "$(modinfo -n "$module")"
		grep -q __ubsan_handle "$(modinfo -n "$module")"
	done
}

test_a_thousand_operations_at_once() {
	local operation workers=() worker

	: >operations
	for operation in change_setting:$((1000 / ROUNDS - 4)) switch:3 change_machine:1 use:1; do
		repeat "${operation%:*}" "${operation#*:}" ${#workers[@]} &
		workers+=($!)
	done
	for worker in "${workers[@]}"; do
		wait "$worker"
	done

	put enable 0
	eventually status_is stopped
	echo "# $(wc -l <operations) operations, $(counter decoded) records"
	expect_at_least "$(wc -l <operations)" 1000
	expect_at_least "$(counter delivered)" 100
	expect_equal "$(counter dropped) $(counter faults)" "0 0"
	expect_books_balance
}

test_nothing_has_leaked() {
	unload_all
	# An object is reported when it is five seconds old and two scans miss it.
	sleep 6
	echo scan >/sys/kernel/debug/kmemleak
	echo scan >/sys/kernel/debug/kmemleak
	expect_equal "$(cat /sys/kernel/debug/kmemleak)" ""
	expect_match "$(cat /proc/lockdep_stats)" 'debug_locks: +1$'
}

run_tests
