// SPDX-License-Identifier: GPL-2.0
/*
 * Makes a thousand allocations on the node that is written to its parameter.
 */
#include <linux/module.h>
#include <linux/slab.h>

static noinline int allocate_on_node(const char *text, const struct kernel_param *parameter)
{
	int node, i;

	if (kstrtoint(text, 10, &node) || node < NUMA_NO_NODE || node >= (int)nr_node_ids)
		return -EINVAL;
	for (i = 0; i < 1000; i++)
		kfree(kmalloc_node(128, GFP_KERNEL, node));
	return 0;
}

module_param_call(node, allocate_on_node, NULL, NULL, 0200);

MODULE_DESCRIPTION("Allocations for the test of spemon allocs");
MODULE_LICENSE("GPL");
