/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Where a record's data came from. Builds in the kernel and in user space.
 */
#ifndef SPE_LEVEL_H
#define SPE_LEVEL_H

#include "spe_decoder.h"

#define SPE_NR_SOURCES 32

/* MEM_SAMPLING_LEVEL_* by data source, for one family of CPUs. */
struct spe_source_table {
	__u8 levels[SPE_NR_SOURCES];
};

const struct spe_source_table *spe_source_table(__u32 midr);
__u8 spe_level(const struct spe_source_table *table, const struct mem_sampling_record *record);

#endif /* SPE_LEVEL_H */
