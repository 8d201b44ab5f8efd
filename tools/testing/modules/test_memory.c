// SPDX-License-Identifier: GPL-2.0
/*
 * Hot-adds a block that "mem=" kept from the kernel. On arm64, memory that was
 * there at boot cannot go offline, so it cannot come online either.
 */
#include <linux/memory_hotplug.h>
#include <linux/module.h>

static unsigned long start;
module_param(start, ulong, 0);
static unsigned long size;
module_param(size, ulong, 0);
static int node;
module_param(node, int, 0);

static int __init test_memory_init(void)
{
#ifdef CONFIG_MEMORY_HOTPLUG
	return add_memory(node, start, size, MHP_NONE);
#else
	return -EOPNOTSUPP;
#endif
}
module_init(test_memory_init);

MODULE_DESCRIPTION("Hot-adds memory, for the tests of mem_sampling");
MODULE_LICENSE("GPL");
