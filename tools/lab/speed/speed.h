/*
 * Short cuts that make QEMU quicker at running Linux: what the rest of it calls
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef LAB_SPEED_H
#define LAB_SPEED_H

#include "exec/vaddr.h"

#define TLB_ANY_ASID (-1)

/* Linux has itself in the high half, and the running process in the low. */
static inline bool in_high_half(vaddr addr)
{
    return addr >> 55 & 1;
}

void tlb_sleep(CPUState *cpu);
void tlb_wake(CPUState *cpu);
void tlb_flush_low_half(CPUState *cpu, uint16_t idxmap);
void tlb_broadcast_asid(CPUState *source, uint16_t idxmap, int asid);
void tlb_broadcast_page(CPUState *source, uint16_t idxmap, int asid, vaddr page,
                        unsigned bits);

#endif
