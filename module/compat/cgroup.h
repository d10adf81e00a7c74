/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Control groups, as far as we need them. A group is named by one of its
 * cgroup_subsys_states ("css"), and the root of any hierarchy by NULL.
 */
#ifndef SATACCT_COMPAT_CGROUP_H
#define SATACCT_COMPAT_CGROUP_H

#include <linux/cgroup.h>

struct cgroup_subsys_state;

#if defined(HAVE_CGROUP_ATTACH_PATH)
#define SA_CGROUP_ATTACH_ARGS \
	struct cgroup *to, const char *path, struct task_struct *task, bool all
#elif defined(HAVE_CGROUP_ATTACH)
#define SA_CGROUP_ATTACH_ARGS \
	struct cgroup *to, struct task_struct *task, bool all
#endif
#ifdef SA_CGROUP_ATTACH_ARGS
#include <trace/events/cgroup.h>
#endif

/* The group that a task is shown under, and the one whose quota binds it. */
struct sa_membership {
	struct cgroup_subsys_state *shown;
	struct cgroup_subsys_state *quota;
};

#if defined(CONFIG_CGROUP_SCHED) || defined(HAVE_CGROUP_V2)
#define SA_HAS_CGROUPS 1

#ifndef HAVE_CPU_CGRP_ID
#define cpu_cgrp_id cpu_cgroup_subsys_id
#endif

/* Changes whenever the task changes any of its groups. */
static inline const void *sa_task_css_set(const struct task_struct *task)
{
	return rcu_access_pointer(task->cgroups);
}

static inline struct cgroup_subsys_state *
sa_css_up(const struct cgroup_subsys_state *css)
{
#ifdef HAVE_CSS_PARENT
	return css->parent;
#else
	const struct cgroup *parent = css->cgroup->parent;

	return parent ? parent->subsys[cpu_cgrp_id] : NULL;
#endif
}

static inline struct cgroup_subsys_state *
sa_css_unless_root(struct cgroup_subsys_state *css)
{
	return css && sa_css_up(css) ? css : NULL;
}

static inline struct cgroup_subsys_state *
sa_css_parent(const struct cgroup_subsys_state *css)
{
	return sa_css_unless_root(sa_css_up(css));
}

/* Call inside RCU. */
static inline struct sa_membership
sa_task_membership(const struct task_struct *task)
{
	const struct css_set *set = rcu_dereference_raw(task->cgroups);
	struct sa_membership member = { NULL, NULL };

#ifdef CONFIG_CGROUP_SCHED
	member.quota = sa_css_unless_root(set->subsys[cpu_cgrp_id]);
	member.shown = member.quota;
#endif
#ifdef HAVE_CGROUP_V2
	if (!member.quota || member.quota->cgroup->root == set->dfl_cgrp->root)
		member.shown = sa_css_unless_root(&set->dfl_cgrp->self);
#endif
	return member;
}

#define sa_css_tryget css_tryget
#define sa_css_put css_put

static inline bool sa_css_removed(const struct cgroup_subsys_state *css)
{
	return !(READ_ONCE(css->flags) & CSS_ONLINE);
}

/* False if the path does not fit. */
static inline bool sa_css_path(const struct cgroup_subsys_state *css,
			       char *buffer, int size)
{
#ifdef HAVE_CGROUP_PATH_POINTER
	const char *path = cgroup_path(css->cgroup, buffer, size);

	if (path)
		memmove(buffer, path, strlen(path) + 1);
	return path;
#else
	const int length = cgroup_path(css->cgroup, buffer, size);

	return length >= 0 && length < size;
#endif
}
#else
#define SA_HAS_CGROUPS 0

static inline const void *sa_task_css_set(const struct task_struct *task)
{
	return NULL;
}

static inline struct cgroup_subsys_state *
sa_css_parent(const struct cgroup_subsys_state *css)
{
	return NULL;
}

static inline struct sa_membership
sa_task_membership(const struct task_struct *task)
{
	return (struct sa_membership){ NULL, NULL };
}

static inline bool sa_css_tryget(struct cgroup_subsys_state *css)
{
	return false;
}

static inline void sa_css_put(struct cgroup_subsys_state *css)
{
}

static inline bool sa_css_removed(const struct cgroup_subsys_state *css)
{
	return false;
}

static inline bool sa_css_path(const struct cgroup_subsys_state *css,
			       char *buffer, int size)
{
	return false;
}
#endif

#endif
