// SPDX-License-Identifier: GPL-2.0
/*
 * Counts the records that a callback gets on the CPU that they name.
 */
#include <linux/mem_sampling.h>
#include <linux/module.h>
#include <linux/smp.h>

static atomic_t seen;
module_param_named(seen, seen.counter, int, 0444);

static void count(struct mem_sampling_callback *callback, const struct mem_sampling_record *record)
{
	if (record->cpu == smp_processor_id())
		atomic_inc(&seen);
}

static struct mem_sampling_callback counter = { .func = count };

static int __init test_init(void)
{
	mem_sampling_register_callback(&counter);
	return 0;
}
module_init(test_init);

static void __exit test_exit(void)
{
	mem_sampling_unregister_callback(&counter);
}
module_exit(test_exit);

MODULE_DESCRIPTION("Test of mem_sampling's callbacks");
MODULE_LICENSE("GPL");
