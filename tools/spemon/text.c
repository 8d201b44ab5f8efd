// SPDX-License-Identifier: GPL-2.0
/*
 * Names that other programs chose, made safe to show.
 */
#include <locale.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <wchar.h>
#include <wctype.h>

#include "text.h"

/* Without a UTF-8 locale all but ASCII is escaped, which is safe too. */
static locale_t enter_utf8(void)
{
	static locale_t utf8;

	if (!utf8)
		utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
	return uselocale(utf8);
}

/* These print nothing, but reorder the rest of the line. */
static bool changes_direction(wchar_t c)
{
	return c == 0x061c || c == 0x200e || c == 0x200f || (c >= 0x202a && c <= 0x202e) ||
	       (c >= 0x2066 && c <= 0x2069);
}

char *escape_text(char *out, const char *name, size_t max_bytes)
{
	size_t left = strnlen(name, max_bytes);
	locale_t before = enter_utf8();
	char *end = out;

	while (left) {
		mbstate_t state = {};
		wchar_t c;
		size_t size = mbrtowc(&c, name, left, &state);

		if (size > left || !iswprint(c) || changes_direction(c)) {
			size = 1;
			end += snprintf(end, ESCAPED_SIZE(1), "\\x%02x", (unsigned char)*name);
		} else {
			if (c == L'\\')
				*end++ = '\\';
			end = mempcpy(end, name, size);
		}
		name += size;
		left -= size;
	}
	*end = '\0';
	uselocale(before);
	return out;
}

int text_width(const char *text)
{
	locale_t before = enter_utf8();
	size_t left = strlen(text), size;
	mbstate_t state = {};
	int width = 0;
	wchar_t c;

	while (left && (size = mbrtowc(&c, text, left, &state)) <= left) {
		width += wcwidth(c);
		text += size;
		left -= size;
	}
	uselocale(before);
	return width;
}
