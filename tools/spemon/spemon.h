/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What all of spemon uses. A function that fails says why with say() or
 * fail(), and its callers only pass the failure on.
 */
#ifndef SPEMON_H
#define SPEMON_H

#include <stdbool.h>
#include <stddef.h>
#include <time.h>
#include <linux/types.h>

#define SPEMON_VERSION "0.1.0"

#define EXIT_USAGE 2

#define NSEC_PER_MSEC 1000000ULL
#define NSEC_PER_SEC 1000000000ULL

#define ARRAY_SIZE(array) (sizeof(array) / sizeof(*(array)))
#define PRINTF_LIKE(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))

/* Each takes the arguments after its name, and returns the exit status. */
int top_main(int argc, char **argv);
int decode_main(int argc, char **argv);
int doctor_main(int argc, char **argv);
int claim_main(int argc, char **argv);
int release_main(int argc, char **argv);

void say(const char *format, ...) PRINTF_LIKE(1);
#define fail(...) (say(__VA_ARGS__), -1)

/* Returns 0, 1 if the reader has gone away, or -1. */
int flush_output(void);

__u64 clock_ns(clockid_t clock);

#endif /* SPEMON_H */
