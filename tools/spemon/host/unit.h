/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Moves the SPE unit between perf's driver and ours.
 */
#ifndef UNIT_H
#define UNIT_H

/* For the length of a run: the last spemon to return it gives it back. */
int unit_borrow(void);
void unit_return(void);

/* Until further notice. */
int unit_claim(void);
int unit_release(void);

/* Calls @use while perf's driver has the unit, and then puts things as they were. */
int unit_lend_to_perf(int (*use)(void *data), void *data);

/* Reports the obstacle that the driver's status names, and returns -1. */
int unit_report_status(void);

#endif /* UNIT_H */
