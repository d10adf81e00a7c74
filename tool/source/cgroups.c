// SPDX-License-Identifier: GPL-2.0-only
/* CPU quotas and cgroup names, on v1, v2 and hybrid mounts. */
#include <stdlib.h>
#include <string.h>

#include "source/system.h"

#define USUAL_MOUNT "/sys/fs/cgroup"

struct mount {
	const char *point;
	const char *root; /* the cgroup at the mount point; "" for the top */
	const char *controllers; /* ",rw,cpu,cpuacct,"; NULL on v2 */
};

struct mounts {
	struct mount *at;
	size_t count;
};

/* mountinfo writes a space as \040. */
static char *unescape(char *path)
{
	char *to = path;

	for (const char *from = path; *from; to++) {
		if (*from == '\\' && strspn(from + 1, "01234567") >= 3) {
			*to = (char)((from[1] & 3) << 6 | (from[2] & 7) << 3 |
				     (from[3] & 7));
			from += 4;
		} else {
			*to = *from++;
		}
	}
	*to = '\0';
	return path;
}

static void parse_mount(struct tree *tree, char *line, struct mounts *mounts)
{
	const char *type = strstr(line, " - cgroup");
	struct mount mount = { 0 };
	char *fields[5];

	if (!type)
		return;
	if (!starts_with(type, " - cgroup2 "))
		mount.controllers = arena_printf(&tree->scratch, ",%s,",
						 strrchr(type, ' ') + 1);
	for (size_t i = 0; i < ARRAY_SIZE(fields); i++)
		fields[i] = strsep(&line, " ");
	if (!fields[4])
		return;
	mount.root = strcmp(fields[3], "/") != 0 ? unescape(fields[3]) : "";
	mount.point = unescape(fields[4]);
	*vec_push(&tree->scratch, mounts) = mount;
}

/* A captured tree often lacks mountinfo; it then has the usual layout. */
static void assume_mounts(struct tree *tree, struct mounts *mounts)
{
	struct names names = tree_list(tree, USUAL_MOUNT, true);

	vec_for_each(name, &names) {
		if (tree_has(tree, USUAL_MOUNT "/cgroup.controllers") ||
		    (strcmp(*name, "cpu") != 0 && !strstr(*name, "cpuacct")))
			continue;
		*vec_push(&tree->scratch, mounts) = (struct mount){
			arena_printf(&tree->scratch, USUAL_MOUNT "/%s", *name),
			"",
			arena_printf(&tree->scratch, ",%s,", *name),
		};
	}
	if (!mounts->count)
		*vec_push(&tree->scratch, mounts) =
			(struct mount){ USUAL_MOUNT, "", NULL };
}

static struct mounts read_mounts(struct tree *tree)
{
	char *text = tree_read(tree, "/proc/self/mountinfo");
	struct mounts mounts = { 0 };
	char *line;

	if (!text)
		assume_mounts(tree, &mounts);
	while ((line = next_line(&text)))
		parse_mount(tree, line, &mounts);
	return mounts;
}

/* A controller is on v2 unless a v1 hierarchy has taken it. */
static const struct mount *find_mount(const struct mounts *mounts,
				      const char *controller)
{
	const struct mount *unified = NULL;

	vec_for_each(mount, mounts) {
		if (mount->controllers &&
		    strstr(mount->controllers, controller))
			return mount;
		if (!mount->controllers && !unified)
			unified = mount;
	}
	return unified;
}

static bool read_quota_v2(struct tree *tree, const char *directory,
			  struct sys_quota *quota)
{
	const char *stat;
	uint64_t max[2];

	scan_numbers(tree_read(tree, "%s/cpu.max", directory), max, 2);
	if (max[1] == ABSENT)
		return false;
	stat = tree_read(tree, "%s/cpu.stat", directory);
	quota->quota_us = max[0];
	quota->period_us = max[1];
	quota->usage_ns = scaled(keyed_number(stat, "usage_usec"), NS_PER_US);
	quota->periods = keyed_number(stat, "nr_periods");
	quota->throttled_periods = keyed_number(stat, "nr_throttled");
	quota->throttled_ns =
		scaled(keyed_number(stat, "throttled_usec"), NS_PER_US);
	return true;
}

static bool read_quota_v1(struct tree *tree, const char *directory,
			  struct sys_quota *quota)
{
	const char *stat;

	quota->quota_us = tree_number(tree, "%s/cpu.cfs_quota_us", directory);
	if (quota->quota_us == ABSENT)
		return false;
	stat = tree_read(tree, "%s/cpu.stat", directory);
	quota->period_us = tree_number(tree, "%s/cpu.cfs_period_us", directory);
	/* On a mount of its own, cpuacct may group other threads by this name. */
	quota->usage_ns = tree_number(tree, "%s/cpuacct.usage", directory);
	quota->periods = keyed_number(stat, "nr_periods");
	quota->throttled_periods = keyed_number(stat, "nr_throttled");
	quota->throttled_ns = keyed_number(stat, "throttled_time");
	return true;
}

void quotas_read(struct tree *tree, struct arena *arena, struct system *system)
{
	struct mounts mounts = read_mounts(tree);
	const struct mount *mount = find_mount(&mounts, ",cpu,");
	struct arena *scratch = &tree->scratch;
	struct names queue = { 0 };

	if (!mount)
		return;
	*vec_push(scratch, &queue) = mount->point;
	for (size_t i = 0; i < queue.count; i++) {
		const char *directory = queue.at[i];
		struct names children = tree_list(tree, directory, true);
		struct sys_quota quota;

		vec_for_each(child, &children)
			*vec_push(scratch, &queue) = arena_printf(
				scratch, "%s/%s", directory, *child);
		if (mount->controllers ?
			    !read_quota_v1(tree, directory, &quota) :
			    !read_quota_v2(tree, directory, &quota))
			continue;
		quota.path = arena_printf(arena, "%s%s", mount->root,
					  directory + strlen(mount->point));
		if (!*quota.path)
			quota.path = "/";
		*vec_push(arena, &system->quotas) = quota;
	}
	vec_sort(&system->quotas, compare_names);
}

/* One slash before each part and none after: "" for the top. */
static const char *tidy_path(struct tree *tree, const char *typed)
{
	char *rest = arena_strdup(&tree->scratch, typed);
	const char *path = "", *part;

	while ((part = strsep(&rest, "/")))
		if (*part && strcmp(part, ".") != 0)
			path = arena_join(&tree->scratch, path, "/", part);
	return path;
}

/* Takes the mount point off a path in the file system. */
static const char *strip_mount(struct tree *tree, const struct mounts *mounts,
			       const char *path)
{
	const char *rest;

	vec_for_each(mount, mounts) {
		rest = path_below(path, mount->point);
		if (rest)
			return arena_join(&tree->scratch, mount->root, "",
					  rest);
	}
	/* On v1, /sys/fs/cgroup/cpu is usually a link to cpu,cpuacct. */
	rest = path_below(path, USUAL_MOUNT "/cpu");
	if (!rest)
		rest = path_below(path, USUAL_MOUNT);
	return rest ? rest : path;
}

const char *cgroup_resolve(struct tree *tree, const char *typed, bool *exists)
{
	struct mounts mounts = read_mounts(tree);
	const char *path = strip_mount(tree, &mounts, tidy_path(tree, typed));

	*exists = !*path;
	vec_for_each(mount, &mounts) {
		const char *rest = path_below(path, mount->root);

		if (rest && !strstr(rest, "/..") &&
		    tree_has(tree, "%s%s/.", mount->point, rest))
			*exists = true;
	}
	return *path ? path : "/";
}
