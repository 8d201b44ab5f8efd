// SPDX-License-Identifier: GPL-2.0
/*
 * top as a plain table, 80 columns wide.
 */
#include <limits.h>
#include <stdio.h>
#include <sys/param.h>

#include "text.h"
#include "top.h"

#define SCREEN_WIDTH 80
#define COMM_WIDTH (COMM_SIZE - 1)
/* With fewer samples a share can be off by ten points. */
#define ENOUGH_SAMPLES 100

static const char *const loss_names[NR_LOSSES] = {
	[LOSS_DROPPED] = "records dropped",
	[LOSS_BAD_PACKETS] = "bad packets",
	[LOSS_TRUNCATED] = "buffers cut",
	[LOSS_COLLISIONS] = "buffers with collisions",
	[LOSS_FAULTS] = "unit faults",
	[LOSS_STALLED_NS] = "ms stalled",
	[LOSS_UNATTRIBUTED] = "samples of no known process",
	[LOSS_MAP_FULL] = "samples beyond the table's size",
	[LOSS_BPF_MISSED] = "samples skipped by BPF",
	[LOSS_UNTRACKED_TASKS] = "tasks not followed",
	[LOSS_LATE_FLUSHES] = "flushes that a busy CPU missed",
};

static void print_share(__u64 part, __u64 whole)
{
	printf(" %6.1f%%", whole ? 100.0 * (double)part / (double)whole : 0);
}

static void print_rate(__u64 count, __u64 duration_ns)
{
	double rate = (double)count * NSEC_PER_SEC / (double)MAX(duration_ns, 1);
	const char *unit = " kMGTP";

	for (; rate >= 999.95 && unit[1]; unit++)
		rate /= 1000;
	printf(" %7.1f%c", rate, *unit);
}

static void print_losses(const struct profile *profile)
{
	int column = printf("lost:");
	bool any = false;

	for (int i = 0; i < NR_LOSSES; i++) {
		__u64 count = profile->lost[i];
		char text[64];
		int length;

		if (!count)
			continue;
		if (i == LOSS_STALLED_NS)
			count = howmany(count, NSEC_PER_MSEC);
		length = snprintf(text, sizeof(text), " %llu %s", count, loss_names[i]);
		if (any)
			column += printf(",");
		if (column + length >= SCREEN_WIDTH)
			column = printf("\n     ") - 1;
		column += printf("%s", text);
		any = true;
	}
	puts(any ? "" : " nothing");
}

static void print_header(const struct summary *summary)
{
	const struct profile *profile = summary->profile;
	time_t seconds = (time_t)(profile->end_wall_ns / NSEC_PER_SEC);
	char clock[16] = "";
	struct tm local;

	if (localtime_r(&seconds, &local))
		strftime(clock, sizeof(clock), "%T", &local);
	printf("%s  %llu samples in %.1f s, period %u, %s\n", clock, summary->total.samples,
	       (double)profile->duration_ns / NSEC_PER_SEC, profile->period,
	       profile->kernel ? "user and kernel mode" : "user mode only");
	print_losses(profile);
	if (!profile->running)
		puts("sampling is down: see /sys/kernel/mem_sampling/status");
	if (summary->total.filtered)
		puts("a filter is set in sysfs: these figures cover only the accesses it passes");
}

static void print_id(int id)
{
	if (id == UNKNOWN_ID)
		printf("%7s ", "?");
	else
		printf("%7d ", id);
}

/* Returns whether the row was marked as resting on too few samples. */
static bool print_row(const struct summary *summary, const struct row *row)
{
	__u64 accesses = sum_placements(row->est_accesses);
	__u64 samples = sum_placements(row->samples);
	char comm[ESCAPED_SIZE(COMM_SIZE)];

	if (summary->by == BY_THREAD)
		print_id(row->tid);
	if (summary->by != BY_COMM)
		print_id(row->tgid);
	escape_text(comm, row->name.comm, COMM_SIZE);
	printf("%s%*s %6llu", comm, MAX(COMM_WIDTH - text_width(comm), 0), "", samples);
	putchar(samples < ENOUGH_SAMPLES ? '~' : ' ');
	print_rate(accesses, summary->profile->duration_ns);
	for (int i = 0; i < NR_PLACEMENTS; i++)
		print_share(row->est_accesses[i], accesses);
	print_share(row->est_crossed, accesses);
	putchar('\n');
	return samples < ENOUGH_SAMPLES;
}

static void print_rows(const struct summary *summary, size_t max_rows)
{
	bool any_marked = false;

	if (summary->by == BY_THREAD)
		printf("%7s ", "TID");
	if (summary->by != BY_COMM)
		printf("%7s ", "PID");
	printf("%-*s %7s %8s %7s %7s %7s %7s\n", COMM_WIDTH, "COMMAND", "SAMPLES", "ACCESS/s",
	       "LOCAL", "REMOTE", "UNKNOWN", "CROSSED");

	for (size_t i = 0; i < summary->nr_rows && i < max_rows; i++)
		any_marked |= print_row(summary, &summary->rows[i]);
	if (summary->nr_rows > max_rows)
		printf("(%zu more; --rows shows them)\n", summary->nr_rows - max_rows);
	if (any_marked)
		puts("(~ too few samples to trust the shares)");
}

/* The lowest memory node above @after that was accessed, or INT_MAX. */
static int next_mem_node(const struct summary *summary, int after)
{
	int next = INT_MAX;

	for (size_t i = 0; i < summary->nr_matrix_cells; i++) {
		if (summary->matrix[i].mem_node > after)
			next = MIN(next, summary->matrix[i].mem_node);
	}
	return next;
}

#define for_each_mem_node(node, summary)                             \
	for (int node = next_mem_node(summary, -1); node != INT_MAX; \
	     node = next_mem_node(summary, node))

static void print_node_pair(const struct summary *summary, int cpu_node, int mem_node)
{
	__u64 accesses = 0;

	for (size_t i = 0; i < summary->nr_matrix_cells; i++) {
		const struct matrix_cell *cell = &summary->matrix[i];

		if (cell->cpu_node == cpu_node && cell->mem_node == mem_node)
			accesses = cell->est_accesses;
	}
	print_share(accesses, summary->total.est_accesses);
}

static void print_matrix(const struct summary *summary)
{
	char title[32];

	printf("%-7s", "CPU\\MEM");
	for_each_mem_node(node, summary) {
		snprintf(title, sizeof(title), "node %d", node);
		printf(" %7s", title);
	}
	printf(" %7s\n", "unknown");

	for (size_t i = 0; i < summary->nr_matrix_cells; i++) {
		int cpu_node = summary->matrix[i].cpu_node;

		if (i && cpu_node == summary->matrix[i - 1].cpu_node)
			continue;
		printf("node %-2d", cpu_node);
		for_each_mem_node(node, summary)
			print_node_pair(summary, cpu_node, node);
		print_node_pair(summary, cpu_node, MEM_SAMPLING_NO_NODE);
		putchar('\n');
	}
}

void top_print_table(const struct summary *summary, size_t max_rows)
{
	print_header(summary);
	if (summary->nr_rows) {
		putchar('\n');
		print_rows(summary, max_rows);
		putchar('\n');
		print_matrix(summary);
	}
	putchar('\n');
}
