/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Made-up records in the layouts of real cores.
 */
#ifndef STREAMS_H
#define STREAMS_H

#include "../unit/spe_encoder.h"

struct stream_kind {
	const char *name;
	void (*put_record)(struct encoder *out, __u64 *random);
};

#define MAX_STREAM_RECORD 64

extern const struct stream_kind stream_kinds[];

#endif /* STREAMS_H */
