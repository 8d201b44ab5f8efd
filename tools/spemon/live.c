// SPDX-License-Identifier: GPL-2.0
/*
 * Profiles of the running machine, counted in BPF maps.
 */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <linux/capability.h>

#include "kmod.h"
#include "live.h"
#include "obstacle.h"
#include "sampler.h"
#include "top.skel.h"

static int print_libbpf(enum libbpf_print_level level, const char *format, va_list args)
{
	return getenv("SPEMON_DEBUG") ? vfprintf(stderr, format, args) : 0;
}

static int bpf_failed(const char *what)
{
	return fail("cannot %s: %s (SPEMON_DEBUG=1 shows more)", what, strerror(errno));
}

static int run_iterator(const struct bpf_program *program)
{
	struct bpf_link *link = bpf_program__attach_iter(program, NULL);
	int fd = link ? bpf_iter_create(bpf_link__fd(link)) : -1;
	ssize_t size = -1;
	char unused;

	/* It prints nothing, and stops for breath after a million tasks. */
	if (fd >= 0) {
		do
			size = read(fd, &unused, 1);
		while (size < 0 && (errno == EAGAIN || errno == EINTR));
	}
	if (size < 0)
		bpf_failed("list the tasks");
	if (fd >= 0)
		close(fd);
	bpf_link__destroy(link);
	return size < 0 ? -1 : 0;
}

static int load_programs(struct live *live, const struct live_options *options, pid_t pid)
{
	bool has_btf = !access("/sys/kernel/btf/mem_sampling", F_OK) ||
		       !module_is_loaded("mem_sampling");
	struct top_bpf *bpf;

	if (access("/sys/kernel/btf/vmlinux", F_OK))
		return report_obstacle("no-btf", NULL);
	libbpf_set_print(print_libbpf);
	bpf = top_bpf__open();
	if (!bpf)
		return bpf_failed("open the BPF programs");
	live->bpf = bpf;

	/* libbpf needs CAP_SYS_ADMIN to look into a module's BTF. */
	has_btf = has_btf && has_capability(CAP_SYS_ADMIN);
	live->counter = has_btf ? bpf->progs.on_record : bpf->progs.on_raw_record;
	bpf_program__set_autoload(has_btf ? bpf->progs.on_raw_record : bpf->progs.on_record, false);
	bpf_program__set_autoattach(bpf->progs.find_target, false);
	bpf_program__set_autoattach(bpf->progs.scan_tasks, false);
	bpf->bss->target_pid = pid;
	bpf->bss->start_ns = ~0ULL;
	bpf->bss->unwanted_flags = options->kernel ? 0 : MEM_SAMPLING_KERNEL;
	if (top_bpf__load(bpf))
		return bpf_failed("load the BPF programs");

	if (pid && run_iterator(bpf->progs.find_target))
		return -1;
	if (pid && !bpf->bss->target_tgid)
		return fail("process %d has ended", pid);
	/* Before the scan, so that no task falls between the two. */
	if (top_bpf__attach(bpf))
		return bpf_failed("attach the BPF programs");
	return run_iterator(bpf->progs.scan_tasks);
}

/* Runs of a program that the kernel skipped, since it was running already. */
static __u64 count_missed(const struct bpf_program *program)
{
	struct bpf_prog_info info = {};
	__u32 size = sizeof(info);

	bpf_obj_get_info_by_fd(bpf_program__fd(program), &info, &size);
	return info.recursion_misses;
}

/* Waits for what was sampled so far, and adds the new losses to @profile. */
static int sync_state(struct live *live, struct profile *profile)
{
	struct mem_sampling_info info;
	__u64 lost[NR_LOSSES];
	int incomplete = sampler_sync(live->device, &info);

	if (incomplete < 0)
		return -1;

	lost[LOSS_DROPPED] = info.stats.dropped;
	lost[LOSS_BAD_PACKETS] = info.stats.bad_packets;
	lost[LOSS_TRUNCATED] = info.stats.truncated;
	lost[LOSS_COLLISIONS] = info.stats.collisions;
	lost[LOSS_FAULTS] = info.stats.faults;
	lost[LOSS_STALLED_NS] = info.stats.stalled_ns;
	lost[LOSS_UNATTRIBUTED] = info.stats.unattributed;
	lost[LOSS_MAP_FULL] = live->bpf->bss->nr_map_full;
	lost[LOSS_BPF_MISSED] = count_missed(live->counter);
	lost[LOSS_UNTRACKED_TASKS] = live->bpf->bss->nr_untracked_tasks;
	lost[LOSS_LATE_FLUSHES] = live->lost[LOSS_LATE_FLUSHES] + incomplete;
	for (int i = 0; i < NR_LOSSES; i++) {
		profile->lost[i] += lost[i] - live->lost[i];
		live->lost[i] = lost[i];
	}

	profile->period = info.period;
	profile->running = info.flags & MEM_SAMPLING_INFO_RUNNING;
	profile->kernel = !(live->bpf->bss->unwanted_flags & MEM_SAMPLING_KERNEL);
	return 0;
}

/* Sends records from now on to the other map, and returns the time since the last turn. */
static __u64 turn(struct live *live)
{
	__u64 before_ns = live->turn_ns;

	live->turn_ns = (clock_ns(CLOCK_MONOTONIC) & ~1ULL) | (~before_ns & 1);
	__atomic_store_n(&live->bpf->bss->turn_ns, live->turn_ns, __ATOMIC_RELEASE);
	return live->turn_ns - before_ns;
}

int live_start(struct live *live, const struct live_options *options, pid_t pid)
{
	struct profile earlier = {};

	*live = (struct live){ .device = -1 };
	if (check_capability(CAP_BPF, "loading BPF programs needs CAP_BPF"))
		return -1;
	live->device = sampler_open();
	if (live->device < 0 || load_programs(live, options, pid) ||
	    sampler_hold(live->device, options->period, options->kernel) ||
	    sync_state(live, &earlier))
		return -1;

	live->lost[LOSS_UNTRACKED_TASKS] = 0;
	turn(live);
	__atomic_store_n(&live->bpf->bss->start_ns, live->turn_ns, __ATOMIC_RELEASE);
	return 0;
}

static int take_cells(const struct bpf_map *map, struct profile *profile)
{
	enum { BATCH = 256 };
	struct cell_value values[BATCH];
	struct cell_key keys[BATCH];
	__u32 position, *from = NULL;
	int err;

	do {
		__u32 nr = BATCH;

		err = bpf_map_lookup_and_delete_batch(bpf_map__fd(map), from, &position, keys,
						      values, &nr, NULL);
		if (err && err != -ENOENT)
			return bpf_failed("read the counts");
		for (__u32 i = 0; i < nr; i++) {
			if (profile_add(profile, &(struct cell){ keys[i], values[i] }))
				return -1;
		}
		from = &position;
	} while (!err);
	profile_compact(profile);
	return 0;
}

int live_collect(struct live *live, struct profile *profile)
{
	const struct bpf_map *filled = live->turn_ns & 1 ? live->bpf->maps.odd_cells :
							   live->bpf->maps.even_cells;

	profile->duration_ns += turn(live);
	profile->end_wall_ns = clock_ns(CLOCK_REALTIME);
	return sync_state(live, profile) ? -1 : take_cells(filled, profile);
}

/* Also after a start that failed. */
void live_stop(struct live *live)
{
	top_bpf__destroy(live->bpf);
	if (live->device >= 0)
		sampler_close(live->device);
}
