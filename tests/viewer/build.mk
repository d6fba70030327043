# SPDX-License-Identifier: GPL-2.0-only

# The viewer's logic, under sanitizers and with no kernel.
HARNESS_FLAGS := -isystem build/linux/tools/testing/selftests \
	-Wno-unused-parameter -Wno-missing-prototypes
SANITIZE := -fsanitize=address,undefined -fno-sanitize-recover=all
VIEWER_TESTS := $(patsubst %.c,build/%,$(wildcard tests/viewer/*_test.c))
VIEWER_OBJECTS := $(patsubst %.c,build/sanitized/%.o,\
	$(filter-out user/main.c,$(USER_SOURCES)) tests/viewer/scene.c tests/viewer/story.c)
TEST_PROGRAMS += $(VIEWER_TESTS)

build/sanitized/%.o: %.c | build/linux
	@mkdir -p $(@D)
	$(COMPILE) $(USER_FLAGS) $(HARNESS_FLAGS) $(SANITIZE) -MMD -MP -c -o $@ $<

$(VIEWER_TESTS): build/%: build/sanitized/%.o $(VIEWER_OBJECTS)
	@mkdir -p $(@D)
	$(CC) $(SANITIZE) -o $@ $^ $(USER_LIBS)

-include $(shell find build/sanitized -name "*.d" 2>/dev/null)
