// SPDX-License-Identifier: GPL-2.0
/*
 * Writes one short stream of each layout into the current folder.
 */
#include <err.h>
#include <stdio.h>

#include "../bench/streams.h"

#define NR_RECORDS 8

int main(void)
{
	for (const struct stream_kind *kind = stream_kinds; kind->name; kind++) {
		__u8 bytes[NR_RECORDS * MAX_STREAM_RECORD];
		struct encoder out = { bytes };
		FILE *file = fopen(kind->name, "w");
		__u64 random = 1;

		for (int i = 0; i < NR_RECORDS; i++)
			kind->put_record(&out, &random);
		if (!file || fwrite(bytes, out.size, 1, file) != 1 || fclose(file))
			err(1, "%s", kind->name);
	}
	return 0;
}
