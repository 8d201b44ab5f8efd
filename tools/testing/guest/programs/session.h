/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the guest's test programs share. Any failure ends the program.
 */
#ifndef SESSION_H
#define SESSION_H

#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "ring_reader.h"

#define CHECK(condition) ((condition) ? (void)0 : err(1, "line %d: %s", __LINE__, #condition))

/* The rings are mapped first, so that no record comes before the cursors. */
static inline void session_start(struct ring_reader *reader, __u32 period, bool kernel)
{
	struct mem_sampling_hold hold = { period, kernel ? MEM_SAMPLING_HOLD_KERNEL : 0 };
	int device = open("/dev/mem_sampling", O_RDONLY | O_CLOEXEC);

	CHECK(device >= 0);
	CHECK(!ring_reader_open(reader, device));
	CHECK(!ioctl(device, MEM_SAMPLING_IOC_HOLD, &hold));
}

static inline void session_read(struct ring_reader *reader, ring_visitor *visit, void *data)
{
	while (ioctl(reader->fd, MEM_SAMPLING_IOC_FLUSH))
		CHECK(errno == ETIMEDOUT);
	CHECK(!ring_reader_read(reader, visit, data));
}

static inline void run_on(int cpu)
{
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	CPU_SET(cpu, &cpus);
	CHECK(!sched_setaffinity(0, sizeof(cpus), &cpus));
}

/* Loads words of @region, whose size is a power of two, and nothing else. */
static inline void load_from(const void *region, size_t size, unsigned long nr)
{
	for (unsigned long i = 0; i < nr; i++)
		__atomic_load_n((const long *)(region + (i * 72 & (size - 1))), __ATOMIC_RELAXED);
}

static inline __u64 monotonic_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000ULL + now.tv_nsec;
}

static inline __u64 inode_of(const char *path)
{
	struct stat status;

	CHECK(!stat(path, &status));
	return status.st_ino;
}

#endif /* SESSION_H */
