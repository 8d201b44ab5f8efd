/*
 * Statistical Profiling Extension model: the registers that tests use
 *
 * No hardware has these. A guest program writes a fault to S3_3_C15_C15_0,
 * and it happens on the CPU that the program runs on.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef TARGET_ARM_SPE_CONTROL_H
#define TARGET_ARM_SPE_CONTROL_H

enum {
    SPE_FAULT_NONE, /* also ends SPE_FAULT_STUCK_IRQ */
    /* These take the place of the next record. */
    SPE_FAULT_COLLISION,
    SPE_FAULT_CUT,
    SPE_FAULT_GARBAGE,
    SPE_FAULT_TRANSLATION,
    SPE_FAULT_EXTERNAL_ABORT,
    /* These happen at once. */
    SPE_FAULT_SPURIOUS_IRQ,
    SPE_FAULT_STUCK_IRQ,
};

#define SPE_REG_FAULT       "s3_3_c15_c15_0"
#define SPE_REG_RECORDS     "s3_3_c15_c15_1" /* whole records, all CPUs */
#define SPE_REG_POWER_DOWNS "s3_3_c15_c15_2" /* all CPUs */

#endif
