/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the files of mem_sampling share. Documentation/design.rst has the
 * locking rules.
 */
#ifndef MEM_SAMPLING_INTERNAL_H
#define MEM_SAMPLING_INTERNAL_H

#include <linux/hrtimer.h>
#include <linux/irq_work.h>
#include <linux/mem_sampling_source.h>
#include <linux/mutex.h>
#include <linux/percpu.h>
#include <linux/seqlock.h>
#include <linux/wait.h>

#include "ring.h"

#define MS_ALL_OPS (MEM_SAMPLING_LD | MEM_SAMPLING_ST)

struct ms_task_log;
struct vm_area_struct;

/* Changed only on its own CPU, with interrupts off. */
struct ms_governor {
	u32 budget_permille;
	u32 asked_period;
	u32 period;

	/* The window that is being measured. */
	u64 since_ns;
	u64 busy_before_ns;
	u64 delivery_ns;
	u64 nr_samples;
	u64 sum_of_periods;
};

struct ms_cpu {
	/* Held by the thread while it works, and to change active. */
	struct mutex lock;
	bool active;

	/* Valid while active. */
	struct ms_task_log *tasks;
	struct ms_ring *ring;

	bool logs_tasks;
	bool has_closed_buffer;
	atomic_t flushes_wanted;
	int flushes_done;
	u64 flush_ns;
	struct hrtimer flush_timer;
	struct irq_work flush_work;

	u64 newest_ns;
	u64 thread_runtime_ns;
	struct ms_governor governor;
	struct mem_sampling_stats stats;

	/* Covers these two and stats.stalled_ns. */
	seqcount_t health_seq;
	enum mem_sampling_health health;
	u64 health_since_ns;
};

DECLARE_PER_CPU(struct ms_cpu, ms_cpus);

/* What sysfs shows. */
struct ms_settings {
	struct mem_sampling_config config;
	bool enable;
	u32 flush_ms;
	u32 budget_permille;
	struct cpumask cpus;
};

/* One descriptor's request that sampling run. */
struct ms_hold {
	struct list_head node;
	u32 period;
	bool kernel;
};

static inline bool ms_config_narrows(const struct mem_sampling_config *config)
{
	return config->ops != MS_ALL_OPS || config->min_latency || config->misses_only;
}

static inline bool ms_span_has(const struct mem_sampling_span *span, u64 tick)
{
	return tick - span->first_tick <= span->last_tick - span->first_tick;
}

static inline bool ms_is_period(u32 period)
{
	return period >= MEM_SAMPLING_MIN_PERIOD && period <= MEM_SAMPLING_MAX_PERIOD;
}

static inline u32 ms_round_period(u32 period)
{
	return round_down(period + MEM_SAMPLING_MIN_PERIOD / 2, MEM_SAMPLING_MIN_PERIOD);
}

/* control.c */
extern const struct mem_sampling_source *ms_source;
int ms_control_init(bool enable, u32 budget_permille);
void ms_control_exit(void);
const struct ms_settings *ms_settings_lock(void);
void ms_settings_unlock(void);
int ms_settings_change(int (*parse)(const char *text, struct ms_settings *settings),
		       const char *text);
int ms_hold_set(struct ms_hold *hold, u32 period, bool kernel);
void ms_hold_drop(struct ms_hold *hold);
void ms_describe(struct mem_sampling_info *info);
ssize_t ms_show_status(char *page);

/* worker.c */
int ms_workers_init(void);
void ms_workers_exit(void);
int ms_cpu_prepare(unsigned int cpu);
void ms_cpu_configure(unsigned int cpu, const struct ms_settings *settings);
void ms_cpu_stop(unsigned int cpu);
void ms_cpu_release(unsigned int cpu);
int ms_flush_all(void);

/* governor.c */
#define MS_MAX_BUDGET_PERMILLE 1000
void ms_governor_reset(struct ms_cpu *state, u32 period, u32 budget_permille);
void ms_govern(struct ms_cpu *state, unsigned int nr, u32 period, u64 delivery_ns);

/* stats.c */
void ms_sum_stats(struct mem_sampling_stats *sum);
void ms_publish_stats(struct ms_cpu *state);

/* deliver.c */
void ms_clock_init(u32 counter_hz);

/* tasks.c */
int ms_tasks_start(void);
void ms_tasks_stop(void);
struct ms_task_log *ms_task_log_alloc(int node);
void ms_task_log_note_current(void);
void ms_task_log_forget_before(struct ms_task_log *log, u64 tick);
unsigned int ms_attribute_tasks(struct ms_task_log *log, struct mem_sampling_record *records,
				unsigned int nr, const struct mem_sampling_span *span);

/* nodes.c */
int ms_nodes_start(void);
void ms_nodes_stop(void);
void ms_attribute_nodes(struct mem_sampling_record *records, unsigned int nr);

/* ring.c */
#define MS_MIN_RING_KB 64
#define MS_MAX_RING_KB (256 * 1024)
void ms_rings_get(void);
void ms_rings_put(void);
struct ms_ring *ms_ring_of(unsigned int cpu);
int ms_ring_map(struct vm_area_struct *vma);
u32 ms_ring_kb(void);
int ms_set_ring_kb(u32 kb);
void ms_rings_describe(struct mem_sampling_info *info);

/* device.c */
int ms_device_init(void);
void ms_device_exit(void);
void ms_wake_readers(void);

/* sysfs.c */
int ms_sysfs_init(void);
void ms_sysfs_exit(void);

#endif /* MEM_SAMPLING_INTERNAL_H */
