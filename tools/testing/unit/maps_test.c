// SPDX-License-Identifier: GPL-2.0
/*
 * What was mapped where, and when.
 */
#include "cells.h"

static struct maps *maps;

static int begin(void **state)
{
	maps = maps_new(false, "/nonexistent");
	return 0;
}

static int end(void **state)
{
	maps_free(maps);
	return 0;
}

static void map(pid_t pid, __u64 time_ns, const char *name, __u64 start, __u64 end_address)
{
	struct mapping *mapping = mapping_new(name, start, end_address);

	maps_add(maps, pid, time_ns, mapping);
	mapping_put(mapping);
}

static const char *name_at(pid_t pid, __u64 address, __u64 time_ns)
{
	const struct mapping *mapping = maps_find(maps, pid, address, time_ns).mapping;

	return mapping ? mapping->name : "";
}

TEST(a_sample_sees_the_mapping_of_its_own_time)
{
	map(7, 10, "/old", 0x1000, 0x9000);
	map(7, 20, "/new", 0x3000, 0x5000);
	assert_string_equal(name_at(7, 0x3000, 19), "/old");
	assert_string_equal(name_at(7, 0x3000, 20), "/new");
	assert_string_equal(name_at(7, 0x2fff, 30), "/old");
	assert_string_equal(name_at(7, 0x5000, 30), "/old");
	assert_string_equal(name_at(7, 0x9000, 30), "");
	assert_int_equal(maps_find(maps, 7, 0x6000, 30).start, 0x5000);
}

TEST(a_child_inherits_until_it_calls_exec)
{
	map(7, 10, "/shell", 0x1000, 0x2000);
	maps_begin(maps, 8, 20, 7);
	map(7, 25, "/later", 0x1000, 0x2000);
	maps_begin(maps, 8, 30, 0);
	assert_string_equal(name_at(8, 0x1000, 29), "/shell");
	assert_string_equal(name_at(8, 0x1000, 30), "");
}

TEST(a_parent_that_has_ended_is_kept_for_its_child)
{
	map(7, 10, "/daemon", 0x1000, 0x2000);
	maps_begin(maps, 8, 20, 7);
	maps_end(maps, 7, 30);
	maps_forget_ended(maps, 10 * NSEC_PER_SEC);
	assert_string_equal(name_at(7, 0x1000, 25), "");
	assert_string_equal(name_at(8, 0x1000, 40), "/daemon");
}

TEST(a_growing_heap_stays_one_region)
{
	for (__u64 i = 1; i <= 1000; i++)
		map(7, i, "[heap]", 0x1000, 0x1000 + i * 0x1000);
	assert_int_equal(maps_find(maps, 7, 0x1000, 5).end, 0x1000 + 1000 * 0x1000);
}

TEST(it_agrees_with_a_plain_list)
{
	enum { NR = 40, SIZE = 64 };
	unsigned int starts[NR], ends[NR];
	GRand *random = g_rand_new_with_seed(1);
	char name[16];

	for (int pid = 1; pid <= 50; pid++) {
		for (int i = 0; i < NR; i++) {
			starts[i] = g_rand_int_range(random, 1, SIZE);
			ends[i] = starts[i] + g_rand_int_range(random, 1, 12);
			g_snprintf(name, sizeof(name), "/%d", i);
			map(pid, i, name, starts[i], ends[i]);
		}
		for (unsigned int address = 1; address < SIZE; address++) {
			*name = '\0';
			for (int i = 0; i < NR; i++) {
				if (address >= starts[i] && address < ends[i])
					g_snprintf(name, sizeof(name), "/%d", i);
				if (*name)
					assert_string_equal(name_at(pid, address, i), name);
			}
		}
	}
	g_rand_free(random);
}

#define CLEAN_CASE(name) cmocka_unit_test_setup_teardown(name, begin, end)

int main(void)
{
	const struct CMUnitTest tests[] = {
		CLEAN_CASE(a_sample_sees_the_mapping_of_its_own_time),
		CLEAN_CASE(a_child_inherits_until_it_calls_exec),
		CLEAN_CASE(a_parent_that_has_ended_is_kept_for_its_child),
		CLEAN_CASE(a_growing_heap_stays_one_region),
		CLEAN_CASE(it_agrees_with_a_plain_list),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
