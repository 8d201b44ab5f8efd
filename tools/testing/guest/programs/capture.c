// SPDX-License-Identifier: GPL-2.0
/*
 * Holds sampling on while a command runs, and writes what the rings gave to
 * standard output. The command's own output goes to standard error.
 *
 *   -p PERIOD  -k (kernel mode)  -b FILE (what BPF saw)  -s SPINS (slow BPF)
 */
#include <poll.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <bpf/libbpf.h>

#include "capture.skel.h"
#include "session.h"

#define BPF_CAPACITY 1500000

static void write_records(const struct mem_sampling_record *records, size_t nr, void *file)
{
	CHECK(fwrite(records, sizeof(*records), nr, file) == nr);
}

static struct capture_bpf *attach(bool keeps_records, unsigned int spins)
{
	bool has_btf = !access("/sys/kernel/btf/mem_sampling", F_OK);
	struct capture_bpf *bpf = capture_bpf__open();

	CHECK(bpf);
	bpf_program__set_autoload(has_btf ? bpf->progs.by_raw : bpf->progs.by_btf, false);
	if (keeps_records)
		bpf_map__set_max_entries(bpf->maps.records, BPF_CAPACITY);
	bpf->bss->spins = spins;
	CHECK(!capture_bpf__load(bpf) && !capture_bpf__attach(bpf));
	return bpf;
}

static void save(struct capture_bpf *bpf, const char *path)
{
	void *records = mmap(NULL, BPF_CAPACITY * sizeof(struct mem_sampling_record), PROT_READ,
			     MAP_SHARED, bpf_map__fd(bpf->maps.records), 0);
	FILE *file = fopen(path, "w");

	CHECK(file && records != MAP_FAILED);
	CHECK(bpf->bss->nr_records <= BPF_CAPACITY && !bpf->bss->nr_on_other_cpu);
	write_records(records, bpf->bss->nr_records, file);
	CHECK(!fclose(file));
}

static int follow(struct ring_reader *reader, char **command)
{
	struct pollfd device = { reader->fd, POLLIN };
	pid_t child = fork();
	int status;

	CHECK(child >= 0);
	if (!child) {
		dup2(STDERR_FILENO, STDOUT_FILENO);
		execvp(command[0], command);
		err(127, "%s", command[0]);
	}
	while (!waitpid(child, &status, WNOHANG)) {
		poll(&device, 1, 50);
		CHECK(!ring_reader_read(reader, write_records, stdout));
		/* In kernel mode there is always more, so leave time for the command. */
		usleep(2000);
	}
	return status;
}

int main(int argc, char **argv)
{
	unsigned int period = 0, spins = 0;
	struct capture_bpf *bpf = NULL;
	const char *bpf_file = NULL;
	struct ring_reader reader;
	bool kernel = false;
	int option, status;

	while ((option = getopt(argc, argv, "+p:kb:s:")) != -1) {
		CHECK(option != '?');
		if (option == 'p')
			period = atoi(optarg);
		if (option == 's')
			spins = atoi(optarg);
		if (option == 'b')
			bpf_file = optarg;
		kernel |= option == 'k';
	}
	CHECK(optind < argc);
	setvbuf(stdout, malloc(1 << 20), _IOFBF, 1 << 20);

	if (bpf_file || spins)
		bpf = attach(bpf_file, spins);
	session_start(&reader, period, kernel);
	status = follow(&reader, argv + optind);
	CHECK(!ioctl(reader.fd, MEM_SAMPLING_IOC_RELEASE));
	session_read(&reader, write_records, stdout);
	if (bpf_file)
		save(bpf, bpf_file);

	if (ring_reader_missed(&reader))
		errx(1, "missed %llu records", ring_reader_missed(&reader));
	return status || fflush(stdout);
}
