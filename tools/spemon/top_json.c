// SPDX-License-Identifier: GPL-2.0
/*
 * top as JSON.
 */
#include <stdio.h>

#include "json.h"
#include "text.h"
#include "top.h"

static const char *const loss_keys[NR_LOSSES] = {
	[LOSS_DROPPED] = "dropped",
	[LOSS_BAD_PACKETS] = "bad_packets",
	[LOSS_TRUNCATED] = "truncated",
	[LOSS_COLLISIONS] = "collisions",
	[LOSS_FAULTS] = "faults",
	[LOSS_STALLED_NS] = "stalled_ns",
	[LOSS_UNATTRIBUTED] = "unattributed",
	[LOSS_MAP_FULL] = "map_full",
	[LOSS_BPF_MISSED] = "bpf_missed",
	[LOSS_UNTRACKED_TASKS] = "untracked_tasks",
	[LOSS_LATE_FLUSHES] = "late_flushes",
};

static void add_row(struct json_object *object, const struct row *row, enum grouping by)
{
	char comm[ESCAPED_SIZE(COMM_SIZE)];

	if (by == BY_THREAD)
		json_add_id(object, "tid", row->tid);
	if (by != BY_COMM)
		json_add_id(object, "tgid", row->tgid);
	json_add(object, "comm",
		 json_object_new_string(escape_text(comm, row->name.comm, COMM_SIZE)));
	json_add_number(object, "samples", sum_placements(row->samples));
	json_add_number(object, "local", row->samples[PLACEMENT_LOCAL]);
	json_add_number(object, "remote", row->samples[PLACEMENT_REMOTE]);
	json_add_number(object, "unknown", row->samples[PLACEMENT_UNKNOWN]);
	json_add_number(object, "est_local", row->est_accesses[PLACEMENT_LOCAL]);
	json_add_number(object, "est_remote", row->est_accesses[PLACEMENT_REMOTE]);
	json_add_number(object, "est_unknown", row->est_accesses[PLACEMENT_UNKNOWN]);
	json_add_number(object, "est_crossed", row->est_crossed);
	json_add_number(object, "est_crossed_wait_cycles", row->est_crossed_wait_cycles);
}

static void add_matrix_cell(struct json_object *object, const struct matrix_cell *cell)
{
	json_add_id(object, "cpu_node", cell->cpu_node);
	json_add_id(object, "mem_node", cell->mem_node);
	json_add_number(object, "samples", cell->samples);
	json_add_number(object, "est_accesses", cell->est_accesses);
}

static void add_header(struct json_object *line, const struct summary *summary)
{
	const struct profile *profile = summary->profile;
	double seconds = (double)profile->end_wall_ns / NSEC_PER_SEC;
	char text[32];

	snprintf(text, sizeof(text), "%.3f", seconds);
	json_add(line, "time", json_object_new_double_s(seconds, text));
	json_add_number(line, "interval_ms",
			(profile->duration_ns + NSEC_PER_MSEC / 2) / NSEC_PER_MSEC);
	json_add_number(line, "period", profile->period);
	json_add_bool(line, "kernel", profile->kernel);
	json_add_bool(line, "running", profile->running);
	json_add_bool(line, "filtered", summary->total.filtered);
	json_add_number(line, "samples", summary->total.samples);
}

void top_print_json(const struct summary *summary, size_t max_rows)
{
	struct json_object *line = json_line();
	struct json_object *rows, *matrix, *lost;

	add_header(line, summary);

	rows = json_add(line, "rows", json_object_new_array());
	for (size_t i = 0; i < summary->nr_rows && i < max_rows; i++)
		add_row(json_append_object(rows), &summary->rows[i], summary->by);

	matrix = json_add(line, "matrix", json_object_new_array());
	for (size_t i = 0; i < summary->nr_matrix_cells; i++)
		add_matrix_cell(json_append_object(matrix), &summary->matrix[i]);

	lost = json_add(line, "lost", json_object_new_object());
	for (int i = 0; i < NR_LOSSES; i++)
		json_add_number(lost, loss_keys[i], summary->profile->lost[i]);
	json_print(line);
}
