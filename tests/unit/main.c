// SPDX-License-Identifier: GPL-2.0-only
/* Runs every suite, from the top of the source tree. CK_RUN_CASE picks one. */
#include <stdlib.h>

#include "unit.h"

static Suite *suite;

void register_group(const char *name, void (*add)(TCase *tests))
{
	TCase *tests = tcase_create(name);

	if (!suite)
		suite = suite_create("satacct");
	tcase_set_timeout(tests, 60);
	add(tests);
	suite_add_tcase(suite, tests);
}

int main(void)
{
	SRunner *runner;
	bool passed;

	runner = srunner_create(suite);
	srunner_run_all(runner, CK_ENV);
	passed = srunner_ntests_run(runner) && !srunner_ntests_failed(runner);
	srunner_free(runner);
	return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
