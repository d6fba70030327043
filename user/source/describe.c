// SPDX-License-Identifier: GPL-2.0-only
#include <sys/sysmacros.h>

#include "lib/intern.h"
#include "source/describe.h"
#include "source/module.h"

#define MAX_PROC_BYTES	(128 << 10)

static struct label label_of(const struct profile *profile, size_t index)
{
	const struct volume *volume = profile->volumes.items[index];
	uint32_t number = dev_number(volume->dev);

	return (struct label){
		.kind = IXSTAT_KIND_MOUNT,
		.serial = dev_serial(volume->dev) ?: (uint64_t)index << 32,
		.dev = intern_printf("%u:%u", major(number), minor(number)),
		.fstype = volume->fstype,
		.layers = volume->layers,
		.mounted = true,
	};
}

static void describe_volumes(const struct describer *describer, struct profile *profile)
{
	size_t first = describer->volumes;
	struct module module = {};
	struct names names = {};
	struct label label;

	for (size_t i = first; i < profile->volumes.length; i++) {
		label = label_of(profile, i);
		names_learn(&names, &label);
	}
	mounts_find(&names, "/proc", &module);
	module_close(&module);
	for (size_t i = first; i < profile->volumes.length; i++) {
		struct volume volume = *(struct volume *)profile->volumes.items[i];

		label = label_of(profile, i);
		names_fill(&names, &label);
		volume.fstype = label.fstype ?: "";
		volume.mount = label.mount[0] == '/' ? label.mount : NULL;
		volume.shared = label.shared;
		profile_describe_volume(profile, &volume);
		run_writer_volume(describer->writer, &volume);
	}
	names_free(&names);
}

/* Empty if it has gone, or is not ours to read. */
static struct texts *read_texts(uint32_t pid, const char *name)
{
	struct texts *texts = must(malloc(sizeof(*texts) + MAX_PROC_BYTES + 1));
	char path[64];
	FILE *file;

	snprintf(path, sizeof(path), "/proc/%u/%s", pid, name);
	file = fopen(path, "re");
	texts->size = file ? fread(texts->bytes, 1, MAX_PROC_BYTES, file) : 0;
	if (texts->size && texts->bytes[texts->size - 1])
		texts->bytes[texts->size++] = '\0';
	if (file)
		fclose(file);
	return texts;
}

static bool is_traced_variable(const char *variable)
{
	static const char *const endings[] = { IXSTAT_VARIABLE_ENDINGS };
	const char *equals = strchr(variable, '=');

	for (size_t i = 0; equals && i < ARRAY_SIZE(endings); i++) {
		size_t size = strlen(endings[i]);

		if ((size_t)(equals - variable) >= size && !strncmp(equals - size, endings[i], size))
			return true;
	}
	return false;
}

/* Keeps only the variables that the module would trace, since others may hold secrets. */
static void drop_secrets(struct texts *variables)
{
	size_t kept = 0, size;

	for (size_t at = 0; at < variables->size; at += size) {
		const char *variable = variables->bytes + at;

		size = strlen(variable) + 1;
		if (is_traced_variable(variable)) {
			memmove(variables->bytes + kept, variable, size);
			kept += size;
		}
	}
	variables->size = kept;
}

static void describe_process(const struct describer *describer, struct profile *profile, uint32_t pid)
{
	struct texts *arguments = read_texts(pid, "cmdline"), *variables = read_texts(pid, "environ");

	drop_secrets(variables);
	profile_describe_process(profile, pid, arguments, variables);
	run_writer_process(describer->writer, pid, arguments, variables);
	free(arguments);
	free(variables);
}

void describe_new(struct describer *describer, struct profile *profile)
{
	/* The first stands for the unknown. */
	describer->volumes = describer->volumes ?: 1;
	if (describer->volumes < profile->volumes.length)
		describe_volumes(describer, profile);
	describer->volumes = profile->volumes.length;

	while (describer->attached && describer->processes < profile->processes.length) {
		const struct process *process = profile->processes.items[describer->processes++];

		if (process->found_running)
			describe_process(describer, profile, process->pid);
	}
}
