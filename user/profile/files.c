// SPDX-License-Identifier: GPL-2.0-only
#include <search.h>
#include <string.h>

#include "profile/files.h"

#define MAX_VOLUMES	(1 << 16)

static int compare_devices(const void *left, const void *right)
{
	const struct volume *a = left, *b = right;

	return compare_numbers(a->dev, b->dev);
}

struct volume *files_volume(struct files *files, uint64_t dev, const char *fstype)
{
	struct volume key = { .dev = dev, .fstype = fstype }, *volume;
	struct volume **slot = tfind(&key, &files->volumes, compare_devices);
	struct list *volumes = &files->profile->volumes;

	if (slot)
		return *slot;
	if (volumes->length == MAX_VOLUMES)
		return volumes->items[0];
	volume = must(malloc(sizeof(*volume)));
	*volume = key;
	list_add(volumes, volume);
	must(tsearch(volume, &files->volumes, compare_devices));
	return volume;
}

struct volume *files_volume_of(struct files *files, const struct trace_name *name)
{
	struct volume *volume = files_volume(files, name->dev, name->fstype);

	volume->layers = name->layers;
	return volume;
}

void files_renew_handle(struct files *files, struct file *file)
{
	files->last_handle += HANDLE_STEP;
	file->handle = files->last_handle | (file->handle & HANDLE_SLOT);
}

static struct file *add_file(struct files *files, struct volume *volume)
{
	struct file *file;

	if (files->spare.length) {
		file = files->spare.items[--files->spare.length];
	} else {
		file = must(malloc(sizeof(*file)));
		*file = (struct file){ .handle = files->slots.length };
		list_add(&files->slots, file);
	}
	files_renew_handle(files, file);
	file->volume = volume;
	file->copies = 1;
	return file;
}

struct file *files_add(struct files *files, const struct trace_name *name)
{
	if (files->nr_uses >= files->max_uses ||
	    files->slots.length - files->spare.length >= files->max_uses + 2)
		return NULL;
	return add_file(files, files_volume_of(files, name));
}

static struct file *add_stand_in(struct files *files, const char *name)
{
	struct file *file = add_file(files, files_volume(files, 0, ""));

	file->state = FILE_OTHER;
	file->path = must(strdup(name));
	return file;
}

void files_init(struct files *files, struct profile *profile, uint64_t max_uses)
{
	*files = (struct files){ .profile = profile, .max_uses = max_uses };
	files->other = add_stand_in(files, OTHER);
	files->nameless = add_stand_in(files, NO_NAME);
}

static int compare_users(const void *left, const void *right)
{
	const struct use *a = left, *b = right;

	return compare_numbers((uintptr_t)a->process, (uintptr_t)b->process);
}

/* Most files have one use, so the index leaves out the newest. */
static struct use *find_use(const struct file *file, struct process *process)
{
	struct use key, **slot;

	if (!file->uses || file->uses->process == process)
		return file->uses;
	key.process = process;
	slot = tfind(&key, &file->use_index, compare_users);
	return slot ? *slot : NULL;
}

static void link_use(struct file *file, struct use *use)
{
	if (file->uses)
		must(tsearch(file->uses, &file->use_index, compare_users));
	use->file = file;
	use->next = file->uses;
	file->uses = use;
}

/* Past the cap, each file and each process may have one more, so that no call goes uncounted. */
struct use *files_use(struct files *files, struct file *file, struct process *process,
		      struct process *many)
{
	struct use *use = find_use(file, process);

	if (!use && files->nr_uses >= files->max_uses && file->state != FILE_OTHER) {
		process = many;
		use = find_use(file, process);
	}
	if (use)
		return use;
	use = must(malloc(sizeof(*use)));
	*use = (struct use){ .process = process, .first_ns = UINT64_MAX };
	link_use(file, use);
	files->nr_uses++;
	return use;
}

static void free_use(struct use *use)
{
	figures_free(&use->figures);
	free(use);
}

static void merge_use(struct files *files, struct file *file, struct use *from)
{
	struct use *into = find_use(file, from->process);

	if (!into) {
		link_use(file, from);
		return;
	}
	figures_add(&into->figures, &from->figures);
	into->first_ns = min_u64(into->first_ns, from->first_ns);
	into->last_ns = max_u64(into->last_ns, from->last_ns);
	into->synchronous |= from->synchronous;
	free_use(from);
	files->nr_uses--;
}

void files_merge(struct files *files, struct file *into, struct file *from)
{
	for (struct use *use = from->uses, *next; use; use = next) {
		next = use->next;
		merge_use(files, into, use);
	}
	into->created |= from->created;
	into->linked |= from->linked;
	into->role = max_u64(into->role, from->role);
	into->size = max_u64(into->size, from->size);
	into->mode = into->mode ?: from->mode;
	if (!into->volume->dev)
		into->volume = from->volume;

	tdestroy(from->use_index, keep);
	free(from->path);
	*from = (struct file){ .handle = from->handle };
	files_renew_handle(files, from);
	list_add(&files->spare, from);
}

struct figures file_figures(const struct file *file)
{
	struct figures sum = {};

	for (const struct use *use = file->uses; use; use = use->next)
		figures_add(&sum, &use->figures);
	return sum;
}

static bool is_library_name(const char *path)
{
	const char *suffix = strstr(strrchr(path, '/') ?: path, ".so");

	return suffix && !suffix[3 + strspn(suffix + 3, ".0123456789")];
}

static void finish_file(struct profile *profile, struct file *file)
{
	bool mapped = false;

	for (struct use *use = file->uses; use; use = use->next) {
		const struct figures *figures = &use->figures;

		file->calls += figures_calls(figures);
		file->ns += figures_ns(figures);
		file->size = max_u64(file->size, figures_moved(figures, CALL_WRITE)->high);
		mapped |= figures->of[CALL_MMAP].calls != 0;
		figures_add(&profile->figures, figures);
		list_add(&use->process->uses, use);
	}
	if (file->role == ROLE_INPUT && mapped && is_library_name(file->path))
		file->role = ROLE_LIBRARY;
	list_add(&profile->files, file);
}

static int compare_files(const void *left, const void *right)
{
	const struct file *a = *(struct file *const *)left, *b = *(struct file *const *)right;

	return compare_numbers(b->ns, a->ns) ?: compare_numbers(b->calls, a->calls) ?:
	       strcmp(a->path, b->path) ?: compare_numbers(a->handle, b->handle);
}

void files_finish(struct files *files)
{
	struct file *file;

	list_for_each(file, &files->slots)
		if (file->uses)
			finish_file(files->profile, file);
	list_sort(&files->profile->files, compare_files);
}

static int compare_dependencies(const void *left, const void *right)
{
	const struct file *a = *(struct file *const *)left, *b = *(struct file *const *)right;

	return (int)b->role - (int)a->role ?: strcmp(a->path, b->path);
}

struct list profile_dependencies(const struct profile *profile)
{
	struct list needed = {};
	struct file *file;

	list_for_each(file, &profile->files)
		if (file->role)
			list_add(&needed, file);
	list_sort(&needed, compare_dependencies);
	return needed;
}

void files_free(struct files *files)
{
	struct file *file;

	list_for_each(file, &files->slots) {
		for (struct use *use = file->uses, *next; use; use = next) {
			next = use->next;
			free_use(use);
		}
		tdestroy(file->use_index, keep);
		free(file->path);
	}
	list_free(&files->slots);
	free(files->spare.items);
	tdestroy(files->volumes, keep);
	list_free(&files->profile->volumes);
	free(files->profile->files.items);
}
