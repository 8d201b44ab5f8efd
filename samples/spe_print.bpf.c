// SPDX-License-Identifier: GPL-2.0
/*
 * Passes every record to user space.
 *
 * Records arrive late, in a kernel thread: bpf_get_current_pid_tgid() and the
 * other current-task helpers name the wrong task here. Use the record's fields.
 */
#include <linux/bpf.h>
#include <linux/mem_sampling_record.h>
#include <bpf/bpf_helpers.h>
#include <bpf/bpf_tracing.h>

char LICENSE[] SEC("license") = "GPL";

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, 1 << 22);
} records SEC(".maps");

__u64 nr_lost;

/* raw_tp works on every kernel. tp_btf is cheaper, but needs the module's BTF. */
SEC("raw_tp/mm_spe_record")
int BPF_PROG(on_record, const struct mem_sampling_record *record)
{
	struct mem_sampling_record *copy = bpf_ringbuf_reserve(&records, sizeof(*copy), 0);

	if (!copy) {
		__sync_fetch_and_add(&nr_lost, 1);
		return 0;
	}
	bpf_probe_read_kernel(copy, sizeof(*copy), record);
	bpf_ringbuf_submit(copy, 0);
	return 0;
}
