# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Shell tests, on the host and in the guest. A file defines functions named
# test_*, perhaps set_up, and ends with run_tests.

SKIPPED=77

fail() {
	echo "FAILED: $*" >&2
	exit 1
}

skip() {
	echo "$*"
	exit "$SKIPPED"
}

# expect_equal ACTUAL EXPECTED [WHAT]
expect_equal() {
	[ "$1" = "$2" ] || fail "${3:-value} is '$1', not '$2'"
}

# expect_between ACTUAL LEAST MOST [WHAT]
expect_between() {
	awk -v x="$1" -v least="$2" -v most="$3" \
		'BEGIN { exit !(x ~ /^-?[0-9]/ && x + 0 >= least + 0 && x + 0 <= most + 0) }' ||
		fail "${4:-value} is '$1', not from $2 to $3"
}

# expect_at_least ACTUAL LEAST [WHAT]
expect_at_least() {
	expect_between "$1" "$2" 1e30 "${3:-}"
}

# expect_match TEXT REGEX
expect_match() {
	grep -qE -- "$2" <<<"$1" || fail "no match for '$2' in: $1"
}

# expect_json FILE JQ_CONDITION, which must hold for the array of all its lines
expect_json() {
	jq -se "$2" "$1" >/dev/null || fail "not true: $2"$'\n'"$(head -c 3000 "$1")"
}

# expect_refusal STATUS REGEX COMMAND..., where REGEX is for standard error
expect_refusal() {
	local status=0

	"${@:3}" >refusal.out 2>refusal.err || status=$?
	expect_match "$(cat refusal.err)" "$2"
	expect_equal "$status" "$1" "the status of '${*:3}'"
}

# Waits for a command to succeed. The limit only turns a hang into a failure.
eventually() {
	local deadline=$((SECONDS + 120))

	until "$@"; do
		((SECONDS < deadline)) || fail "never came true: $*"
		sleep 0.1
	done
}

# Runs in a subshell, in an empty folder, and stops at the first command that fails.
run_test() {
	set -eEo pipefail
	trap 'echo "FAILED at line $LINENO: $BASH_COMMAND" >&2' ERR
	trap 'set +e; trap - ERR; jobs -p | xargs -r kill -KILL 2>/dev/null; wait' EXIT
	cd "$2"
	! declare -F set_up >/dev/null || set_up
	"$1"
}

# Prints TAP. ONLY, a regular expression, picks some of the tests. A test's
# output is shown if it fails, and its lines that start with "# " always.
run_tests() {
	local name names folder title start

	mapfile -t names < <(sed -n 's/^\(test_[a-z0-9_]*\)() {$/\1/p' "$0" | grep -E "${ONLY:-}")
	echo "1..${#names[@]}"
	for name in "${names[@]}"; do
		folder=$(mktemp -d)
		title=${name#test_} start=$SECONDS
		(run_test "$name" "$folder") >"$folder.log" 2>&1 </dev/null
		case $? in
		0) echo "ok - $title ($((SECONDS - start)) s)" && sed -n '/^# /p' "$folder.log" ;;
		"$SKIPPED") echo "ok - $title # SKIP $(tail -n 1 "$folder.log")" ;;
		*) echo "not ok - $title" && tail -n 60 "$folder.log" | sed 's/^/# /' ;;
		esac
		rm -rf "$folder" "$folder.log"
	done
}
