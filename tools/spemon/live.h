/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Profiles of the running machine, counted in BPF maps.
 */
#ifndef LIVE_H
#define LIVE_H

#include "options.h"
#include "profile.h"

struct live {
	struct top_bpf *bpf;
	struct bpf_program *counter;
	int device;
	__u64 turn_ns;
	__u64 lost[NR_LOSSES]; /* in all, at the last turn */
};

/* Samples @pid and its children, or everything if it is 0. */
int live_start(struct live *live, const struct live_options *options, pid_t pid);
/* Adds what was sampled since the last call. */
int live_collect(struct live *live, struct profile *profile);
void live_stop(struct live *live);

#endif /* LIVE_H */
