/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What top counts: the samples of one thread between one pair of nodes.
 */
#ifndef TOP_CELL_H
#define TOP_CELL_H

#include <linux/types.h>

#define COMM_SIZE 16
#define UNKNOWN_ID (-1)

/* All zero for a task that spemon never saw. */
struct task_name {
	__u64 start_ns; /* tells apart the tasks that had one id */
	__u64 named_ns;
	char comm[COMM_SIZE];
};

struct cell_key {
	__u64 start_ns;
	__s32 tid;
	__s32 tgid;
	__s32 cpu_node;
	__s32 mem_node;
};

/* Estimates are sums of the samples' periods. */
struct cell_counts {
	__u64 samples;
	__u64 outside_memory; /* they have a physical address, but it has no node */
	__u64 filtered;
	__u64 est_accesses;
	__u64 est_crossed;
	__u64 est_crossed_wait_cycles;
};

struct cell_value {
	struct cell_counts counts;
	struct task_name thread;
	struct task_name process;
};

#endif /* TOP_CELL_H */
