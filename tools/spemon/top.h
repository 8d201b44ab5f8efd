/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The ways in which top shows a summary.
 */
#ifndef TOP_H
#define TOP_H

#include "profile.h"

void top_print_table(const struct summary *summary, size_t max_rows);
void top_print_json(const struct summary *summary, size_t max_rows);

#endif /* TOP_H */
