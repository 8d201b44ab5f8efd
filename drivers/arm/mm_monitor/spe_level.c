// SPDX-License-Identifier: GPL-2.0
/*
 * What the data source means, on the CPUs for which that is known.
 */
#include "spe_level.h"

#define CPU_ID(implementer, part) ((implementer) << 12 | (part))

static const struct spe_source_table neoverse = {
	.levels[0] = MEM_SAMPLING_LEVEL_L1,
	.levels[8] = MEM_SAMPLING_LEVEL_L2,
	.levels[9 ... 10] = MEM_SAMPLING_LEVEL_PEER_CACHE,
	.levels[11] = MEM_SAMPLING_LEVEL_LLC,
	.levels[12] = MEM_SAMPLING_LEVEL_PEER_CACHE,
	.levels[13] = MEM_SAMPLING_LEVEL_REMOTE,
	.levels[14] = MEM_SAMPLING_LEVEL_DRAM,
};

static const struct spe_source_table ampereone = {
	.levels[0] = MEM_SAMPLING_LEVEL_PEER_CACHE, /* or a device */
	.levels[3] = MEM_SAMPLING_LEVEL_LLC,
	.levels[5] = MEM_SAMPLING_LEVEL_REMOTE_CACHE,
	.levels[7] = MEM_SAMPLING_LEVEL_DRAM,
	.levels[8] = MEM_SAMPLING_LEVEL_L1,
	.levels[9] = MEM_SAMPLING_LEVEL_L2,
};

static const struct spe_source_table hisilicon = {
	.levels[0 ... 1] = MEM_SAMPLING_LEVEL_PEER_CACHE,
	.levels[2 ... 3] = MEM_SAMPLING_LEVEL_LLC,
	.levels[4 ... 5] = MEM_SAMPLING_LEVEL_PEER_CACHE,
	.levels[6 ... 7] = MEM_SAMPLING_LEVEL_REMOTE_CACHE,
	.levels[8] = MEM_SAMPLING_LEVEL_DRAM,
	.levels[9] = MEM_SAMPLING_LEVEL_REMOTE_DRAM,
	.levels[13] = MEM_SAMPLING_LEVEL_DEVICE,
	.levels[16 ... 17] = MEM_SAMPLING_LEVEL_L2,
	.levels[18] = MEM_SAMPLING_LEVEL_L1,
};

static const struct spe_source_table no_sources;

const struct spe_source_table *spe_source_table(__u32 midr)
{
	switch (CPU_ID(midr >> 24, midr >> 4 & 0xfff)) {
	case CPU_ID(0x41, 0xd0c): /* Neoverse N1 */
	case CPU_ID(0x41, 0xd49): /* Neoverse N2 */
	case CPU_ID(0x41, 0xd40): /* Neoverse V1 */
	case CPU_ID(0x41, 0xd4f): /* Neoverse V2 */
	case CPU_ID(0x41, 0xd84): /* Neoverse V3 */
	case CPU_ID(0x41, 0xd83): /* Neoverse V3AE */
	case CPU_ID(0x41, 0xd4b): /* Cortex-A78C */
	case CPU_ID(0x41, 0xd4d): /* Cortex-A715 */
	case CPU_ID(0x41, 0xd81): /* Cortex-A720 */
	case CPU_ID(0x41, 0xd89): /* Cortex-A720AE */
	case CPU_ID(0x41, 0xd87): /* Cortex-A725 */
	case CPU_ID(0x41, 0xd44): /* Cortex-X1 */
	case CPU_ID(0x41, 0xd4c): /* Cortex-X1C */
	case CPU_ID(0x41, 0xd4e): /* Cortex-X3 */
	case CPU_ID(0x41, 0xd82): /* Cortex-X4 */
	case CPU_ID(0x41, 0xd85): /* Cortex-X925 */
	case CPU_ID(0x4e, 0x010): /* NVIDIA Olympus */
		return &neoverse;
	case CPU_ID(0xc0, 0xac4):
		return &ampereone;
	case CPU_ID(0x48, 0xd06):
		return &hisilicon;
	default:
		return &no_sources;
	}
}
