/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef IXSTAT_WRAP_H
#define IXSTAT_WRAP_H

/* Begins a function that the linker calls in place of @name, given --wrap=name. */
#define WRAP(type, name, ...) \
	type __real_##name(__VA_ARGS__); type __wrap_##name(__VA_ARGS__); type __wrap_##name(__VA_ARGS__)

#endif
