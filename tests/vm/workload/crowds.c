// SPDX-License-Identifier: GPL-2.0-only
/* Workloads about the lives of threads, processes and cgroups. */
#include <err.h>
#include <inttypes.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "work.h"

void start_thread(void *(*body)(void *), void *argument)
{
	pthread_attr_t attributes;
	pthread_t thread;

	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, (size_t)128 * 1024);
	if (pthread_create(&thread, &attributes, body, argument))
		errx(1, "cannot start a thread");
}

static void *doze(void *unused)
{
	MUST(prctl(PR_SET_NAME, "dozer"));
	for (;;)
		sleep_ms(500);
	return unused;
}

/* The leader takes the name "crowd" once all its threads exist. */
void threads_main(int argc, char **argv)
{
	for (long left = number(argv[1]); left > 0; left--)
		start_thread(doze, NULL);
	MUST(prctl(PR_SET_NAME, "crowd"));
	sleep_ms(number(argv[argc - 1]));
}

/* Short-lived children, one at a time. */
void forks_main(int argc, char **argv)
{
	for (long left = number(argv[1]); left > 0; left--) {
		if (!MUST(fork())) {
			spin_ms(number(argv[argc - 1]));
			_exit(0);
		}
		reap_children();
	}
}

/* Makes each cgroup, lets a child live in it, and removes it. */
void cgroups_main(int argc, char **argv)
{
	char path[PATH_MAX];

	for (long i = 0; i < number(argv[argc - 1]); i++) {
		snprintf(path, sizeof(path), "%s%ld", argv[1], i);
		MUST(mkdir(path, 0755));
		if (!MUST(fork())) {
			join_cgroup(path);
			MUST(prctl(PR_SET_NAME, "lodger"));
			sleep_ms(1);
			sleep_ms(1);
			_exit(0);
		}
		reap_children();
		MUST(rmdir(path));
	}
}

static void *spin_then_exec(void *arguments)
{
	char *const *words = arguments;

	spin_ms(number(words[0]));
	execl("/bin/work", "work", "steps", "-n", "successor", words[1], NULL);
	err(1, "exec");
}

/* A thread that is not the leader calls exec, and so takes the leader's pid. */
void exec_main(int argc, char **argv)
{
	MUST(prctl(PR_SET_NAME, "leader"));
	start_thread(spin_then_exec, argv + argc - 2);
	/* Not pause(), which is a poll on some architectures. */
	for (;;)
		sleep_ms(60000);
}

/*
 * Two processes on one CPU hand a token back and forth through pipes. Prints
 * the time taken and the context switches made, as the kernel counted them.
 */
void pingpong_main(int argc, char **argv)
{
	long rounds = number(argv[argc - 1]);
	struct rusage own, child;
	int there[2], back[2];
	int64_t start, end;
	char token = 0;

	pin_to_cpu(0);
	MUST(pipe(there));
	MUST(pipe(back));
	start = clock_ns(CLOCK_MONOTONIC);
	if (!MUST(fork())) {
		while (rounds--) {
			MUST(read(there[0], &token, 1));
			MUST(write(back[1], &token, 1));
		}
		_exit(0);
	}
	while (rounds--) {
		MUST(write(there[1], &token, 1));
		MUST(read(back[0], &token, 1));
	}
	reap_children();
	end = clock_ns(CLOCK_MONOTONIC);
	MUST(getrusage(RUSAGE_SELF, &own));
	MUST(getrusage(RUSAGE_CHILDREN, &child));
	printf("{\"wall_ns\":%" PRId64 ",\"switches\":%ld}\n", end - start,
	       own.ru_nvcsw + own.ru_nivcsw + child.ru_nvcsw + child.ru_nivcsw);
}
