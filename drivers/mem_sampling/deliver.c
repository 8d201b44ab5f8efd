// SPDX-License-Identifier: GPL-2.0
/*
 * Completes a source's records, and hands them to the ring, the tracepoint and
 * the callbacks.
 */
#include <linux/clocksource.h>
#include <linux/export.h>
#include <linux/math64.h>
#include <linux/rculist.h>
#include <linux/timekeeping.h>

#include "internal.h"

#define CREATE_TRACE_POINTS
#include <trace/events/mem_sampling.h>

static DEFINE_MUTEX(callbacks_lock);
static LIST_HEAD(callbacks);

static u32 tick_mult __read_mostly;
static u32 tick_shift __read_mostly;

/* The two clocks, read together. */
struct moment {
	u64 tick;
	u64 ns;
};

void ms_clock_init(u32 counter_hz)
{
	/* The product is taken in 128 bits, so the range need not be limited. */
	clocks_calc_mult_shift(&tick_mult, &tick_shift, counter_hz, NSEC_PER_SEC, 1);
}

static struct moment read_clocks(void)
{
	struct moment now;

	local_irq_disable();
	now.tick = ms_source->read_counter();
	now.ns = ktime_get_mono_fast_ns();
	local_irq_enable();
	return now;
}

static u64 ns_of_tick(struct moment now, u64 tick)
{
	return now.ns - min(now.ns, mul_u64_u32_shr(now.tick - tick, tick_mult, tick_shift));
}

/* The hardware filters too, but not every unit has every filter. */
static bool is_wanted(const struct mem_sampling_record *record,
		      const struct mem_sampling_config *config)
{
	return (record->op & config->ops) && record->latency >= config->min_latency &&
	       (!config->misses_only || (record->type & MEM_SAMPLING_L1D_MISS)) &&
	       (config->kernel || !(record->flags & MEM_SAMPLING_KERNEL));
}

/* Returns how many records are left, moved to the front. */
static unsigned int complete_records(struct ms_cpu *state, struct mem_sampling_record *records,
				     unsigned int nr, const struct mem_sampling_span *span)
{
	u32 flags = ms_config_narrows(&span->config) ? MEM_SAMPLING_FILTERED : 0;
	unsigned int cpu = smp_processor_id();
	struct moment now = read_clocks();
	int cpu_node = cpu_to_node(cpu);
	unsigned int i, kept = 0;

	for (i = 0; i < nr; i++) {
		struct mem_sampling_record *record = &records[i];
		u64 tick = record->timestamp;

		if (unlikely(!is_wanted(record, &span->config)))
			continue;

		/* A wild timestamp must not drag the task log or the clock along. */
		if (likely(tick >= span->first_tick && tick <= span->last_tick))
			ms_attribute_task(state->tasks, record);
		else
			tick = span->first_tick;
		state->stats.unattributed += !(record->flags & MEM_SAMPLING_HAS_PROCESS);
		state->newest_ns = max(state->newest_ns, ns_of_tick(now, tick));

		record->time_ns = state->newest_ns;
		record->flags |= flags;
		record->period = span->mean_period;
		record->cpu = cpu;
		record->cpu_node = cpu_node;
		if (kept != i)
			records[kept] = *record;
		kept++;
	}
	ms_attribute_nodes(records, kept);
	return kept;
}

static void call_back(const struct mem_sampling_record *records, unsigned int nr)
{
	struct mem_sampling_callback *callback;
	unsigned int i;

	rcu_read_lock();
	list_for_each_entry_rcu(callback, &callbacks, node) {
		for (i = 0; i < nr; i++)
			callback->func(callback, &records[i]);
	}
	rcu_read_unlock();
}

/**
 * mem_sampling_submit() - deliver a batch of records, oldest first
 * @records: as the hardware gave them, with level set; they are overwritten
 * @nr: at most MEM_SAMPLING_MAX_BATCH
 * @span: of the buffer that they come from
 *
 * Context: the source's drain operation.
 */
void mem_sampling_submit(struct mem_sampling_record *records, unsigned int nr,
			 const struct mem_sampling_span *span)
{
	struct ms_cpu *state = this_cpu_ptr(&ms_cpus);
	unsigned int i, kept = complete_records(state, records, nr, span);

	state->stats.filtered += nr - kept;
	if (!kept)
		return;

	ms_ring_write(state->ring, records, kept);
	/* Pairs with the acquire in the device's poll: head has moved by then. */
	smp_store_release(&state->stats.delivered, state->stats.delivered + kept);
	ms_wake_readers();

	if (trace_mm_spe_record_enabled()) {
		for (i = 0; i < kept; i++)
			trace_mm_spe_record(&records[i]);
	}
	call_back(records, kept);
	ms_govern(state, kept, span->config.period);
}
EXPORT_SYMBOL_GPL(mem_sampling_submit);

/**
 * mem_sampling_register_callback() - receive every record from now on
 * @callback: with func set
 *
 * This does not start sampling.
 *
 * Context: may sleep.
 */
void mem_sampling_register_callback(struct mem_sampling_callback *callback)
{
	mutex_lock(&callbacks_lock);
	list_add_tail_rcu(&callback->node, &callbacks);
	mutex_unlock(&callbacks_lock);
}
EXPORT_SYMBOL_GPL(mem_sampling_register_callback);

/**
 * mem_sampling_unregister_callback() - stop receiving records
 * @callback: a registered one; on return it no longer runs on any CPU
 *
 * Context: sleeps, so not from the callback itself.
 */
void mem_sampling_unregister_callback(struct mem_sampling_callback *callback)
{
	mutex_lock(&callbacks_lock);
	list_del_rcu(&callback->node);
	mutex_unlock(&callbacks_lock);
	synchronize_rcu();
}
EXPORT_SYMBOL_GPL(mem_sampling_unregister_callback);
