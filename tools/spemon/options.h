/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The options and arguments that all live views take.
 */
#ifndef OPTIONS_H
#define OPTIONS_H

#include <argp.h>
#include <sys/types.h>

#include "spemon.h"

struct live_options {
	__u32 period; /* 0: the one in sysfs */
	bool kernel;
	bool json;
	pid_t pid;
	__u64 interval_ns;
	unsigned long count; /* 0: no end */
	char **program;
};

/* Give it a zeroed struct live_options as a child's input. */
extern const struct argp live_argp;

/* Exits with a message that names @what unless @text is such a number. */
unsigned long parse_number(const struct argp_state *state, const char *what, const char *text,
			   unsigned long least, unsigned long most);

/* For commands that take nothing but --help. */
void parse_no_options(int argc, char **argv, const char *help);

#endif /* OPTIONS_H */
