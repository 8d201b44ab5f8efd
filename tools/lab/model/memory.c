/*
 * Statistical Profiling Extension model: where the data came from, how slowly
 *
 * QEMU has no caches, so this is a rule over the sampled accesses alone.
 * Documentation/lab.rst states it.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "qemu/units.h"
#include "hw/boards.h"
#include "system/numa.h"
#include "internal.h"

#define RAM_BASE  (1 * GiB) /* on the virt board */
#define LINE_SIZE 64

#define ONE_IN_SLOW_ISSUE 16
#define ONE_IN_TLB_WALK   32

#define L1_MISS  (SPE_EV_L1D_ACCESS | SPE_EV_L1D_REFILL)
#define LLC_HIT  (L1_MISS | SPE_EV_LLC_ACCESS)
#define LLC_MISS (LLC_HIT | SPE_EV_LLC_MISS)

static const struct {
    unsigned cycles;
    uint32_t events;
} levels[SPE_NR_LEVELS] = {
    [SPE_L1] = { 4, SPE_EV_L1D_ACCESS },
    [SPE_L2] = { 12, L1_MISS },
    [SPE_LLC] = { 40, LLC_HIT },
    [SPE_PEER_CACHE] = { 70, LLC_HIT },
    [SPE_DRAM] = { 200, LLC_MISS },
    [SPE_REMOTE_CACHE] = { 350, LLC_MISS | SPE_EV_REMOTE },
    [SPE_REMOTE_DRAM] = { 450, LLC_MISS | SPE_EV_REMOTE },
    [SPE_DEVICE] = { 900, 0 },
};

/* The last sampled store to a line: the line above, its CPU + 1 below. */
#define WRITER_BITS 16
static uint64_t last_stores[1 << 16];

static int node_of_cpu(int cpu_index)
{
    return current_machine->possible_cpus->cpus[cpu_index].props.node_id;
}

/* Returns -1 outside RAM. */
static int node_of_address(uint64_t pa)
{
    const NumaState *numa = current_machine->numa_state;
    uint64_t offset = pa - RAM_BASE;

    if (offset >= current_machine->ram_size) {
        return -1;
    }
    for (int node = 0; node < numa->num_nodes; node++) {
        if (offset < numa->nodes[node].node_mem) {
            return node;
        }
        offset -= numa->nodes[node].node_mem;
    }
    return 0;
}

/* Returns the other CPU that holds the line dirty, or -1, and takes it over. */
static int take_line(int cpu, uint64_t line, bool writes)
{
    uint64_t *slot = &last_stores[line % ARRAY_SIZE(last_stores)];
    uint64_t last = qatomic_read(slot);
    int holder = -1;

    if (last >> WRITER_BITS == line) {
        holder = extract64(last, 0, WRITER_BITS) - 1;
    }
    if (holder == cpu) {
        return -1;
    }
    if (writes || holder >= 0) {
        qatomic_set(slot, writes ? line << WRITER_BITS | (cpu + 1) : 0);
    }
    return holder;
}

/* Or a page's next owner would find its lines in the last one's cache. */
void spe_forget_writers(uint64_t page)
{
    uint64_t end = (page + ARM_SPE_PAGE_SIZE) / LINE_SIZE;

    for (uint64_t line = page / LINE_SIZE; line < end; line++) {
        uint64_t *slot = &last_stores[line % ARRAY_SIZE(last_stores)];

        if (qatomic_read(slot) >> WRITER_BITS == line) {
            qatomic_set(slot, 0);
        }
    }
}

static SPELevel find_level(SPEState *s, const SPESample *sample)
{
    uint64_t line = sample->pa / LINE_SIZE;
    uint64_t *recent = &s->recent_lines[line % ARRAY_SIZE(s->recent_lines)];
    bool seen_recently = *recent == line;
    int cpu = CPU(s->cpu)->cpu_index;
    int home = node_of_address(sample->pa);
    int holder;

    if (home < 0) {
        return SPE_DEVICE;
    }

    *recent = line;
    holder = take_line(cpu, line, sample->op & (SPE_OP_STORE | SPE_OP_ATOMIC));
    if (holder >= 0) {
        return node_of_cpu(holder) == node_of_cpu(cpu) ? SPE_PEER_CACHE :
                                                         SPE_REMOTE_CACHE;
    }
    if (seen_recently) {
        return SPE_L1;
    }
    if (spe_one_in(s, 4)) {
        return spe_one_in(s, 2) ? SPE_L2 : SPE_LLC;
    }
    return home == node_of_cpu(cpu) ? SPE_DRAM : SPE_REMOTE_DRAM;
}

void spe_time_access(SPEState *s, SPESample *sample)
{
    bool is_store = sample->op & SPE_OP_STORE;
    bool walks = spe_one_in(s, ONE_IN_TLB_WALK);
    unsigned wait;

    sample->level = find_level(s, sample);
    sample->has_source = s->core->sources && !is_store;
    sample->events = levels[sample->level].events | SPE_EV_TLB_ACCESS |
                     (walks ? SPE_EV_TLB_WALK : 0);

    wait = is_store ? 2 : levels[sample->level].cycles;
    wait += g_rand_int_range(s->rand, 0, wait / 4 + 1);
    sample->xlat_latency = walks ? 40 : 1;
    sample->issue_latency = spe_one_in(s, ONE_IN_SLOW_ISSUE) ? 340 : 4;
    sample->total_latency = sample->issue_latency + sample->xlat_latency + wait;
}
