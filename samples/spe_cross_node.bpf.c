// SPDX-License-Identifier: GPL-2.0
/*
 * Counts each thread's local and remote accesses.
 *
 * Records arrive late, in a kernel thread: bpf_get_current_pid_tgid() and the
 * other current-task helpers name the wrong task here. Use the record's fields.
 */
#include <linux/bpf.h>
#include <linux/mem_sampling_record.h>
#include <bpf/bpf_helpers.h>
#include <bpf/bpf_tracing.h>

#include "spe_cross_node.h"

char LICENSE[] SEC("license") = "GPL";

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, MAX_THREADS);
	__type(key, __u32);
	__type(value, struct accesses);
} threads SEC(".maps");

__u64 nr_lost;

SEC("raw_tp/mm_spe_record")
int BPF_PROG(on_record, const void *pointer)
{
	struct accesses none = {}, *accesses;
	struct mem_sampling_record record;
	__u32 tid;

	/* An unknown node is neither local nor remote. */
	if (bpf_probe_read_kernel(&record, sizeof(record), pointer) || record.mem_node < 0)
		return 0;

	tid = record.context_id;
	accesses = bpf_map_lookup_elem(&threads, &tid);
	if (!accesses) {
		bpf_map_update_elem(&threads, &tid, &none, BPF_NOEXIST);
		accesses = bpf_map_lookup_elem(&threads, &tid);
	}

	/* A sample stands for period accesses, and the period varies. */
	if (!accesses)
		__sync_fetch_and_add(&nr_lost, 1);
	else if (record.mem_node == record.cpu_node)
		__sync_fetch_and_add(&accesses->local, record.period);
	else
		__sync_fetch_and_add(&accesses->remote, record.period);
	return 0;
}
