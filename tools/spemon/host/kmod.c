// SPDX-License-Identifier: GPL-2.0
/*
 * Kernel modules, and files in sysfs and /proc.
 */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "host/kmod.h"

#define MODPROBE "/sbin/modprobe"

int read_text(const char *path, char *text, size_t size)
{
	FILE *file = fopen(path, "re");
	int err = 0;

	text[0] = '\0';
	if (!file)
		return -errno;
	if (!fgets(text, (int)size, file) && ferror(file))
		err = -EIO;
	text[strcspn(text, "\n")] = '\0';
	fclose(file);
	return err;
}

int write_text(const char *path, const char *text)
{
	int fd = open(path, O_WRONLY | O_CLOEXEC);
	int err;

	if (fd < 0)
		return -errno;
	err = write(fd, text, strlen(text)) < 0 ? -errno : 0;
	close(fd);
	return err;
}

int write_all(int fd, const void *data, size_t size)
{
	for (size_t done = 0; done < size;) {
		ssize_t written =
			TEMP_FAILURE_RETRY(write(fd, (const char *)data + done, size - done));

		if (written < 0)
			return -1;
		done += written;
	}
	return 0;
}

char *read_file(const char *format, ...)
{
	char *path, *text;
	va_list args;

	va_start(args, format);
	path = g_strdup_vprintf(format, args);
	va_end(args);
	if (!g_file_get_contents(path, &text, NULL, NULL))
		text = g_strdup("");
	g_free(path);
	return g_strchomp(text);
}

__u64 number_after(const char *text, const char *label)
{
	const char *found = strstr(text, label);

	return found ? strtoull(found + strlen(label), NULL, 10) : 0;
}

bool proc_is_ours(void)
{
	char self[16] = "";

	return readlink("/proc/self", self, sizeof(self) - 1) > 0 &&
	       strtol(self, NULL, 10) == getpid();
}

bool lockdown_is(const char *mode)
{
	char modes[64];
	const char *chosen;

	read_text("/sys/kernel/security/lockdown", modes, sizeof(modes));
	chosen = strchr(modes, '[');
	return chosen && !strncmp(chosen + 1, mode, strlen(mode));
}

bool module_is_loaded(const char *name)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "/sys/module/%s/initstate", name);
	return !access(path, F_OK);
}

/* Keeps the last line of what @fd has to say. */
static void read_last_line(int fd, char *line, size_t size)
{
	bool line_ended = false;
	size_t length = 0;
	char byte;

	while (TEMP_FAILURE_RETRY(read(fd, &byte, 1)) == 1) {
		if (line_ended)
			length = 0;
		line_ended = byte == '\n';
		if (!line_ended && length < size - 1)
			line[length++] = byte;
	}
	line[length] = '\0';
}

/* By way of modprobe, which obeys the admin's configuration. */
int module_load(const char *name, char *complaint, size_t size)
{
	char *const arguments[] = { "modprobe", (char *)name, NULL };
	char *const environment[] = { "PATH=/usr/sbin:/usr/bin:/sbin:/bin", NULL };
	posix_spawn_file_actions_t actions;
	int ends[2], status = 0, err;
	pid_t child;

	complaint[0] = '\0';
	if (pipe2(ends, O_CLOEXEC))
		return -errno;
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, ends[1], STDERR_FILENO);
	err = posix_spawn(&child, MODPROBE, &actions, NULL, arguments, environment);
	posix_spawn_file_actions_destroy(&actions);
	close(ends[1]);

	if (err) {
		snprintf(complaint, size, "cannot run " MODPROBE ": %s", strerror(err));
	} else {
		read_last_line(ends[0], complaint, size);
		TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
	}
	close(ends[0]);
	return err || status ? -EIO : 0;
}

int module_unload(const char *name)
{
	return syscall(SYS_delete_module, name, O_NONBLOCK) ? -errno : 0;
}
