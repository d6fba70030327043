// SPDX-License-Identifier: GPL-2.0-only
#include "record/state.h"

void state_settle(struct state *state)
{
	struct recorded_row *recorded;

	list_for_each(recorded, &state->changed) {
		recorded->changed = false;
		if (!recorded->dropped)
			continue;
		state->rows.items[recorded->number] = NULL;
		free(recorded);
	}
	state->changed.length = 0;
}

/* NULL if there can be no such row. */
static struct recorded_row *row_numbered(struct state *state, uint64_t number)
{
	struct recorded_row *recorded;

	if (number < state->rows.length)
		return state->rows.items[number];
	if (number > state->rows.length || number >= MAX_RECORDED_ROWS)
		return NULL;
	recorded = must(calloc(1, sizeof(*recorded)));
	recorded->number = number;
	list_add(&state->rows, recorded);
	return recorded;
}

static void take_row(struct state *state, struct cursor *cursor, uint64_t number, uint64_t time_ns)
{
	struct recorded_row *recorded = row_numbered(state, number);
	uint64_t measured;

	if (!recorded || recorded->changed) {
		cursor_fail(cursor);
		return;
	}
	measured = recorded->measured;
	recorded_row_wait(recorded, time_ns);
	item_take(cursor, row_fields(), recorded);
	if (recorded->measured != measured)
		recorded->row.counts.measured = attributes_to_counters(recorded->measured);
	recorded->changed = true;
	list_add(&state->changed, recorded);
}

static bool take_items(struct state *state, struct cursor *cursor, struct sample_head *head)
{
	uint64_t number = 0;

	for (uint64_t type; (type = item_next(cursor));) {
		if (type == ITEM_HEAD)
			item_take(cursor, head_fields, head);
		else if (type == ITEM_SITE)
			item_take(cursor, site_fields, &head->site);
		else if (type == ITEM_ROW_NUMBER)
			item_take(cursor, row_number_fields, &number);
		else if (type == ITEM_ROW)
			take_row(state, cursor, number++, head->meta.time_ns);
		else
			item_take(cursor, NULL, NULL);
	}
	return !cursor->failed && head->meta.time_ns && head->moment.host && head->interval_ns;
}

bool state_apply(struct state *state, const struct frame *frame)
{
	struct cursor cursor = frame_cursor(frame);
	struct sample_head head = state->head;

	state_settle(state);
	state->whole = !state->entered;
	state->entered = false;
	if (frame->type == FRAME_KEY_SAMPLE) {
		list_free(&state->rows);
		head = (struct sample_head){};
		state->whole = true;
	}
	state->valid = take_items(state, &cursor, &head);
	if (state->valid)
		state->head = head;
	return state->valid;
}

void state_enter(struct state *state, struct ledger *ledger, uint32_t left_out)
{
	const struct meta *meta = &state->head.meta;
	struct recorded_row *recorded;

	ledger_begin(ledger, meta, state->whole ? 0 : ledger->meta.time_ns);
	list_for_each(recorded, state->whole ? &state->rows : &state->changed) {
		const struct label *label = recorded ? &recorded->row.label : NULL;

		if (!label || label->kind == IXSTAT_KIND_META || label->kind >= IXSTAT_NR_KINDS ||
		    (left_out & BIT(label->kind)))
			continue;
		recorded_row_wait(recorded, meta->time_ns);
		ledger_put(ledger, &recorded->row);
		if (recorded->dropped)
			ledger_drop(ledger, label);
	}
	state->entered = true;
}

void state_free(struct state *state)
{
	list_free(&state->rows);
	free(state->changed.items);
	*state = (struct state){};
}
