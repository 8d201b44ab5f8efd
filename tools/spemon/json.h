/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Lines of JSON. Running out of memory here ends the program.
 */
#ifndef JSON_H
#define JSON_H

#include <json-c/json.h>

#include "spemon.h"

/* An object with "version" in it. */
struct json_object *json_line(void);
/* Prints it and frees it. */
void json_print(struct json_object *line);

/* Returns @value, which now belongs to @object. */
struct json_object *json_add(struct json_object *object, const char *key,
			     struct json_object *value);
struct json_object *json_append_object(struct json_object *array);
void json_add_number(struct json_object *object, const char *key, __u64 number);
void json_add_id(struct json_object *object, const char *key, int id);
void json_add_bool(struct json_object *object, const char *key, bool value);
void json_add_address(struct json_object *object, const char *key, __u64 address);

#endif /* JSON_H */
