// SPDX-License-Identifier: GPL-2.0
/*
 * Small workloads for single tests. Each accesses the address 0x100000000.
 *
 *   spin N      loads N times
 *   bursts N    N times, loads a little and sleeps
 *   yield N     two processes yield to each other N times each
 *   atomic N    N atomic additions that return a value
 *   device N    loads N times from the real-time clock's registers
 *   exec CMD    a second thread runs CMD in place of the process
 *   pid N NAME  a child with pid N and this name loads for a while; more names, more in turn
 */
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <linux/sched.h>

#include "session.h"

#define SPOT ((void *)(1UL << 32))
#define SPOT_SIZE 4096
#define RTC_ADDRESS 0x09010000

static void *exec_from_thread(void *data)
{
	char **command = data;

	execvp(command[0], command);
	err(127, "%s", command[0]);
}

static void run_with_pid(pid_t pid, const char *name)
{
	struct clone_args args = { .exit_signal = SIGCHLD,
				   .set_tid = (__u64)&pid,
				   .set_tid_size = 1 };
	pid_t child = syscall(SYS_clone3, &args, sizeof(args));

	CHECK(child >= 0);
	if (!child) {
		prctl(PR_SET_NAME, name);
		load_from(SPOT, SPOT_SIZE, 500000);
		_exit(0);
	}
	wait(NULL);
}

int main(int argc, char **argv)
{
	unsigned long nr = argc > 2 ? strtoul(argv[2], NULL, 10) : 0;
	pthread_t thread;
	long old;

	CHECK(argc > 2);
	CHECK(mmap(SPOT, SPOT_SIZE, PROT_READ | PROT_WRITE,
		   MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED | MAP_POPULATE, -1, 0) == SPOT);

	if (!strcmp(argv[1], "spin")) {
		load_from(SPOT, SPOT_SIZE, nr);
	} else if (!strcmp(argv[1], "bursts")) {
		for (; nr; nr--) {
			load_from(SPOT, SPOT_SIZE, 1000);
			usleep(2000);
		}
	} else if (!strcmp(argv[1], "yield")) {
		CHECK(fork() >= 0);
		for (; nr; nr--)
			sched_yield();
		wait(NULL);
	} else if (!strcmp(argv[1], "atomic")) {
		for (; nr; nr--)
			asm volatile(".arch_extension lse\n\tldadd %1, %0, [%2]"
				     : "=r"(old)
				     : "r"(nr), "r"(SPOT));
	} else if (!strcmp(argv[1], "device")) {
		CHECK(mmap(SPOT, SPOT_SIZE, PROT_READ, MAP_SHARED | MAP_FIXED,
			   open("/dev/mem", O_RDONLY | O_SYNC), RTC_ADDRESS) == SPOT);
		for (; nr; nr--)
			__atomic_load_n((int *)SPOT, __ATOMIC_RELAXED);
	} else if (!strcmp(argv[1], "exec")) {
		CHECK(!pthread_create(&thread, NULL, exec_from_thread, argv + 2));
		pause();
	} else {
		CHECK(!strcmp(argv[1], "pid") && argc >= 4);
		for (int i = 3; i < argc; i++)
			run_with_pid(nr, argv[i]);
	}
	return 0;
}
