/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The producer's side of a ring.
 */
#ifndef MEM_SAMPLING_RING_H
#define MEM_SAMPLING_RING_H

#include <linux/mem_sampling.h>
#include <linux/minmax.h>
#include <linux/string.h>
#include <asm/barrier.h>

/* The header is mapped by readers, so the producer keeps its own figures. */
struct ms_ring {
	struct mem_sampling_ring_header *header;
	struct mem_sampling_record *slots;
	u32 nr_slots;
	u64 head;
};

/* @nr must not exceed the number of slots. */
static inline void ms_ring_write(struct ms_ring *ring, const struct mem_sampling_record *records,
				 unsigned int nr)
{
	unsigned int slot = ring->head & (ring->nr_slots - 1);
	unsigned int until_end = min(nr, ring->nr_slots - slot);

	ring->head += nr;
	WRITE_ONCE(ring->header->reserved, ring->head);
	/* Pairs with the reader's barrier between its copy and loading reserved. */
	smp_wmb();
	memcpy(&ring->slots[slot], records, until_end * sizeof(*records));
	memcpy(ring->slots, records + until_end, (nr - until_end) * sizeof(*records));
	/* Pairs with the reader's acquire of head, before its copy. */
	smp_store_release(&ring->header->head, ring->head);
}

#endif /* MEM_SAMPLING_RING_H */
