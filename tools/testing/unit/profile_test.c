// SPDX-License-Identifier: GPL-2.0
/*
 * From cells to rows and the matrix, and names made safe.
 */
#include <stdio.h>

#include "../../spemon/profile.h"
#include "../../spemon/text.h"
#undef fail
#include "unit.h"

static struct profile profile;
static struct summary summary;

static int clear(void **state)
{
	summary_free(&summary);
	summary = (struct summary){};
	profile_clear(&profile);
	return 0;
}

/* On node 0, in a process that is named after the thread's tens. */
static struct cell *add(int tid, const char *comm, int mem_node, __u64 samples, __u64 period)
{
	struct cell cell = {
		.key = { .start_ns = 1, .tid = tid, .tgid = tid / 10 * 10, .mem_node = mem_node },
		.value.counts = { .samples = samples, .est_accesses = samples * period },
		.value.thread = { .start_ns = 1, .named_ns = 1 },
		.value.process = { .start_ns = 1, .named_ns = 1, .comm = "main" },
	};

	snprintf(cell.value.thread.comm, COMM_SIZE, "%s", comm);
	assert_int_equal(profile_add(&profile, &cell), 0);
	return &profile.cells[profile.nr_cells - 1];
}

static void sum_up(enum grouping by, size_t expected_rows)
{
	summary_free(&summary);
	assert_int_equal(summarize(&summary, &profile, by), 0);
	assert_int_equal(summary.nr_rows, expected_rows);
}

TEST(estimates_are_weighted_and_samples_are_not)
{
	add(11, "a", 0, 100, 1000);
	add(11, "a", 1, 10, 10000);
	add(11, "a", -1, 1, 1000);
	add(11, "a", 1, 5, 1000);
	profile_compact(&profile);
	assert_int_equal(profile.nr_cells, 3);

	sum_up(BY_THREAD, 1);
	assert_memory_equal(summary.rows->samples, ((__u64[]){ 100, 15, 1 }), 24);
	assert_memory_equal(summary.rows->est_accesses, ((__u64[]){ 100000, 105000, 1000 }), 24);
	assert_int_equal(summary.total.samples, 116);
}

TEST(the_longest_crossed_wait_comes_first)
{
	add(11, "busy", 0, 900, 1000);
	add(12, "cached", 1, 500, 1000);
	add(13, "waiting", 0, 10, 1000)->value.counts.est_crossed_wait_cycles = 5;
	sum_up(BY_THREAD, 3);
	assert_string_equal(summary.rows[0].name.comm, "waiting");
	assert_string_equal(summary.rows[1].name.comm, "cached");
	assert_string_equal(summary.rows[2].name.comm, "busy");
}

TEST(groups_by_process_and_by_name)
{
	add(11, "reader", 0, 1, 1);
	add(12, "writer", 0, 2, 1);
	add(21, "reader", 0, 4, 1);
	sum_up(BY_PROCESS, 2);
	assert_string_equal(summary.rows[1].name.comm, "main");
	assert_int_equal(summary.rows[1].tgid, 10);
	assert_int_equal(summary.rows[1].samples[PLACEMENT_LOCAL], 3);
	sum_up(BY_COMM, 2);
	assert_string_equal(summary.rows[0].name.comm, "reader");
	assert_int_equal(summary.rows[0].samples[PLACEMENT_LOCAL], 5);
}

TEST(a_reused_id_has_a_row_of_its_own)
{
	struct cell *second;

	add(11, "first", 0, 1, 1);
	second = add(11, "second", 0, 1, 1);
	second->key.start_ns = 2;
	second->value.thread.start_ns = 2;
	profile_compact(&profile);
	sum_up(BY_THREAD, 2);
}

TEST(a_renamed_thread_has_its_newest_name)
{
	add(11, "old", 0, 1, 1);
	add(11, "new", 1, 1, 1)->value.thread.named_ns = 2;
	add(11, "old", 2, 1, 1);
	sum_up(BY_COMM, 1);
	assert_string_equal(summary.rows->name.comm, "new");
}

TEST(the_matrix_sums_threads_and_keeps_unknown_apart)
{
	add(11, "a", 1, 1, 10);
	add(12, "b", 1, 2, 10);
	add(12, "b", -1, 4, 10);
	sum_up(BY_THREAD, 2);
	assert_int_equal(summary.nr_matrix_cells, 2);
	assert_memory_equal(summary.matrix,
			    ((struct matrix_cell[]){ { 0, -1, 4, 40 }, { 0, 1, 3, 30 } }),
			    2 * sizeof(*summary.matrix));
}

TEST(missing_addresses_are_not_taken_for_devices)
{
	struct cell *cell = add(11, "a", -1, 100, 1);

	sum_up(BY_THREAD, 1);
	assert_true(summary.lacks_phys_addrs);
	cell->value.counts.outside_memory = 100;
	sum_up(BY_THREAD, 1);
	assert_false(summary.lacks_phys_addrs);
}

TEST(names_cannot_break_a_terminal)
{
	static const char *const pairs[][2] = {
		{ "plain name", "plain name" },
		{ "caf\xc3\xa9", "caf\xc3\xa9" },
		{ "\033[2J\n", "\\x1b[2J\\x0a" },
		{ "a\\x0a", "a\\\\x0a" },
		{ "cut \xe6\x97", "cut \\xe6\\x97" },
		{ "\xc2\x9b", "\\xc2\\x9b" },
		{ "\xe2\x80\xae", "\\xe2\\x80\\xae" },
		{ "\xed\xa0\x80", "\\xed\\xa0\\x80" },
		{ "longer than sixteen bytes", "longer than sixt" },
	};
	char text[ESCAPED_SIZE(COMM_SIZE)];

	for (size_t i = 0; i < ARRAY_SIZE(pairs); i++)
		assert_string_equal(escape_text(text, pairs[i][0], COMM_SIZE), pairs[i][1]);
	assert_int_equal(text_width("a\xc3\xa9\xe6\x97\xa5"), 4);
}

#define CLEAN_CASE(name) cmocka_unit_test_teardown(name, clear)

int main(void)
{
	const struct CMUnitTest tests[] = {
		CLEAN_CASE(estimates_are_weighted_and_samples_are_not),
		CLEAN_CASE(the_longest_crossed_wait_comes_first),
		CLEAN_CASE(groups_by_process_and_by_name),
		CLEAN_CASE(a_reused_id_has_a_row_of_its_own),
		CLEAN_CASE(a_renamed_thread_has_its_newest_name),
		CLEAN_CASE(the_matrix_sums_threads_and_keeps_unknown_apart),
		CLEAN_CASE(missing_addresses_are_not_taken_for_devices),
		CASE(names_cannot_break_a_terminal),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
