/* SPDX-License-Identifier: GPL-2.0 */
/* What the decoder takes from the kernel's headers, for building it in user space. */
#ifndef KERNEL_COMPAT_H
#define KERNEL_COMPAT_H

#include <string.h>

#define noinline __attribute__((__noinline__))

#endif
