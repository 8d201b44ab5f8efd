/*
 * Statistical Profiling Extension model: from a selected access to a record
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "cpu.h"
#include "exec/exec-all.h"
#include "exec/helper-proto.h"
#include "internal.h"

#define ONE_IN_SPECULATED 32
#define ONE_IN_WITHOUT_PA 512
#define ONE_IN_WITHOUT_VA 1024

void spe_reload_countdown(SPEState *s)
{
    uint32_t interval = s->irr & PMSIRR_INTERVAL;

    if (!interval) {
        spe_violation(s, "sampling with an interval of zero");
    }
    if (s->irr & PMSIRR_RND) {
        interval += g_rand_int_range(s->rand, 0, 256);
        interval -= s->core->centred_jitter ? 128 : 0;
    }
    s->cpu->env.spe_countdown = interval;
    s->countdown_loaded = true;
}

static bool in_host_regime(CPUARMState *env)
{
    return arm_current_el(env) == 2 || (arm_hcr_el2_eff(env) & HCR_TGE);
}

static bool enabled_here(SPEState *s)
{
    CPUARMState *env = &s->cpu->env;
    uint64_t enable = arm_current_el(env) ? PMSCR_ExSPE : PMSCR_E0SPE;

    if (!spe_running(s)) {
        return false;
    }
    if (in_host_regime(env)) {
        return spe_owned_by_el2(s) && (s->scr_el2 & enable);
    }
    return s->scr_el1 & enable;
}

/* The payload of the operation packet. */
static unsigned classify(uint32_t insn, bool is_write)
{
    unsigned store = is_write ? SPE_OP_STORE : 0;

    if ((insn & 0x3f20fc00) == 0x3820c000) { /* LDAPR, among the atomics */
        return SPE_OP_EXTENDED | SPE_OP_ORDERED;
    }
    if ((insn & 0x3f200c00) == 0x38200000) { /* LDADD, SWP and the like */
        bool returns_value = extract32(insn, 0, 5) != 31;

        return SPE_OP_EXTENDED | SPE_OP_ATOMIC |
               (returns_value ? 0 : SPE_OP_STORE);
    }
    if ((insn & 0x3fa00000) == 0x08a00000 ||
        (insn & 0xbfa00000) == 0x08200000) { /* CAS, CASP */
        return SPE_OP_EXTENDED | SPE_OP_ATOMIC;
    }
    if ((insn & 0x3f000000) == 0x08000000) { /* LDXR, LDAR and their stores */
        return SPE_OP_EXTENDED | store |
               (extract32(insn, 23, 1) ? 0 : SPE_OP_EXCLUSIVE) |
               (extract32(insn, 15, 1) ? SPE_OP_ORDERED : 0);
    }
    return store;
}

static bool find_physical(CPUARMState *env, uint64_t va, uint32_t access,
                          uint64_t *pa)
{
    MMUAccessType type =
        access & ARM_SPE_ACCESS_WRITE ? MMU_DATA_STORE : MMU_DATA_LOAD;
    uint64_t untagged = sextract64(va, 0, 56);
    CPUTLBEntryFull *page;

    if (probe_access_full_mmu(env, untagged, 0, type,
                              access & ARM_SPE_ACCESS_MMU_IDX, NULL, &page) &
        TLB_INVALID_MASK) {
        return false;
    }
    *pa = (page->phys_addr & TARGET_PAGE_MASK) | (untagged & ~TARGET_PAGE_MASK);
    return true;
}

/* Adds the packets that PMSCR asks for, and removes those that it does not. */
static void apply_controls(SPEState *s, SPESample *sample)
{
    CPUARMState *env = &s->cpu->env;
    uint64_t owner = spe_owned_by_el2(s) ? s->scr_el2 : s->scr_el1;
    bool el2_allows_pa = !arm_is_el2_enabled(env) || (s->scr_el2 & PMSCR_PA);

    sample->has_pa &= s->physical && el2_allows_pa && (owner & PMSCR_PA);

    if (s->scr_el2 & PMSCR_CX) {
        sample->has_context = true;
        sample->context_index = 1;
        sample->context = env->cp15.contextidr_el[2];
    } else if ((s->scr_el1 & PMSCR_CX) && !in_host_regime(env)) {
        sample->has_context = true;
        sample->context = env->cp15.contextidr_el[1];
    }

    if (owner & PMSCR_TS) {
        sample->has_timestamp = true;
        sample->timestamp = gt_get_countervalue(env);
        if (!(owner & PMSCR_PCT)) {
            sample->timestamp -=
                gt_direct_access_timer_offset(env, GTIMER_VIRT);
        }
    }
}

static void check_filters(SPEState *s)
{
    if ((s->fcr & PMSFCR_FE) && !s->evfr) {
        spe_violation(s, "PMSFCR.FE is set with an empty event filter");
    }
    if ((s->fcr & PMSFCR_FL) && !s->latfr) {
        spe_violation(s, "PMSFCR.FL is set with a latency of zero");
    }
}

static bool passes_filters(SPEState *s, const SPESample *sample)
{
    uint64_t types = sample->op & SPE_OP_STORE ? PMSFCR_ST : PMSFCR_LD;

    if (sample->op & SPE_OP_ATOMIC) {
        types |= PMSFCR_ST;
    }
    return (!(s->fcr & PMSFCR_FT) || (s->fcr & types)) &&
           (!(s->fcr & PMSFCR_FE) || !(s->evfr & ~sample->events)) &&
           (!(s->fcr & PMSFCR_FL) || sample->total_latency >= s->latfr);
}

static void emit(SPEState *s, const SPESample *sample)
{
    uint8_t record[SPE_MAX_RECORD];
    unsigned size;

    if (!spe_running(s) || !passes_filters(s, sample)) {
        return;
    }

    size = spe_encode(s->core, sample, record);
    if (spe_inject_fault(s, record, size)) {
        return;
    }
    spe_buffer_write(s, record, size);
    spe_log_sample(s, sample);
    qatomic_inc(&spe_nr_records);
    spe_buffer_end_record(s);
}

static void sample_access(SPEState *s, uint64_t pc, uint64_t va, uint32_t insn,
                          uint32_t access)
{
    CPUARMState *env = &s->cpu->env;
    SPESample sample = {
        .pc = pc,
        .el = arm_current_el(env),
        .op = classify(insn, access & ARM_SPE_ACCESS_WRITE),
        .va = va,
        .has_va = true,
    };

    if (find_physical(env, va, access, &sample.pa)) {
        spe_time_access(s, &sample);
        sample.events |= SPE_EV_RETIRED;
        sample.has_va = !spe_one_in(s, ONE_IN_WITHOUT_VA);
        sample.has_pa = sample.has_va && !spe_one_in(s, ONE_IN_WITHOUT_PA);
    } else {
        /* It is about to fault, and will run again afterwards. */
        sample.events = SPE_EV_EXCEPTION | SPE_EV_TLB_ACCESS | SPE_EV_TLB_WALK;
        sample.issue_latency = sample.total_latency = 1;
    }
    apply_controls(s, &sample);
    check_filters(s);
    emit(s, &sample);

    /* An extra record, so that the retired ones stay a fair sample. */
    if (spe_one_in(s, ONE_IN_SPECULATED)) {
        sample.events &= ~SPE_EV_RETIRED;
        emit(s, &sample);
    }
}

void HELPER(spe_select)(CPUARMState *env, uint64_t pc, uint64_t va,
                        uint32_t insn, uint32_t access)
{
    SPEState *s = env_archcpu(env)->spe;
    CPUState *cs = env_cpu(env);
    bool could_do_io = cs->neg.can_do_io;

    spe_reload_countdown(s);
    if (!enabled_here(s)) {
        return;
    }

    /* Under icount, the timer and the interrupt insist on this. */
    cs->neg.can_do_io = true;
    if (s->replay_path) {
        spe_replay(s);
    } else {
        sample_access(s, pc, va, insn, access);
    }
    cs->neg.can_do_io = could_do_io;
}

void HELPER(spe_clear_page)(CPUARMState *env, uint64_t va, uint32_t mmu_idx)
{
    uint64_t pa;

    if (find_physical(env, va, mmu_idx | ARM_SPE_ACCESS_WRITE, &pa)) {
        spe_forget_writers(pa);
    }
}
