/* SPDX-License-Identifier: GPL-2.0-only */
/* Every limit that a verdict rests on. docs/commands.md explains them too. */
#ifndef SATACCT_ANALYSIS_THRESHOLDS_H
#define SATACCT_ANALYSIS_THRESHOLDS_H

/* Utilisation from which a resource is busy: queues grow fast past it. */
#define BUSY_SHARE 0.8
/* Memory is meant to be used, so it counts as busy later. */
#define MEMORY_BUSY_SHARE 0.9
/* Descriptors and pids have no queue: this close to the limit, calls fail. */
#define EXHAUSTED_SHARE 0.99

/* Mean threads or requests waiting for one CPU or disk: half of the time. */
#define QUEUE_LENGTH 0.5
/* The same for each CPU of a busy machine, where a queue moves about. */
#define MACHINE_QUEUE_PER_CPU 0.25
/* Requests also wait in a batch; a real queue adds this much to service. */
#define DISK_QUEUE_TO_SERVICE 0.1

/* Shares of the time in which PSI saw some thread stalled. */
#define CPU_PRESSURE_SHARE 0.4
#define MEMORY_PRESSURE_SHARE 0.1
/* Without PSI: allocations a second that had to reclaim for themselves. */
#define RECLAIM_STALL_RATE 10
/* Pages a second each way. One way alone is tidying up, or recovering. */
#define SWAP_PAGE_RATE 100

/* A link that drops this share of its packets, and this many a second. */
#define DROP_SHARE 0.01
#define DROP_RATE 10

/* A quota that runs out in this share of periods. */
#define THROTTLED_PERIOD_SHARE 0.1

/* Blame from fewer samples than this is called rough. */
#define BLAME_SAMPLES 20
/* A step of a chain names one waker, which takes fewer. */
#define CHAIN_SAMPLES 3
/* A waker explains a wait if it was busy or stalled for this much of it ... */
#define WAKER_COVER_SHARE 0.8
/* ... and, unless the wait is for a mutex or I/O, of its own time. */
#define WAKER_BUSY_SHARE 0.5
/* A chain starts from what takes this much of one thread's time. */
#define CHAIN_START_SHARE 0.1
/* A lock's holder is at work if that covers this much of the longest wait. */
#define HOLDER_WORK_SHARE 0.25
/* Waiters that keep more threads than this at work are not behind one lock. */
#define SERIAL_THREADS 1.5
/* The most links in a chain, and how far being held up is passed on. */
#define CHAIN_LINKS 8

/* Below this share of a window or a capacity, text folds a row as quiet. */
#define QUIET_SHARE 0.01
/* With more than a few CPUs, text shows only those that are this busy. */
#define FEW_CPUS 4
#define NOTABLE_SHARE 0.25

#endif
