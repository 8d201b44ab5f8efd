// SPDX-License-Identifier: GPL-2.0
/*
 * Made-up records in the layouts of real cores: half loads, a quarter stores
 * and a quarter branches, in random order.
 */
#include "streams.h"

enum operation { LOAD, STORE, BRANCH };

static enum operation choose(__u64 *random)
{
	return next_random(random) % 4 % 3;
}

static __u64 user_address(__u64 *random)
{
	return next_random(random) >> 16 | 1ULL << 63;
}

static void put_operation(struct encoder *out, enum operation operation)
{
	put_packet(out, operation == BRANCH ? 0x4a : 0x49, operation == STORE);
}

static void put_events(struct encoder *out, __u64 *random, __u8 header)
{
	put_packet(out, header, (next_random(random) & 0x7bc) | 2);
}

static void put_latencies(struct encoder *out, __u64 *random)
{
	put_packet(out, 0x99, next_random(random) % 64);
	put_packet(out, 0x98, next_random(random) % 1024);
}

static void put_addresses(struct encoder *out, __u64 *random, enum operation operation)
{
	put_packet(out, operation == BRANCH ? 0xb1 : 0xb2, user_address(random));
	if (operation != BRANCH)
		put_packet(out, 0x9a, 1);
}

static void put_end(struct encoder *out, __u64 *random, size_t end)
{
	put_padding(out, end - 9 - out->size);
	put_packet(out, 0x71, next_random(random) >> 20);
}

static void put_64(struct encoder *out, __u64 *random)
{
	enum operation operation = choose(random);
	size_t end = out->size + 64;

	put_packet(out, 0xb0, user_address(random));
	put_padding(out, 5);
	put_packet(out, 0x65, next_random(random) % 100000);
	put_operation(out, operation);
	put_events(out, random, 0x52);
	put_latencies(out, random);
	put_addresses(out, random, operation);
	if (operation != BRANCH)
		put_packet(out, 0xb3, user_address(random));
	if (operation == LOAD)
		put_packet(out, 0x43, next_random(random) % 15);
	put_end(out, random, end);
}

static void put_packed(struct encoder *out, __u64 *random, size_t size)
{
	enum operation operation = choose(random);
	size_t end = out->size + size;

	put_packet(out, 0xb0, user_address(random));
	put_latencies(out, random);
	put_events(out, random, size == 48 ? 0x62 : 0x52);
	put_operation(out, operation);
	put_padding(out, size == 48 ? 2 : 0);
	put_addresses(out, random, operation);
	put_end(out, random, end);
}

static void put_48(struct encoder *out, __u64 *random)
{
	put_packed(out, random, 48);
}

static void put_44(struct encoder *out, __u64 *random)
{
	put_packed(out, random, 44);
}

static void put_any(struct encoder *out, __u64 *random)
{
	stream_kinds[next_random(random) % 3].put_record(out, random);
}

const struct stream_kind stream_kinds[] = {
	{ "64-byte", put_64 },
	{ "48-byte", put_48 },
	{ "44-byte", put_44 },
	{ "mixed", put_any },
	{},
};
