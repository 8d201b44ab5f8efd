// SPDX-License-Identifier: GPL-2.0
/*
 * fail_nth N FILE VALUE: writes VALUE while the kernel fails its Nth allocation.
 * Exits with 0 if the write worked all the same, 1 if it was refused, and 2 if
 * it needed fewer allocations.
 */
#include <err.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	int control = open("/proc/thread-self/fail-nth", O_RDWR);
	int file = argc == 4 ? open(argv[2], O_WRONLY) : -1;
	char left[16] = "";
	int refused;

	if (control < 0 || file < 0 || write(control, argv[1], strlen(argv[1])) < 0)
		err(3, "cannot begin");
	refused = write(file, argv[3], strlen(argv[3])) < 0;
	if (pread(control, left, sizeof(left) - 1, 0) < 0 || write(control, "0", 1) < 0)
		err(3, "cannot finish");
	if (!atoi(left))
		return refused;
	return refused ? 3 : 2;
}
