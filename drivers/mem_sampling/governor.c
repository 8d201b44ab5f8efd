// SPDX-License-Identifier: GPL-2.0
/*
 * Holds each CPU's cost within budget_permille, by lengthening its period.
 *
 * Cost is set against the time in which the samples were taken, not that in
 * which they were handled. So a backlog from a shorter period still gives the
 * right answer, and the period does not overshoot.
 */
#include <linux/math64.h>
#include <linux/sched.h>

#include "internal.h"

#define WINDOW_NS (200 * NSEC_PER_MSEC)
/* Fewer tell too little of what a sample costs. */
#define LEAST_SAMPLES 16

static void open_window(struct ms_cpu *state)
{
	struct ms_governor *governor = &state->governor;

	governor->since_ns = state->newest_ns;
	governor->busy_before_ns = state->stats.busy_ns;
	governor->delivery_ns = 0;
	governor->nr_samples = 0;
	governor->sum_of_periods = 0;
}

/* The scheduler's figure leaves out preemption. It moves at switches and ticks. */
static void count_busy_time(struct ms_cpu *state)
{
	u64 runtime_ns = current->se.sum_exec_runtime;

	state->stats.busy_ns += runtime_ns - state->thread_runtime_ns;
	state->thread_runtime_ns = runtime_ns;
}

/* Context: interrupts off, on the CPU itself. */
void ms_governor_reset(struct ms_cpu *state, u32 period, u32 budget_permille)
{
	struct ms_governor *governor = &state->governor;

	governor->budget_permille = budget_permille;
	governor->asked_period = period;
	WRITE_ONCE(governor->period, period);
	open_window(state);
	governor->since_ns = ktime_get_mono_fast_ns();
}

/*
 * Waking up costs the same at any period. Where that alone uses up the budget,
 * delivery still gets a third of it, or the period would grow in vain for ever.
 * Decoding takes less than twice as long as delivery, so it is covered too.
 */
static u32 affordable_period(const struct ms_governor *governor, u64 busy_ns, u64 window_ns)
{
	u64 allowed_ns = max(window_ns / 1000 * governor->budget_permille, 1ULL);
	u64 cost_ns = min(busy_ns, 3 * governor->delivery_ns);
	u64 period = governor->period;

	if (governor->nr_samples)
		period = div64_u64(governor->sum_of_periods, governor->nr_samples);
	/* In 1024ths, and limited so that the product cannot overflow. */
	period = period * min(div64_u64(cost_ns << 10, allowed_ns), 1ULL << 30) >> 10;
	return ms_round_period(
		clamp_t(u64, period, governor->asked_period, MEM_SAMPLING_MAX_PERIOD));
}

static void adjust(struct ms_cpu *state, bool in_pass)
{
	struct ms_governor *governor = &state->governor;
	u64 window_ns = state->newest_ns - min(state->newest_ns, governor->since_ns);
	u64 busy_ns = state->stats.busy_ns - governor->busy_before_ns;
	bool is_far_over = busy_ns > 2 * WINDOW_NS / 1000 * governor->budget_permille;
	u32 period;

	/* Within a pass the cost is up to a tick behind, so only an emergency is judged there. */
	if (in_pass ? !is_far_over || window_ns >= WINDOW_NS :
		      window_ns < WINDOW_NS && !is_far_over)
		return;
	period = affordable_period(governor, busy_ns, window_ns);
	if (period > governor->period && governor->nr_samples < LEAST_SAMPLES)
		return;
	open_window(state);

	/* Each change forfeits part of an interval, so small ones are not made. */
	if (period != governor->asked_period && period > governor->period - governor->period / 16 &&
	    period - period / 16 < governor->period)
		return;
	WRITE_ONCE(governor->period, period);
	ms_source->set_period(period);
}

/*
 * Counts the thread's time, and @nr samples of @period each whose delivery took
 * @delivery_ns. The thread calls it with none when it wakes, and after each batch.
 */
void ms_govern(struct ms_cpu *state, unsigned int nr, u32 period, u64 delivery_ns)
{
	struct ms_governor *governor = &state->governor;

	local_irq_disable();
	count_busy_time(state);
	governor->delivery_ns += delivery_ns;
	governor->nr_samples += nr;
	governor->sum_of_periods += (u64)nr * period;
	if (governor->budget_permille)
		adjust(state, nr);
	local_irq_enable();
}
