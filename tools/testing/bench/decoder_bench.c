// SPDX-License-Identifier: GPL-2.0
/*
 * Our decoder and perf's on the same bytes, on this host.
 */
#include <err.h>
#include <math.h>
#include <stdio.h>
#include <time.h>

#include "perf_decoder.h"
#include "spe_decoder.h"
#include "streams.h"

/* Too many for the branch predictor to learn their order. */
#define NR_RECORDS (1 << 18)
#define NR_ROUNDS 15
#define BATCH 64

static __u64 our_checksum(const __u8 *bytes, size_t size)
{
	struct mem_sampling_record batch[BATCH];
	struct spe_input in = { bytes, size };
	struct spe_decoder decoder = {};
	__u64 sum = 0;
	size_t nr;

	while ((nr = spe_decode(&decoder, &in, batch, BATCH))) {
		for (size_t i = 0; i < nr; i++)
			sum += CHECKSUM(&batch[i]);
	}
	return sum;
}

static double now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec * 1e9 + now.tv_nsec;
}

static void compare(const struct stream_kind *kind)
{
	static __u8 bytes[NR_RECORDS * MAX_STREAM_RECORD];
	double ours = INFINITY, perfs = INFINITY;
	struct encoder out = { bytes };
	__u64 random = 1;

	for (int i = 0; i < NR_RECORDS; i++)
		kind->put_record(&out, &random);

	for (int round = 0; round < NR_ROUNDS; round++) {
		double start = now_ns();
		__u64 sum = our_checksum(bytes, out.size);
		double middle = now_ns();

		if (perf_checksum(bytes, out.size) != sum)
			errx(1, "the decoders disagree on the %s layout", kind->name);
		perfs = fmin(perfs, now_ns() - middle);
		ours = fmin(ours, middle - start);
	}
	printf("%-8s %10.1f %10.1f %7.1fx\n", kind->name, perfs / NR_RECORDS, ours / NR_RECORDS,
	       perfs / ours);
}

int main(void)
{
	printf("Decoding on this host, in ns a record: best of %d rounds of %d records\n",
	       NR_ROUNDS, NR_RECORDS);
	printf("%-8s %10s %10s %8s\n", "layout", "perf", "mm_spe", "speed");
	for (const struct stream_kind *kind = stream_kinds; kind->name; kind++)
		compare(kind);
	return 0;
}
