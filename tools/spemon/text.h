/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Names that other programs chose, made safe to show.
 */
#ifndef TEXT_H
#define TEXT_H

#include <stddef.h>

/* Room for a name of this many bytes, each one escaped. */
#define ESCAPED_SIZE(bytes) ((bytes) * 4 + 1)

/*
 * Copies valid UTF-8 that prints, and writes every other byte as \xNN. A
 * backslash is doubled, so that no two names come out the same. Returns @out.
 */
char *escape_text(char *out, const char *name, size_t max_bytes);

/* The columns that escaped text takes on a terminal. */
int text_width(const char *text);

#endif /* TEXT_H */
