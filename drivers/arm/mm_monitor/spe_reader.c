// SPDX-License-Identifier: GPL-2.0
/*
 * Turns a closed buffer into batches of records.
 */
#include <linux/sched.h>

#include "spe_unit.h"

/* Returns how many records are left, moved to the front. */
static unsigned int keep_retired_accesses(struct spe_reader *reader, unsigned int nr,
					  struct mem_sampling_stats *stats)
{
	unsigned int i, kept = 0;

	for (i = 0; i < nr; i++) {
		struct mem_sampling_record *record = &reader->batch[i];

		if (unlikely(!(record->flags & MEM_SAMPLING_HAS_OP))) {
			stats->dropped++;
		} else if (unlikely(!record->op || !(record->events & SPE_EVENT_RETIRED))) {
			stats->filtered++;
		} else {
			record->level = spe_level(reader->sources, record);
			if (kept != i)
				reader->batch[kept] = *record;
			kept++;
		}
	}
	return kept;
}

void spe_read_buffer(struct spe_reader *reader, const struct spe_buffer *buffer,
		     struct mem_sampling_stats *stats)
{
	struct spe_input in = { .data = buffer->data, .size = buffer->used };
	unsigned int nr;

	do {
		nr = spe_decode(&reader->decoder, &in, reader->batch, ARRAY_SIZE(reader->batch));
		stats->decoded += nr;
		/* After an external abort, any of it may be a previous fill's. */
		if (buffer->corrupt)
			stats->dropped += nr;
		else
			mem_sampling_submit(reader->batch, keep_retired_accesses(reader, nr, stats),
					    &buffer->span);
		cond_resched();
	} while (nr == ARRAY_SIZE(reader->batch));

	stats->decoded += in.damaged + in.cut;
	stats->dropped += in.damaged + in.cut;
	stats->bad_packets += in.bad_packets;
}
