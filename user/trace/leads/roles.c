// SPDX-License-Identifier: GPL-2.0-only
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "lib/util.h"
#include "trace/leads/roles.h"
#include "trace/shape.h"

static uint64_t shape_of(struct trace_name *name)
{
	if (name && !name->shape)
		name->shape = shape_hash(name->text, name->length);
	return name ? name->shape : 0;
}

/* An id is a shape, with a place in its low bits. */
static bool same_shape(uint32_t a, uint32_t b)
{
	return a / MAX_ROLES == b / MAX_ROLES;
}

static struct role *to_front(struct roles *roles, unsigned int index)
{
	struct role role;

	if (index) {
		role = roles->of[index];
		memmove(roles->of + 1, roles->of, index * sizeof(role));
		roles->of[0] = role;
	}
	return roles->of;
}

static void give_to(struct role *role, struct trace_name *name)
{
	trace_name_hold(name);
	trace_name_release(role->name);
	role->name = name;
}

/* A file has many names: see trace_name. */
static struct role *find_file(struct roles *roles, const struct trace_name *name)
{
	for (unsigned int i = 0; name && i < roles->length; i++) {
		const struct trace_name *known = roles->of[i].name;

		if (known->inode == name->inode && known->dev == name->dev &&
		    known->generation == name->generation)
			return to_front(roles, i);
	}
	return NULL;
}

static uint32_t first_free_id(const struct roles *roles, struct trace_name *name)
{
	uint32_t first = (uint32_t)shape_of(name) * MAX_ROLES ?: MAX_ROLES;
	uint64_t taken = 0;

	for (const struct role *role = roles->of; role < roles->of + roles->length; role++)
		if (role->open && same_shape(role->id, first))
			taken |= BIT(role->id % MAX_ROLES);
	return first + __builtin_ctzll(~taken) % MAX_ROLES;
}

/* The one that has this id, or a new one, or else the longest unused, closed if possible. */
static unsigned int place_for(struct roles *roles, uint32_t id)
{
	unsigned int spare = MAX_ROLES - 1;

	for (unsigned int i = 0; i < roles->length; i++) {
		if (roles->of[i].id == id)
			return i;
		spare = roles->of[i].open ? spare : i;
	}
	if (roles->length < MAX_ROLES)
		spare = roles->length++;
	roles->of[spare] = (struct role){ .name = roles->of[spare].name, .id = id };
	return spare;
}

static struct role *assign(struct roles *roles, struct trace_name *name)
{
	struct role *role = to_front(roles, place_for(roles, first_free_id(roles, name)));

	give_to(role, name);
	role->open = true;
	return role;
}

/* Offsets go on from those of the role's last file, as they do in a shared one that is opened again. */
static void learn_open(struct roles *roles, struct trace_name *name, uint64_t flags)
{
	struct role *role = find_file(roles, name);

	if (!role || !role->open) {
		role = assign(roles, name);
		memset(role->may, 0, sizeof(role->may));
	}
	role->may[IXSTAT_GAP_READS] |= (flags & O_ACCMODE) != O_WRONLY;
	role->may[IXSTAT_GAP_WRITES] |= (flags & O_ACCMODE) != O_RDONLY;
	if (!(flags & O_APPEND) || flags & (O_TRUNC | IXSTAT_OPEN_CREATED))
		role->position = 0;
}

static struct move learn_told(struct roles *roles, const struct trace_call *call)
{
	struct role *closed = call->op == IXSTAT_OP_CLOSE ? find_file(roles, call->name) : NULL;

	if (closed)
		closed->open = false;
	if (call->op == IXSTAT_OP_OPEN && call->other && (S_ISREG(call->other->mode) || S_ISBLK(call->other->mode)))
		learn_open(roles, call->other, call->argument);
	return (struct move){
		.kind = hash_mix(hash_mix(shape_of(call->name), call->op), call->result < 0 ? call->result : 0),
		.op = call->op,
	};
}

static bool gives_offset(enum ixstat_op op)
{
	return op != IXSTAT_OP_READ && op != IXSTAT_OP_WRITE;
}

struct move roles_learn(struct roles *roles, const struct trace_call *call, uint64_t index)
{
	struct move move = { .bytes = call->result, .op = call->op };
	uint64_t offset = call->argument + index * call->step;
	unsigned int sum = sum_of_op(call->op);
	struct role *role;

	if (sum == ALWAYS_TOLD || !call->name || call->result < 0)
		return learn_told(roles, call);
	role = find_file(roles, call->name) ?: assign(roles, call->name);
	give_to(role, call->name);
	if (sum != IXSTAT_GAP_SEEKS)
		role->may[sum] = true;

	move.role = role->id;
	move.kind = hash_mix(hash_mix(move.role, move.op), move.bytes);
	if (gives_offset(move.op)) {
		role->jump = role->lost_end ? role->jump : (int64_t)(offset - role->end);
		role->end = offset + move.bytes;
		role->lost_end = false;
		move.jump = role->jump;
	} else if (!role->lost_position) {
		move.jump = (int64_t)(offset - role->position);
	}
	if (!gives_offset(move.op) || move.op == IXSTAT_OP_SEEK) {
		role->position = offset + move.bytes;
		role->lost_position = false;
	}
	return move;
}

void roles_note_gap(struct roles *roles)
{
	for (struct role *role = roles->of; role < roles->of + roles->length; role++) {
		role->lost_position = true;
		role->lost_end = true;
	}
}

void roles_enact(const struct roles *roles, const struct move *move, struct trace_call *call)
{
	const struct role *role = roles->of, *end = role + roles->length;
	int64_t offset;

	while (role < end && role->id != move->role)
		role++;
	call->name = role < end ? role->name : NULL;
	offset = role < end ? (int64_t)((gives_offset(move->op) ? role->end : role->position) + move->jump) : 0;
	call->argument = offset < 0 ? 0 : offset;
}

const struct role *roles_only(const struct roles *roles, unsigned int sum)
{
	const struct role *only = NULL;

	for (const struct role *role = roles->of; role < roles->of + roles->length; role++) {
		if (!role->open || (sum != IXSTAT_GAP_SEEKS && !role->may[sum]))
			continue;
		if (only)
			return NULL;
		only = role;
	}
	return only;
}

void roles_free(struct roles *roles)
{
	while (roles->length)
		trace_name_release(roles->of[--roles->length].name);
}
