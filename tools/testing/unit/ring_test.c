// SPDX-License-Identifier: GPL-2.0
/*
 * The ring reader, against a producer that follows the kernel's protocol.
 */
#include <pthread.h>

#include "ring_reader.h"
#include "unit.h"

#define NR_SLOTS 16
#define WORDS (sizeof(struct mem_sampling_record) / sizeof(__u64))
#define NR_RACED 2000000

static struct {
	struct mem_sampling_ring_header header;
	__u64 slots[NR_SLOTS][WORDS];
} ring;

static struct mem_sampling_record records[NR_SLOTS];
static struct ring_cursor cursor;

static int reset(void **state)
{
	ring.header = (struct mem_sampling_ring_header){
		.record_size = sizeof(*records),
		.nr_slots = NR_SLOTS,
		.data_offset = sizeof(ring.header),
	};
	cursor = (struct ring_cursor){ &ring.header };
	return 0;
}

/* Every word of a record holds the record's number. */
static void produce(__u64 nr)
{
	__u64 head = ring.header.head;

	__atomic_store_n(&ring.header.reserved, head + nr, __ATOMIC_RELAXED);
	__atomic_thread_fence(__ATOMIC_RELEASE);
	for (__u64 n = head; n < head + nr; n++) {
		for (size_t i = 0; i < WORDS; i++)
			__atomic_store_n(&ring.slots[n % NR_SLOTS][i], n, __ATOMIC_RELAXED);
	}
	__atomic_store_n(&ring.header.head, head + nr, __ATOMIC_RELEASE);
}

static size_t read_and_check(size_t max_records)
{
	size_t nr = ring_cursor_read(&cursor, records, max_records);
	__u64 words[WORDS];

	for (size_t n = 0; n < nr; n++) {
		memcpy(words, &records[n], sizeof(words));
		for (size_t i = 0; i < WORDS; i++)
			assert_int_equal(words[i], cursor.next - nr + n);
	}
	return nr;
}

TEST(reads_in_order_across_the_wrap)
{
	assert_int_equal(read_and_check(NR_SLOTS), 0);
	for (int i = 0; i < 5; i++) {
		produce(11);
		assert_int_equal(read_and_check(4), 4);
		assert_int_equal(read_and_check(NR_SLOTS), 7);
	}
	produce(NR_SLOTS);
	assert_int_equal(read_and_check(NR_SLOTS), NR_SLOTS);
	assert_int_equal(cursor.missed, 0);
}

TEST(a_lapped_reader_knows_what_it_missed)
{
	for (int i = 0; i < 10; i++)
		produce(10);
	assert_int_equal(read_and_check(NR_SLOTS), NR_SLOTS);
	assert_int_equal(cursor.missed, 100 - NR_SLOTS);
}

TEST(slots_being_written_are_left_out)
{
	produce(NR_SLOTS);
	ring.header.reserved += 3;
	memset(ring.slots, 0xff, 3 * sizeof(*ring.slots));
	assert_int_equal(read_and_check(NR_SLOTS), NR_SLOTS - 3);
	assert_int_equal(cursor.missed, 3);
}

static void *produce_many(void *unused)
{
	for (int i = 0; i < NR_RACED / 5; i++)
		produce(5);
	return NULL;
}

TEST(no_record_is_torn_in_a_race)
{
	__u64 nr_read = 0;
	pthread_t producer;

	assert_int_equal(pthread_create(&producer, NULL, produce_many, NULL), 0);
	while (cursor.next < NR_RACED)
		nr_read += read_and_check(NR_SLOTS);
	pthread_join(producer, NULL);
	assert_int_equal(nr_read + cursor.missed, NR_RACED);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup(reads_in_order_across_the_wrap, reset),
		cmocka_unit_test_setup(a_lapped_reader_knows_what_it_missed, reset),
		cmocka_unit_test_setup(slots_being_written_are_left_out, reset),
		cmocka_unit_test_setup(no_record_is_torn_in_a_race, reset),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
