// SPDX-License-Identifier: GPL-2.0
/*
 * libFuzzer target: on any bytes, the remembered layouts and decoding in two
 * parts must both give what the plain parser gives.
 */
#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "spe_decoder.h"

struct result {
	struct mem_sampling_record *records;
	size_t nr;
	struct spe_input in;
};

static struct result begin(const __u8 *data, size_t size)
{
	return (struct result){
		.records = malloc((size + 1) * sizeof(struct mem_sampling_record)),
		.in = { data, size },
	};
}

static void decode_all(struct result *result, bool forgetful)
{
	struct spe_decoder decoder = {};

	while (spe_decode(&decoder, &result->in, result->records + result->nr, 1)) {
		result->nr++;
		if (forgetful) {
			decoder.nr_layouts = 0;
			decoder.next_victim = 0;
		}
	}
}

static void check_and_free(struct result *result, const struct result *expected)
{
	assert(result->nr == expected->nr);
	assert(!memcmp(result->records, expected->records, result->nr * sizeof(*result->records)));
	assert(result->in.pos == expected->in.size);
	assert(result->in.bad_packets == expected->in.bad_packets);
	assert(result->in.damaged == expected->in.damaged);
	assert(result->in.cut == expected->in.cut);
	free(result->records);
}

int LLVMFuzzerTestOneInput(const __u8 *data, size_t size);

int LLVMFuzzerTestOneInput(const __u8 *data, size_t size)
{
	struct result plain = begin(data, size), fast = begin(data, size);
	struct result parts = begin(data, size);

	decode_all(&plain, true);
	decode_all(&fast, false);
	check_and_free(&fast, &plain);

	parts.in.size = size ? data[0] * size / 255 : 0;
	parts.in.continues = true;
	decode_all(&parts, false);
	/* Or a reader of a stream would need a buffer without bound. */
	assert(parts.in.size - parts.in.pos <= SPE_MAX_RECORD_SIZE + 32);
	parts.in.size = size;
	parts.in.continues = false;
	decode_all(&parts, false);
	check_and_free(&parts, &plain);

	free(plain.records);
	return 0;
}
