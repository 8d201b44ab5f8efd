/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Writes SPE packets, for the decoder's tests and benchmark.
 */
#ifndef SPE_ENCODER_H
#define SPE_ENCODER_H

#include <stdbool.h>
#include <stddef.h>
#include <linux/types.h>

struct encoder {
	__u8 *bytes;
	size_t size;
};

/* splitmix64, so that a seed means the same everywhere. */
static inline __u64 next_random(__u64 *state)
{
	__u64 value = *state += 0x9e3779b97f4a7c15;

	value = (value ^ value >> 30) * 0xbf58476d1ce4e5b9;
	value = (value ^ value >> 27) * 0x94d049bb133111eb;
	return value ^ value >> 31;
}

static inline void put_byte(struct encoder *out, __u8 byte)
{
	out->bytes[out->size++] = byte;
}

static inline void put_padding(struct encoder *out, size_t size)
{
	while (size--)
		put_byte(out, 0);
}

/* Returns the payload as far as it fits the packet. */
static inline __u64 put_packet(struct encoder *out, __u8 header, __u64 payload)
{
	unsigned int size = 1U << (header >> 4 & 3);

	put_byte(out, header);
	for (unsigned int i = 0; i < size; i++)
		put_byte(out, payload >> 8 * i);
	return size == 8 ? payload : payload & ((1ULL << 8 * size) - 1);
}

#endif /* SPE_ENCODER_H */
