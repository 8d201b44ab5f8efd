/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Kernel modules and sysfs files. Nothing here prints a message.
 */
#ifndef KMOD_H
#define KMOD_H

#include "spemon.h"

/* Without the last newline. Returns 0 or a negative errno, like most below. */
int read_text(const char *path, char *text, size_t size);
int write_text(const char *path, const char *text);

bool lockdown_is(const char *mode);

/* False for one that is built in. */
bool module_is_loaded(const char *name);
/* On failure @complaint has modprobe's last line, in the C locale. */
int module_load(const char *name, char *complaint, size_t size);
/* -EWOULDBLOCK if it is in use. */
int module_unload(const char *name);

#endif /* KMOD_H */
