// SPDX-License-Identifier: GPL-2.0
/*
 * KUnit tests for the producer's side of a ring.
 */
#include <kunit/test.h>

#include "ring.h"

#define NR_SLOTS 8U

static int make_ring(struct kunit *test)
{
	struct ms_ring *ring = kunit_kzalloc(test, sizeof(*ring), GFP_KERNEL);

	if (!ring)
		return -ENOMEM;
	ring->nr_slots = NR_SLOTS;
	ring->header = kunit_kzalloc(test, sizeof(*ring->header), GFP_KERNEL);
	ring->slots = kunit_kcalloc(test, NR_SLOTS, sizeof(*ring->slots), GFP_KERNEL);
	test->priv = ring;
	return ring->header && ring->slots ? 0 : -ENOMEM;
}

/* Writes records that carry their own numbers, and checks all that should be left. */
static void write_and_check(struct kunit *test, unsigned int nr, u64 oldest_written)
{
	struct mem_sampling_record *batch = kunit_kcalloc(test, nr, sizeof(*batch), GFP_KERNEL);
	struct ms_ring *ring = test->priv;
	u64 end = ring->head + nr;
	u64 i;

	KUNIT_ASSERT_NOT_NULL(test, batch);
	for (i = 0; i < nr; i++) {
		batch[i].from_ip = ring->head + i;
		batch[i].reserved1 = ~batch[i].from_ip;
	}
	ms_ring_write(ring, batch, nr);

	KUNIT_EXPECT_EQ(test, ring->header->head, end);
	KUNIT_EXPECT_EQ(test, ring->header->reserved, end);
	for (i = end - min_t(u64, end - oldest_written, NR_SLOTS); i < end; i++) {
		KUNIT_EXPECT_EQ(test, ring->slots[i % NR_SLOTS].from_ip, i);
		KUNIT_EXPECT_EQ(test, ring->slots[i % NR_SLOTS].reserved1, ~i);
	}
}

static void keeps_the_newest_at_every_wrap(struct kunit *test)
{
	unsigned int lap, nr;

	for (lap = 0; lap < NR_SLOTS; lap++) {
		for (nr = 1; nr <= NR_SLOTS; nr++)
			write_and_check(test, nr, 0);
		write_and_check(test, 1, 0);
	}
}

static void counts_past_32_bits(struct kunit *test)
{
	struct ms_ring *ring = test->priv;

	ring->head = U32_MAX - 2;
	write_and_check(test, 7, U32_MAX - 2);
}

static void does_not_trust_the_header(struct kunit *test)
{
	struct ms_ring *ring = test->priv;

	ring->header->head = 12345;
	ring->header->nr_slots = U32_MAX;
	write_and_check(test, 5, 0);
	write_and_check(test, 5, 0);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(keeps_the_newest_at_every_wrap),
	KUNIT_CASE(counts_past_32_bits),
	KUNIT_CASE(does_not_trust_the_header),
	{},
};

static struct kunit_suite suite = {
	.name = "mem_sampling_ring",
	.init = make_ring,
	.test_cases = cases,
};
kunit_test_suite(suite);

MODULE_DESCRIPTION("KUnit tests for the ring of memory samples");
MODULE_LICENSE("GPL");
