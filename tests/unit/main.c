// SPDX-License-Identifier: GPL-2.0-only
/* Runs every suite, from the top of the source tree. CK_RUN_CASE picks one. */
#include <stdlib.h>

#include "unit.h"

int main(void)
{
	static const struct {
		const char *name;
		void (*add)(TCase *tests);
	} groups[] = {
		{ "values", add_value_tests },
		{ "hist", add_hist_tests },
		{ "system", add_system_tests },
		{ "decode", add_decode_tests },
		{ "window", add_window_tests },
		{ "verdicts", add_verdict_tests },
		{ "render", add_render_tests },
		{ "capture", add_capture_tests },
		{ "unwinding", add_unwinding_tests },
		{ "naming", add_naming_tests },
		{ "profile", add_profile_tests },
	};
	Suite *suite = suite_create("satacct");
	SRunner *runner;
	bool passed;

	for (size_t i = 0; i < ARRAY_SIZE(groups); i++) {
		TCase *tests = tcase_create(groups[i].name);

		tcase_set_timeout(tests, 60);
		groups[i].add(tests);
		suite_add_tcase(suite, tests);
	}
	runner = srunner_create(suite);
	srunner_run_all(runner, CK_ENV);
	passed = srunner_ntests_run(runner) && !srunner_ntests_failed(runner);
	srunner_free(runner);
	return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
