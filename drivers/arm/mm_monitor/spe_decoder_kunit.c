// SPDX-License-Identifier: GPL-2.0
/*
 * KUnit tests for the SPE decoder. Inputs have allocations of their exact size,
 * so that KASAN sees a read past the end.
 */
#include <kunit/test.h>
#include <linux/prandom.h>

/* A copy of our own, since the driver does not export its decoder. */
#define spe_decode spe_decode_under_test
#include "spe_decoder.c"

#define NR_COPIES 4
#define MAX_RECORDS 512

/* clang-format off */
static const u8 remote_load[] = {
	0xb0, 0x78, 0x56, 0x34, 0x12, 0x00, 0x80, 0xff, 0xc0,	/* PC, at EL2 */
	0x65, 0x39, 0x30, 0x00, 0x00,				/* context */
	0x49, 0x00,						/* load */
	0x52, 0x1e, 0x07,					/* events */
	0x98, 0xf4, 0x01,					/* latency */
	0xb2, 0x40, 0x00, 0xad, 0xde, 0xff, 0x00, 0x00, 0x5a,	/* tagged address */
	0xb3, 0x40, 0x10, 0x00, 0x80, 0x00, 0x00, 0x00, 0x80,	/* physical address */
	0x43, 0x0d, 0x00, 0x00,					/* source, padding */
	0x71, 0x01, 0x02, 0x03, 0x00, 0x00, 0x00, 0x00, 0x00,	/* timestamp */
};
/* clang-format on */

struct fixture {
	struct spe_decoder decoder;
	struct spe_input in;
	struct mem_sampling_record records[MAX_RECORDS];
	u8 bytes[NR_COPIES * sizeof(remote_load)];
};

static int make_fixture(struct kunit *test)
{
	struct fixture *fixture = kunit_kzalloc(test, sizeof(*fixture), GFP_KERNEL);
	unsigned int i;

	if (!fixture)
		return -ENOMEM;
	for (i = 0; i < NR_COPIES; i++)
		memcpy(fixture->bytes + i * sizeof(remote_load), remote_load, sizeof(remote_load));
	test->priv = fixture;
	return 0;
}

static size_t decode(struct kunit *test, size_t size)
{
	struct fixture *fixture = test->priv;
	u8 *copy = kmemdup(fixture->bytes, size, GFP_KERNEL);
	size_t nr;

	KUNIT_ASSERT_NOT_NULL(test, copy);
	fixture->in = (struct spe_input){ .data = copy, .size = size };
	nr = spe_decode(&fixture->decoder, &fixture->in, fixture->records, MAX_RECORDS);
	kfree(copy);
	KUNIT_EXPECT_EQ(test, fixture->in.pos, size);
	return nr;
}

static void decodes_every_field_by_both_paths(struct kunit *test)
{
	struct fixture *fixture = test->priv;
	struct mem_sampling_record *record = fixture->records;

	KUNIT_ASSERT_EQ(test, decode(test, sizeof(fixture->bytes)), NR_COPIES);
	KUNIT_EXPECT_EQ(test, fixture->decoder.nr_layouts, 1);
	for (; record < fixture->records + NR_COPIES; record++) {
		KUNIT_EXPECT_EQ(test, record->from_ip, 0xffff800012345678);
		KUNIT_EXPECT_EQ(test, record->context_id, 12345);
		KUNIT_EXPECT_EQ(test, record->op, MEM_SAMPLING_LD);
		KUNIT_EXPECT_EQ(test, record->type, 0x9f);
		KUNIT_EXPECT_EQ(test, record->latency, 500);
		KUNIT_EXPECT_EQ(test, record->virt_addr, 0xffdead0040);
		KUNIT_EXPECT_EQ(test, record->phys_addr, 0x80001040);
		KUNIT_EXPECT_EQ(test, record->source, 13);
		KUNIT_EXPECT_EQ(test, record->timestamp, 0x030201);
		KUNIT_EXPECT_TRUE(test, record->flags & MEM_SAMPLING_KERNEL);
	}
}

static void survives_a_cut_at_every_byte(struct kunit *test)
{
	struct fixture *fixture = test->priv;
	size_t size;

	for (size = 1; size <= sizeof(fixture->bytes); size++) {
		KUNIT_EXPECT_EQ(test, decode(test, size), size / sizeof(remote_load));
		KUNIT_EXPECT_EQ(test, fixture->in.cut, size % sizeof(remote_load) != 0);
	}
}

static void loses_only_the_damaged_record(struct kunit *test)
{
	struct fixture *fixture = test->priv;

	fixture->bytes[sizeof(remote_load) + 14] = 0xff;
	KUNIT_EXPECT_EQ(test, decode(test, sizeof(fixture->bytes)), NR_COPIES - 1);
	KUNIT_EXPECT_EQ(test, fixture->in.bad_packets, 1);
	KUNIT_EXPECT_EQ(test, fixture->in.damaged, 1);
}

static void consumes_random_bytes(struct kunit *test)
{
	struct fixture *fixture = test->priv;
	struct rnd_state random;
	unsigned int i;

	prandom_seed_state(&random, 1);
	for (i = 0; i < 200; i++) {
		prandom_bytes_state(&random, fixture->bytes, sizeof(fixture->bytes));
		decode(test, sizeof(fixture->bytes));
		KUNIT_EXPECT_GT(test, fixture->in.bad_packets, 0);
	}
}

static struct kunit_case cases[] = {
	KUNIT_CASE(decodes_every_field_by_both_paths),
	KUNIT_CASE(survives_a_cut_at_every_byte),
	KUNIT_CASE(loses_only_the_damaged_record),
	KUNIT_CASE(consumes_random_bytes),
	{},
};

static struct kunit_suite suite = {
	.name = "spe_decoder",
	.init = make_fixture,
	.test_cases = cases,
};
kunit_test_suite(suite);

MODULE_DESCRIPTION("KUnit tests for the SPE decoder");
MODULE_LICENSE("GPL");
