/* SPDX-License-Identifier: GPL-2.0-only */
/* The places in the code that reports name, and what the samples could not show. */
#ifndef IXSTAT_PROFILE_SITES_H
#define IXSTAT_PROFILE_SITES_H

#include "lib/words.h"
#include "output/jsonl.h"
#include "profile/samples.h"

/* With fewer samples, a share may well be wrong by more than five points. */
#define FEW_SAMPLES	100
#define NO_STACK	"[no stack]"

/* A stack in brief. */
struct spot {
	const struct stack_frame *site;		/* in the user's own code, or NULL */
	/* The library's function that it called; with no site, the innermost. May be NULL. */
	const struct stack_frame *callee;
};

struct spot spot_of(const struct stack *stack);

/*
 * Groups time of those @kinds by kind and spot. Time in the user's own code is summed over each
 * function, and its stack is one of the hottest line.
 */
struct stack_set stack_set_by_spot(const struct stack_set *set, unsigned int kinds);

/* Interned, and the same for all of a function's lines. Code with no symbols goes by its module. */
const char *function_of(const struct stack_frame *frame);

/* These add to *@text, as in "write_cell (output.f90:88)" and "write (libc) < main (main.c:7)". */
void say_frame(char **text, const struct stack_frame *frame);
void say_spot(char **text, const struct stack *stack);

/* "93%". Only none is 0%, and only all is 100%. */
struct words percent_words(double share);

/* NULL is a frame of which nothing is known. */
void frame_put(struct jsonl *json, const char *key, const struct stack_frame *frame);

/* Writes the keys "state", "site" and "callee". */
void spot_put(struct jsonl *json, const struct stack_share *share);

/* The interpreter that most of the weight ends in, or NULL. */
const char *stack_set_interpreter(const struct stack_set *set);

/* Says that the stacks end there, and how to see further. Interned. */
const char *interpreter_advice(const char *interpreter);

/*
 * Adds a sentence, which is never freed, to @notes for each thing that the samples of @time could not show.
 * @threads_ns is how long the same threads lived, and @folded is as in struct sample_sums.
 * @cut_short is whether the wait for names was.
 */
void stack_notes(struct list *notes, const struct stack_set *time, uint64_t threads_ns, uint64_t folded,
		 bool cut_short);

#endif
