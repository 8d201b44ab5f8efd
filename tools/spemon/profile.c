// SPDX-License-Identifier: GPL-2.0
/*
 * From cells to ranked rows and the node matrix.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "profile.h"

/* Fewer samples than this may all lack an address by chance. */
#define ENOUGH_TO_JUDGE 20

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

/* Sorts @items, and folds each run of equal ones into its first. */
static size_t merge_equal(void *items, size_t nr, size_t size,
			  int (*compare)(const void *, const void *),
			  void (*fold)(void *into, const void *from))
{
	char *last = items, *item = items;

	if (!nr)
		return 0;
	qsort(items, nr, size, compare);
	while (--nr) {
		item += size;
		if (compare(last, item)) {
			last += size;
			memmove(last, item, size);
		} else {
			fold(last, item);
		}
	}
	return (last - (char *)items) / size + 1;
}

static void keep_newer(struct task_name *name, const struct task_name *other)
{
	if (other->named_ns > name->named_ns)
		*name = *other;
}

static void add_counts(struct cell_counts *sum, const struct cell_counts *counts)
{
	sum->samples += counts->samples;
	sum->outside_memory += counts->outside_memory;
	sum->filtered += counts->filtered;
	sum->est_accesses += counts->est_accesses;
	sum->est_crossed += counts->est_crossed;
	sum->est_crossed_wait_cycles += counts->est_crossed_wait_cycles;
}

static int compare_cells(const void *a, const void *b)
{
	return memcmp(a, b, sizeof(struct cell_key));
}

static void fold_cell(void *into, const void *from)
{
	struct cell_value *sum = &((struct cell *)into)->value;
	const struct cell_value *value = &((const struct cell *)from)->value;

	add_counts(&sum->counts, &value->counts);
	keep_newer(&sum->thread, &value->thread);
	keep_newer(&sum->process, &value->process);
}

int profile_add(struct profile *profile, const struct cell *cell)
{
	if (profile->nr_cells == profile->capacity) {
		size_t capacity = profile->capacity * 2 + 64;
		struct cell *cells = reallocarray(profile->cells, capacity, sizeof(*cells));

		if (!cells)
			return fail("out of memory");
		profile->cells = cells;
		profile->capacity = capacity;
	}
	profile->cells[profile->nr_cells++] = *cell;
	return 0;
}

void profile_compact(struct profile *profile)
{
	profile->nr_cells = merge_equal(profile->cells, profile->nr_cells, sizeof(struct cell),
					compare_cells, fold_cell);
}

void profile_clear(struct profile *profile)
{
	free(profile->cells);
	*profile = (struct profile){};
}

static int compare_tasks(const void *left, const void *right)
{
	const struct row *a = left, *b = right;

	return COMPARE(a->tgid, b->tgid)       ?:
		       COMPARE(a->tid, b->tid) ?:
						 COMPARE(a->name.start_ns, b->name.start_ns);
}

static int compare_comms(const void *left, const void *right)
{
	const struct row *a = left, *b = right;

	return strncmp(a->name.comm, b->name.comm, COMM_SIZE);
}

static int compare_ranks(const void *left, const void *right)
{
	const struct row *a = left, *b = right;
	int order = COMPARE(b->est_crossed_wait_cycles, a->est_crossed_wait_cycles);

	if (!order)
		order = COMPARE(b->est_accesses[PLACEMENT_REMOTE],
				a->est_accesses[PLACEMENT_REMOTE]);
	if (!order)
		order = COMPARE(sum_placements(b->est_accesses), sum_placements(a->est_accesses));
	if (!order)
		order = compare_tasks(a, b);
	return order ? order : compare_comms(a, b);
}

static void fold_row(void *into, const void *from)
{
	const struct row *row = from;
	struct row *sum = into;

	for (int i = 0; i < NR_PLACEMENTS; i++) {
		sum->samples[i] += row->samples[i];
		sum->est_accesses[i] += row->est_accesses[i];
	}
	sum->est_crossed += row->est_crossed;
	sum->est_crossed_wait_cycles += row->est_crossed_wait_cycles;
	keep_newer(&sum->name, &row->name);
}

static struct row row_of_cell(const struct cell *cell, enum grouping by)
{
	enum placement placement = placement_of(cell->key.cpu_node, cell->key.mem_node);
	const struct cell_counts *counts = &cell->value.counts;
	struct row row = {
		.tid = by == BY_PROCESS ? 0 : cell->key.tid,
		.tgid = cell->key.tgid,
		.name = by == BY_PROCESS ? cell->value.process : cell->value.thread,
		.est_crossed = counts->est_crossed,
		.est_crossed_wait_cycles = counts->est_crossed_wait_cycles,
	};

	row.samples[placement] = counts->samples;
	row.est_accesses[placement] = counts->est_accesses;
	if (!row.name.named_ns)
		snprintf(row.name.comm, COMM_SIZE, "%s", cell->key.tid ? "[unknown]" : "[idle]");
	return row;
}

static void build_rows(struct summary *summary)
{
	const struct profile *profile = summary->profile;
	struct row *rows = summary->rows;
	size_t nr = profile->nr_cells;

	for (size_t i = 0; i < nr; i++)
		rows[i] = row_of_cell(&profile->cells[i], summary->by);
	/* By task first, so that a renamed thread counts under one name. */
	nr = merge_equal(rows, nr, sizeof(*rows), compare_tasks, fold_row);

	if (summary->by == BY_COMM) {
		nr = merge_equal(rows, nr, sizeof(*rows), compare_comms, fold_row);
		for (size_t i = 0; i < nr; i++) {
			rows[i].tid = 0;
			rows[i].tgid = 0;
		}
	}
	qsort(rows, nr, sizeof(*rows), compare_ranks);
	summary->nr_rows = nr;
}

static int compare_node_pairs(const void *left, const void *right)
{
	const struct matrix_cell *a = left, *b = right;

	return COMPARE(a->cpu_node, b->cpu_node) ?: COMPARE(a->mem_node, b->mem_node);
}

static void fold_node_pair(void *into, const void *from)
{
	const struct matrix_cell *cell = from;
	struct matrix_cell *sum = into;

	sum->samples += cell->samples;
	sum->est_accesses += cell->est_accesses;
}

static void build_matrix(struct summary *summary)
{
	const struct profile *profile = summary->profile;
	__u64 without_node = 0;

	for (size_t i = 0; i < profile->nr_cells; i++) {
		const struct cell *cell = &profile->cells[i];

		summary->matrix[i] = (struct matrix_cell){
			.cpu_node = cell->key.cpu_node,
			.mem_node = cell->key.mem_node,
			.samples = cell->value.counts.samples,
			.est_accesses = cell->value.counts.est_accesses,
		};
		add_counts(&summary->total, &cell->value.counts);
		if (cell->key.mem_node < 0)
			without_node += cell->value.counts.samples;
	}
	summary->nr_matrix_cells = merge_equal(summary->matrix, profile->nr_cells,
					       sizeof(*summary->matrix), compare_node_pairs,
					       fold_node_pair);
	summary->lacks_phys_addrs = summary->total.samples >= ENOUGH_TO_JUDGE &&
				    without_node == summary->total.samples &&
				    !summary->total.outside_memory;
}

int summarize(struct summary *summary, const struct profile *profile, enum grouping by)
{
	*summary = (struct summary){
		.profile = profile,
		.by = by,
		.rows = calloc(profile->nr_cells + 1, sizeof(*summary->rows)),
		.matrix = calloc(profile->nr_cells + 1, sizeof(*summary->matrix)),
	};
	if (!summary->rows || !summary->matrix) {
		summary_free(summary);
		return fail("out of memory");
	}
	build_rows(summary);
	build_matrix(summary);
	return 0;
}

void summary_free(struct summary *summary)
{
	free(summary->rows);
	free(summary->matrix);
}
