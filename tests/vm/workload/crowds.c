// SPDX-License-Identifier: GPL-2.0-only
/* Workloads about the lives of threads, processes and cgroups. */
#include <err.h>
#include <inttypes.h>
#include <limits.h>
#include <pthread.h>
#include <sched.h>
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

static void *park(void *unused)
{
	for (;;)
		pause();
	return unused;
}

/*
 * Threads that never wake, in a process for each of some new cgroups. The
 * leader takes the name "parked" once they all exist.
 */
void park_main(int argc, char **argv)
{
	const long groups = number(argv[argc - 1]);
	char path[PATH_MAX];
	int ready[2];

	MUST(pipe(ready));
	for (long i = 0; i < groups; i++) {
		snprintf(path, sizeof(path), "%s%ld", argv[2], i);
		MUST(mkdir(path, 0755));
		if (MUST(fork())) {
			MUST(read(ready[0], path, 1));
			continue;
		}
		join_cgroup(path);
		for (long left = number(argv[1]) / groups; left > 1; left--)
			start_thread(park, NULL);
		MUST(write(ready[1], "", 1));
		park(NULL);
	}
	MUST(prctl(PR_SET_NAME, "parked"));
	park(NULL);
}

/* Prints the latest that a real-time thread woke, in nanoseconds. */
void lateness_main(int argc, char **argv)
{
	const struct sched_param urgent = { 90 };
	const struct timespec nap = { 0, 500000 };
	const int64_t end =
		clock_ns(CLOCK_MONOTONIC) + number(argv[argc - 1]) * NS_PER_MS;
	int64_t worst = 0, before;

	MUST(sched_setscheduler(0, SCHED_FIFO, &urgent));
	nanosleep(&nap, NULL);
	while ((before = clock_ns(CLOCK_MONOTONIC)) < end) {
		int64_t late;

		nanosleep(&nap, NULL);
		late = clock_ns(CLOCK_MONOTONIC) - before - nap.tv_nsec;
		worst = late > worst ? late : worst;
	}
	printf("%" PRId64 "\n", worst);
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
