// SPDX-License-Identifier: GPL-2.0-only
/* Stacks in the folded form that flame graph tools read: "outer;inner;leaf NANOSECONDS". */
#include <inttypes.h>

#include "cmd/report/report.h"
#include "lib/intern.h"
#include "lib/text.h"
#include "profile/sites.h"

/* Whatever a name holds, it stays one frame on one line, and starts no comment. */
static const char *folded_name(const char *label)
{
	char *escaped = must(malloc(ESCAPED_SIZE(strlen(label)))), *text = NULL;
	const char *name;

	escape(escaped, label, TEXT_CSV, SIZE_MAX);
	for (const char *at = escaped; *at; at++) {
		bool at_edge = at == escaped || !at[1];

		if (*at == ';' || (at_edge && strchr(" #", *at)))
			say(&text, "\\x%02x", *at);
		else
			say(&text, "%c", *at);
	}
	name = intern(text ?: "");
	free(escaped);
	free(text);
	return name;
}

/* Returns the stack with nothing but its functions' names, so that all their lines are summed. */
static struct stack_key by_names(const struct stack_share *share)
{
	const struct stack_frame *frames[MAX_FRAMES];

	for (size_t i = 0; i < share->stack->depth; i++)
		frames[i] = frame_intern(&(struct frame_name){ .function = share->stack->frames[i]->label });
	return (struct stack_key){ .of = { stack_intern(frames, share->stack->depth) } };
}

void folded_write(FILE *file, const struct digest *digest)
{
	MAP(const void *, const char *) names = {};
	struct stack_set stacks = stack_set_group(&digest->flames.time, SAMPLED_TIME, by_names);
	const struct stack_share *share;

	map_for_each(share, &stacks.shares) {
		for (size_t i = share->stack->depth; i--;) {
			const char *label = share->stack->frames[i]->label, **name = map_at(&names, label);

			*name = *name ?: folded_name(label);
			fprintf(file, "%s%s", *name, i ? ";" : "");
		}
		fprintf(file, "%s %" PRIu64 "\n", share->stack->depth ? "" : NO_STACK, share->weight);
	}
	map_free(&names);
	stack_set_free(&stacks);
}
