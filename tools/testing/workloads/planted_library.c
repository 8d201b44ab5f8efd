// SPDX-License-Identifier: GPL-2.0
/*
 * A library whose one busy function is local, and has a C++ name.
 */
#include "workload.h"

static void __attribute__((noipa)) scan(const unsigned long *words,
					unsigned long nr) __asm__("_ZN5table4scanEPKmm");

static void scan(const unsigned long *words, unsigned long nr)
{
	for (unsigned long i = 0; i < nr; i++)
		LOAD(words[i * 9 % (HUGE_SIZE / sizeof(*words))]); /* the library's line */
}

void planted_entry(const unsigned long *words, unsigned long nr);

void planted_entry(const unsigned long *words, unsigned long nr)
{
	scan(words, nr);
}
