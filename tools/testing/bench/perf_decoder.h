/* SPDX-License-Identifier: GPL-2.0 */
/*
 * perf's decoder, which is compiled from the kernel's source with its headers.
 */
#ifndef PERF_DECODER_H
#define PERF_DECODER_H

#include <stddef.h>

/* Both decoders' records have these fields. */
#define CHECKSUM(record)                                                                   \
	((record)->from_ip + (record)->to_ip + (record)->virt_addr + (record)->phys_addr + \
	 (record)->latency + (record)->timestamp + (record)->context_id + (record)->source)

unsigned long long perf_checksum(const unsigned char *bytes, size_t size);

#endif /* PERF_DECODER_H */
