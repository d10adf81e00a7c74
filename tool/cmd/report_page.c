// SPDX-License-Identifier: GPL-2.0-only
/* Reads a recording for its page. */
#include "cmd/report_page.h"

int run_report_page(const struct options *options)
{
	if (!options->given[OPT_FROM])
		die(EXIT_USAGE,
		    "--html needs --from: make a recording with 'satacct record -o FILE 1 60'");
	die(EXIT_FAILED, "this build writes no page yet");
}
