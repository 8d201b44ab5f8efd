// SPDX-License-Identifier: GPL-2.0
/*
 * Counts records by thread and pair of nodes.
 *
 * There are two maps. A record goes to one or the other by its own time, so
 * after a flush the earlier map is complete and user space has it to itself.
 */
#include "sample.h"
#include "tasks.bpf.h"

char LICENSE[] SEC("license") = "GPL";

struct cell_map {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__uint(max_entries, 1 << 16);
	__type(key, struct cell_key);
	__type(value, struct cell_value);
} even_cells SEC(".maps"), odd_cells SEC(".maps");

/* Records from this time on go to the map that its lowest bit names. */
__u64 turn_ns;
/* Records from before this, or with one of these flags, are somebody else's. */
__u64 start_ns;
__u32 unwanted_flags;

__u64 nr_map_full;

static __always_inline struct cell_value *find_cell(const struct cell_key *key, __u64 time_ns)
{
	static const struct cell_value empty;
	__u64 turn = turn_ns;
	void *cells;
	struct cell_value *cell;

	/* Read once: user space may change it at any time. */
	barrier_var(turn);
	cells = (turn ^ (time_ns < turn)) & 1 ? (void *)&odd_cells : (void *)&even_cells;
	cell = bpf_map_lookup_elem(cells, key);

	if (cell)
		return cell;
	bpf_map_update_elem(cells, key, &empty, BPF_NOEXIST);
	return bpf_map_lookup_elem(cells, key);
}

/* Atomic, since a thread that moved can be in two CPUs' buffers at once. */
static __always_inline void add_sample(struct cell_counts *counts,
				       const struct mem_sampling_record *record)
{
	__u64 period = record->period;

	__sync_fetch_and_add(&counts->samples, 1);
	__sync_fetch_and_add(&counts->est_accesses, period);
	if (record->mem_node < 0 && (record->flags & MEM_SAMPLING_HAS_PHYS_ADDR))
		__sync_fetch_and_add(&counts->outside_memory, 1);
	if (record->flags & MEM_SAMPLING_FILTERED)
		__sync_fetch_and_add(&counts->filtered, 1);
	if (sample_crossed(record)) {
		__sync_fetch_and_add(&counts->est_crossed, period);
		__sync_fetch_and_add(&counts->est_crossed_wait_cycles,
				     period * sample_wait_cycles(record));
	}
}

static __always_inline void count_record(const struct mem_sampling_record *record)
{
	struct cell_key key = {
		.tid = (__s32)record->context_id,
		.tgid = record->flags & MEM_SAMPLING_HAS_PROCESS ? (__s32)record->tgid : UNKNOWN_ID,
		.cpu_node = record->cpu_node,
		.mem_node = record->mem_node,
	};
	struct task_info *thread, *process;
	struct cell_value *cell;

	if (record->time_ns < start_ns || (record->flags & unwanted_flags))
		return;
	thread = find_task(key.tid, record->time_ns);
	if (target_tgid && (!thread || !thread->selected))
		return;

	key.start_ns = thread ? thread->name.start_ns : 0;
	cell = find_cell(&key, record->time_ns);
	if (!cell) {
		__sync_fetch_and_add(&nr_map_full, 1);
		return;
	}
	add_sample(&cell->counts, record);

	if (thread && cell->thread.named_ns != thread->name.named_ns) {
		cell->thread = thread->name;
		process = find_task(key.tgid, record->time_ns);
		if (process)
			cell->process = process->name;
	}
}

SEC("tp_btf/mm_spe_record")
int BPF_PROG(on_record, const struct mem_sampling_record *record)
{
	if (record)
		count_record(record);
	return 0;
}

/* For a module without BTF. */
SEC("raw_tp/mm_spe_record")
int BPF_PROG(on_raw_record, const void *pointer)
{
	struct mem_sampling_record record;

	if (!bpf_probe_read_kernel(&record, sizeof(record), pointer))
		count_record(&record);
	return 0;
}
