// SPDX-License-Identifier: GPL-2.0
/*
 * Keeps every record in one large array, and wastes time if asked to.
 */
#include <linux/bpf.h>
#include <linux/mem_sampling_record.h>
#include <bpf/bpf_helpers.h>
#include <bpf/bpf_tracing.h>

char LICENSE[] SEC("license") = "GPL";

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(map_flags, BPF_F_MMAPABLE);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, struct mem_sampling_record);
} records SEC(".maps");

__u32 nr_records;
__u32 nr_on_other_cpu;
__u32 spins;

static long spin(__u32 index, void *unused)
{
	return 0;
}

static __always_inline int keep(const struct mem_sampling_record *record)
{
	__u32 index = __sync_fetch_and_add(&nr_records, 1);
	struct mem_sampling_record *copy = bpf_map_lookup_elem(&records, &index);

	if (copy && !bpf_probe_read_kernel(copy, sizeof(*copy), record) &&
	    copy->cpu != bpf_get_smp_processor_id())
		__sync_fetch_and_add(&nr_on_other_cpu, 1);
	bpf_loop(spins, spin, NULL, 0);
	return 0;
}

SEC("tp_btf/mm_spe_record")
int BPF_PROG(by_btf, const struct mem_sampling_record *record)
{
	return keep(record);
}

SEC("raw_tp/mm_spe_record")
int BPF_PROG(by_raw, const struct mem_sampling_record *record)
{
	return keep(record);
}
