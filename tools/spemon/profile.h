/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The samples of some stretch of time, wherever they came from, and the rows
 * and the matrix computed from them.
 */
#ifndef PROFILE_H
#define PROFILE_H

#include "sample.h"
#include "spemon.h"
#include "top_cell.h"

enum loss {
	LOSS_DROPPED,
	LOSS_BAD_PACKETS,
	LOSS_TRUNCATED,
	LOSS_COLLISIONS,
	LOSS_FAULTS,
	LOSS_STALLED_NS,
	LOSS_UNATTRIBUTED,
	LOSS_MAP_FULL,
	LOSS_BPF_MISSED,
	LOSS_UNTRACKED_TASKS,
	LOSS_LATE_FLUSHES,
	NR_LOSSES,
};

struct cell {
	struct cell_key key;
	struct cell_value value;
};

struct profile {
	struct cell *cells;
	size_t nr_cells;
	size_t capacity;

	__u64 end_wall_ns;
	__u64 duration_ns;
	__u32 period;
	bool kernel;
	bool running;
	__u64 lost[NR_LOSSES];
};

enum grouping { BY_THREAD, BY_PROCESS, BY_COMM };

/* The ids that the grouping does not tell apart are 0. */
struct row {
	__s32 tid;
	__s32 tgid;
	struct task_name name;
	__u64 samples[NR_PLACEMENTS];
	__u64 est_accesses[NR_PLACEMENTS];
	__u64 est_crossed;
	__u64 est_crossed_wait_cycles;
};

struct matrix_cell {
	__s32 cpu_node;
	__s32 mem_node;
	__u64 samples;
	__u64 est_accesses;
};

struct summary {
	const struct profile *profile;
	enum grouping by;
	struct row *rows; /* the one to fix first */
	size_t nr_rows;
	struct matrix_cell *matrix; /* by CPU node, then memory node */
	size_t nr_matrix_cells;
	struct cell_counts total;
	bool lacks_phys_addrs;
};

int profile_add(struct profile *profile, const struct cell *cell);
/* Merges the cells of one key, so that a long run takes no more memory. */
void profile_compact(struct profile *profile);
void profile_clear(struct profile *profile);

int summarize(struct summary *summary, const struct profile *profile, enum grouping by);
void summary_free(struct summary *summary);

static inline __u64 sum_placements(const __u64 counts[NR_PLACEMENTS])
{
	return counts[PLACEMENT_LOCAL] + counts[PLACEMENT_REMOTE] + counts[PLACEMENT_UNKNOWN];
}

#endif /* PROFILE_H */
