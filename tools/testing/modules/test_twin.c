// SPDX-License-Identifier: GPL-2.0
/*
 * Stands in for a vendor's kernel that has a tracepoint of our name.
 */
#include <linux/module.h>

#define CREATE_TRACE_POINTS
#include <trace/events/mem_sampling.h>

MODULE_DESCRIPTION("A second mm_spe_record tracepoint");
MODULE_LICENSE("GPL");
