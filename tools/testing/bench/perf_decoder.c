// SPDX-License-Identifier: GPL-2.0
/*
 * Drives perf's decoder, and stands in for the little of perf that it calls.
 */
#include <linux/types.h>
#include <linux/zalloc.h>

#include "arm-spe-decoder.h"
#include "perf_decoder.h"

int verbose;

int eprintf(int level, int var, const char *format, ...)
{
	return 0;
}

static int hand_over(struct arm_spe_buffer *buffer, void *data)
{
	struct arm_spe_buffer *rest = data;

	*buffer = *rest;
	rest->len = 0;
	return 0;
}

unsigned long long perf_checksum(const unsigned char *bytes, size_t size)
{
	struct arm_spe_buffer all = { .buf = bytes, .len = size };
	struct arm_spe_params params = { .get_trace = hand_over, .data = &all };
	struct arm_spe_decoder *decoder = arm_spe_decoder_new(&params);
	unsigned long long sum = 0;

	while (arm_spe_decode(decoder) > 0)
		sum += CHECKSUM(&decoder->record);
	arm_spe_decoder_free(decoder);
	return sum;
}
