/*
 * IC IVAU, which QEMU otherwise ignores
 *
 * QEMU drops translated code before the store that changes it, and in between
 * another CPU may translate the old instruction again. A tracepoint then stays
 * off although the kernel has patched it on.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "exec/cpu_ldst.h"

static void drop_translated_line(CPUARMState *env, const ARMCPRegInfo *ri,
                                 uint64_t address)
{
    uint64_t size = 4 << FIELD_EX64(env_archcpu(env)->ctr, CTR_EL0, IMINLINE);
    void *line = tlb_vaddr_to_host(env, address & -size, MMU_DATA_LOAD,
                                   arm_env_mmu_index(env));

    if (line) {
        ram_addr_t first = qemu_ram_addr_from_host_nofail(line);

        tb_invalidate_phys_range(first, first + size - 1);
    }
}
