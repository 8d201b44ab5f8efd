/* SPDX-License-Identifier: GPL-2.0 */
/*
 * cmocka, with the headers that it expects to come first.
 */
#ifndef UNIT_TEST_H
#define UNIT_TEST_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <cmocka.h>

#define TEST(name) static void name(void **state)
#define CASE(name) cmocka_unit_test(name)

#endif /* UNIT_TEST_H */
