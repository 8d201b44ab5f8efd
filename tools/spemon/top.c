// SPDX-License-Identifier: GPL-2.0
/*
 * spemon top: which threads use remote memory.
 */
#include <limits.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "live.h"
#include "obstacle.h"
#include "target.h"
#include "top.h"

#define DEFAULT_TABLE_ROWS 15

struct top_options {
	struct live_options live;
	enum grouping by;
	size_t max_rows;
};

enum { OPTION_BY = 0x200 };

static const struct argp_option option_list[] = {
	{ "by", OPTION_BY, "WHAT", 0, "One row for each thread (the default), process or comm" },
	{ "rows", 'n', "N", 0, "Show at most N rows (default: 15, or all with --json)" },
	{},
};

static const char help[] =
	"Show which threads use memory on other NUMA nodes, the costliest first.\v"
	"REMOTE accesses go to memory that lives on another node. CROSSED ones really\n"
	"travelled between nodes: a cache hit on a remote page does not.\n\n"
	"Examples:\n"
	"  spemon top                    the whole machine, every second\n"
	"  spemon top --by process 5 3   three reports of five seconds each\n"
	"  spemon top -p 1234 --json     one process and its children, for scripts\n"
	"  spemon top -- ./server        run a program, and sum up when it ends";

static enum grouping parse_grouping(const struct argp_state *state, const char *text)
{
	static const char *const names[] = {
		[BY_THREAD] = "thread",
		[BY_PROCESS] = "process",
		[BY_COMM] = "comm",
	};

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		if (!strcmp(text, names[i]))
			return i;
	}
	argp_failure(state, EXIT_USAGE, 0, "--by must be thread, process or comm, not '%s'", text);
	return BY_THREAD;
}

static error_t parse_option(int key, char *text, struct argp_state *state)
{
	struct top_options *options = state->input;

	switch (key) {
	case ARGP_KEY_INIT:
		state->child_inputs[0] = &options->live;
		break;
	case OPTION_BY:
		options->by = parse_grouping(state, text);
		break;
	case 'n':
		options->max_rows = parse_number(state, "--rows", text, 1, INT_MAX);
		break;
	case ARGP_KEY_END:
		if (!options->max_rows)
			options->max_rows = options->live.json ? SIZE_MAX : DEFAULT_TABLE_ROWS;
		break;
	default:
		return ARGP_ERR_UNKNOWN;
	}
	return 0;
}

/* Returns as flush_output() does. */
static int show(const struct profile *profile, const struct top_options *options)
{
	static bool warned;
	struct summary summary;

	if (summarize(&summary, profile, options->by))
		return -1;
	if (summary.lacks_phys_addrs && !warned) {
		report_obstacle("no-physical-addresses", NULL);
		warned = true;
	}
	if (options->live.json)
		top_print_json(&summary, options->max_rows);
	else
		top_print_table(&summary, options->max_rows);
	summary_free(&summary);
	return flush_output();
}

static int watch(struct live *live, struct target *target, const struct top_options *options)
{
	__u64 interval_ns = options->live.interval_ns;
	__u64 deadline_ns = live->turn_ns;
	unsigned long nr_shown = 0;
	struct profile profile = {};
	bool goes_on = true;
	int result = 0;

	while (goes_on && !result) {
		/* Keep the beat, unless we have fallen far behind. */
		if (live->turn_ns > deadline_ns + interval_ns / 2)
			deadline_ns = live->turn_ns;
		deadline_ns += interval_ns;

		goes_on = target_wait(target, deadline_ns);
		result = live_collect(live, &profile);
		if (result || (goes_on && target->program))
			continue;

		result = show(&profile, options);
		profile_clear(&profile);
		if (++nr_shown == options->live.count)
			break;
	}
	profile_clear(&profile);
	return result < 0 ? -1 : 0;
}

int top_main(int argc, char **argv)
{
	const struct argp_child children[] = { { &live_argp }, {} };
	const struct argp argp = { option_list, parse_option, NULL, help, children };
	struct top_options options = {};
	struct target target;
	struct live live;
	int err;

	argp_parse(&argp, argc, argv, ARGP_IN_ORDER, NULL, &options);
	if (check_host())
		return EXIT_FAILURE;

	err = target_open(&target, &options.live);
	if (!err) {
		err = live_start(&live, &options.live, target.pid) || target_start(&target) ||
		      watch(&live, &target, &options);
		live_stop(&live);
	}
	target_close(&target);
	return err ? EXIT_FAILURE : target.exit_status;
}
