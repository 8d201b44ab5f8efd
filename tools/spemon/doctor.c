// SPDX-License-Identifier: GPL-2.0
/*
 * spemon doctor: starts sampling as any view would, and looks at the samples.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "obstacle.h"
#include "options.h"
#include "ring_reader.h"
#include "sampler.h"
#include "target.h"

#define TRIAL_PERIOD 4096
#define ENOUGH_SAMPLES 200
#define PATIENCE_NS (3 * NSEC_PER_SEC)

struct findings {
	unsigned long samples;
	unsigned long with_phys_addr;
};

static void examine(const struct mem_sampling_record *records, size_t nr, void *data)
{
	struct findings *findings = data;

	findings->samples += nr;
	for (size_t i = 0; i < nr; i++)
		findings->with_phys_addr += !!(records[i].flags & MEM_SAMPLING_HAS_PHYS_ADDR);
}

static void make_accesses(void)
{
	static unsigned long words[1 << 18];

	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		__atomic_store_n(&words[i], __atomic_load_n(&words[i], __ATOMIC_RELAXED) + 1,
				 __ATOMIC_RELAXED);
}

static int take_samples(int device, struct findings *findings, struct mem_sampling_info *info)
{
	__u64 deadline_ns = clock_ns(CLOCK_MONOTONIC) + PATIENCE_NS;
	struct ring_reader reader;
	int err = ring_reader_open(&reader, device);

	while (!err && findings->samples < ENOUGH_SAMPLES &&
	       clock_ns(CLOCK_MONOTONIC) < deadline_ns) {
		make_accesses();
		if (sampler_sync(device, info) < 0) {
			ring_reader_close(&reader);
			return -1;
		}
		err = ring_reader_read(&reader, examine, findings);
	}
	ring_reader_close(&reader);
	return err ? fail("cannot read the rings: %s", strerror(-err)) : 0;
}

static int run_trial(int device)
{
	struct mem_sampling_info info = {};
	struct findings findings = {};

	if (sampler_hold(device, TRIAL_PERIOD, false) || take_samples(device, &findings, &info))
		return -1;
	printf("ok: sampling runs on %u CPUs\n", info.nr_sampling_cpus);
	if (!findings.samples)
		return report_obstacle("no-samples", NULL);
	printf("ok: %lu samples arrived\n", findings.samples);
	if (!findings.with_phys_addr)
		return report_obstacle("no-physical-addresses", NULL);
	printf("ok: %lu of them have a physical address\n", findings.with_phys_addr);
	return 0;
}

int doctor_main(int argc, char **argv)
{
	int device, err;

	parse_no_options(argc, argv,
			 "Check that sampling works here, or say why not and what to do.\v"
			 "It samples for a moment, as 'spemon top' would.");
	setvbuf(stdout, NULL, _IOLBF, 0);
	catch_signals();

	if (check_host())
		return EXIT_FAILURE;
	puts("ok: an arm64 kernel that is new enough, and the privilege to sample");
	device = sampler_open();
	if (device < 0)
		return EXIT_FAILURE;
	puts("ok: mm_spe has the SPE unit");

	err = run_trial(device);
	sampler_close(device);
	return err ? EXIT_FAILURE : EXIT_SUCCESS;
}
