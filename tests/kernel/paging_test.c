// SPDX-License-Identifier: GPL-2.0-only
/* What tasks make the page cache fetch. */
#include <sys/mman.h>
#include <sys/sendfile.h>

#include "selftest.h"

static int cold, other;

static void read_cold(void)
{
	while (must(read(cold, data, 1000)))
		;
}

static void read_twice(void)
{
	read_cold();
	must(pread(cold, data, DATA_SIZE, 0));
}

static void touch_mapped(void)
{
	volatile char *mapped = mmap(NULL, DATA_SIZE, PROT_READ, MAP_SHARED, cold, 0);

	for (long at = 0; at < DATA_SIZE; at += PIECE)
		mapped[at];
}

static void touch_one_page(void)
{
	char *mapped = mmap(NULL, DATA_SIZE, PROT_READ, MAP_SHARED, cold, 0);

	must(madvise(mapped, DATA_SIZE, MADV_RANDOM));
	*(volatile char *)mapped;
}

static void ask_ahead(void)
{
	must(readahead(cold, 0, 16 * PIECE));
}

static void overwrite(void)
{
	must(write(cold, data, DATA_SIZE));
}

static void copy_over_other(void)
{
	while (must(sendfile(other, cold, NULL, DATA_SIZE)))
		;
}

static void read_directly(void)
{
	must(fcntl(cold, F_SETFL, O_DIRECT));
	must(read(cold, mmap(NULL, PIECE, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), PIECE));
}

GUEST_FIXTURE(paged, SHARED_LOAD) {
	void (*work)(void);
	long bytes;
};

FIXTURE_VARIANT_ADD(paged, by_reads) { read_cold, DATA_SIZE };
FIXTURE_VARIANT_ADD(paged, only_once) { read_twice, DATA_SIZE };
FIXTURE_VARIANT_ADD(paged, by_faults) { touch_mapped, DATA_SIZE };
FIXTURE_VARIANT_ADD(paged, by_one_fault) { touch_one_page, PIECE };
FIXTURE_VARIANT_ADD(paged, by_read_ahead) { ask_ahead, 16 * PIECE };
FIXTURE_VARIANT_ADD(paged, not_by_writes) { overwrite, 0 };
FIXTURE_VARIANT_ADD(paged, by_the_source_of_a_copy) { copy_over_other, DATA_SIZE };
FIXTURE_VARIANT_ADD(paged, not_by_direct_reads) { read_directly, 0 };

static int make_cold(const char *path)
{
	int fd = must(open(path, O_RDWR | O_CREAT, 0600));

	must(pwrite(fd, data, DATA_SIZE, 0));
	must(fsync(fd));
	must(-posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED));
	return fd;
}

TEST_F(paged, bytes)
{
	struct rows rows;
	pid_t pid;

	mount_ext4("disk");
	cold = make_cold("disk/cold");
	other = make_cold("disk/other");
	in_cgroup("job", pid)
		variant->work();
	finish(pid);
	rows = snapshot();
	EXPECT_EQ(variant->bytes, sum(mount_at(mounts_of(rows, "job"), "disk"), PAGED_BYTES));
	EXPECT_EQ(sum(mounts_of(rows, "job"), PAGED_BYTES), get(process(rows, pid), PAGED_BYTES));
}
