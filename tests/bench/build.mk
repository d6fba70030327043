# SPDX-License-Identifier: GPL-2.0-only

BENCH_PROGRAMS := $(addprefix build/tests/bench/,ops crowd ebpf parallel)
BENCH_OBJECTS := $(addprefix build/tests/bench/,pool.bpf.o storage.bpf.o)

$(BENCH_PROGRAMS): build/%: %.c
	@mkdir -p $(@D)
	$(COMPILE) -pthread -o $@ $< $(BENCH_LIBS)

build/tests/bench/ebpf: BENCH_LIBS := -lbpf
build/tests/bench/ebpf: tests/bench/ebpf.h include/ixstat.h

build/tests/bench/storage.bpf.o: BPF_FLAGS := -DTASK_STORAGE
$(BENCH_OBJECTS): $(addprefix tests/bench/,ebpf.bpf.c calls.h ebpf.h kernel.h) include/ixstat.h
	@mkdir -p $(@D)
	clang -target bpf -mcpu=v3 -O2 -g -Wall -Iinclude $(BPF_FLAGS) \
		-idirafter /usr/include/$$($(CC) -print-multiarch) -c -o $@ $<

bench:
	@tests/setup/packages build guest bench
	@$(PARALLEL) ixstat build/6.12/ixstat.ko $(BENCH_PROGRAMS) $(BENCH_OBJECTS)
	@tests/guest/run -k 6.12 -i -a norandmaps -t 1800 tests/bench/bench.py $(ONLY)
	@$(if $(ONLY),,tests/guest/run -k 6.12 -i -c 8 -a norandmaps -t 900 tests/bench/parallel.py)

.PHONY: bench
