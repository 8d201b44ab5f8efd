// SPDX-License-Identifier: GPL-2.0
/*
 * Does nothing, which shows what it costs to call a program for each record.
 */
#include <linux/bpf.h>
#include <bpf/bpf_helpers.h>

char LICENSE[] SEC("license") = "GPL";

SEC("tp_btf/mm_spe_record")
int do_nothing(void *context)
{
	return 0;
}
