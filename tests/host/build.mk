# SPDX-License-Identifier: GPL-2.0-only

TEST_PROGRAMS += build/sanitized/ixstat build/prometheus

# The whole program under sanitizers, for hostile recordings.
build/sanitized/ixstat: $(USER_SOURCES:%.c=build/sanitized/%.o) build/sanitized/tests/host/forks.o
	$(CC) $(SANITIZE) -Wl,--wrap=fork,--wrap=pthread_create -o $@ $^ $(USER_LIBS)
