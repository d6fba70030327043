// SPDX-License-Identifier: GPL-2.0-only
/* Counting system calls, and decoding them in each of the machine's ABIs. */
#include <linux/filter.h>
#include <linux/net.h>
#include <linux/sched.h>
#include <linux/seccomp.h>
#include <sys/socket.h>

#include "selftest.h"

GUEST_FIXTURE(calls, SHARED_LOAD);

TEST_F(calls, each_return_counts)
{
	pid_t pid = bare_fork();

	for (int i = 0; !pid && i < 1000; i++) {
		getppid();
		close(-1);
		small_writes(1);
	}
	EXPECT_EQ(3000, get(finished(pid), SYSCL));
}

TEST_F(calls, a_childs_first_return_does_not)
{
	struct clone_args arguments = { .exit_signal = SIGCHLD };
	pid_t pid;

	EXPECT_EQ(0, get(finished(bare_fork()), SYSCL));
	pid = must(syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0));
	EXPECT_EQ(0, get(finished(pid), SYSCL));
	pid = must(syscall(SYS_clone3, &arguments, sizeof(arguments)));
	EXPECT_EQ(0, get(finished(pid), SYSCL));

	/* The parent's return from the same call does count. */
	pid = bare_fork();
	if (!pid)
		bare_fork();
	EXPECT_EQ(1, get(finished(pid), SYSCL));
}

TEST_F(calls, numbers_that_name_no_call)
{
	static const long numbers[] = { -1, -2, 547, 548, 100000, X32 - 1, INT32_MIN };
	pid_t pid = bare_fork();
	struct rows rows;

	for (size_t i = 0; !pid && i < ARRAY_SIZE(numbers); i++)
		EXPECT_EQ(-1, syscall(numbers[i], data_fd, data, 1));
	rows = finished(pid);
	EXPECT_EQ((long)ARRAY_SIZE(numbers), get(rows, SYSCL));
	EXPECT_IO(rows);
}

/* The kernel looks only at the low half of a descriptor. */
TEST_F(calls, high_bits_of_a_descriptor)
{
	pid_t pid = bare_fork();

	if (!pid)
		EXPECT_EQ(1, syscall(SYS_write, 1L << 32 | data_fd, data, 1));
	EXPECT_IO(finished(pid), SMALL_WRITES(1));
}

/* Some kernels ignore them, and some refuse the call. */
TEST_F(calls, high_bits_of_a_number)
{
	bool *wrote = shared(sizeof(*wrote));
	pid_t pid = bare_fork();
	struct rows rows;

	if (!pid)
		*wrote = syscall(1L << 32 | SYS_write, data_fd, data, 1) == 1;
	rows = finished(pid);
	EXPECT_IO(rows, SMALL_WRITES(*wrote));
}

#ifdef __x86_64__
/* Memory that a 32-bit pointer reaches. */
struct low {
	uint32_t vector[2], arguments[6];
	char buffer[16];
};

static struct low *low_memory(void)
{
	struct low *low = below_4g(sizeof(*low));

	low->vector[0] = (uintptr_t)low->buffer;
	low->vector[1] = 1;
	return low;
}

TEST_F(calls, int80_reads_and_writes)
{
	struct low *low = low_memory();
	pid_t pid = bare_fork();
	struct rows rows;

	if (!pid) {
		EXPECT_EQ(1, int80(IA32_READ, data_fd, (long)low->buffer, 1));
		EXPECT_EQ(1, int80(IA32_PREAD, data_fd, (long)low->buffer, 1));
		EXPECT_EQ(1, int80(IA32_READV, data_fd, (long)low->vector, 1));
		EXPECT_EQ(1, int80(IA32_WRITE, data_fd, (long)low->buffer, 1));
		EXPECT_EQ(1, int80(IA32_WRITE, 1L << 32 | data_fd, (long)low->buffer, 1));
		EXPECT_EQ(1, int80(IA32_PWRITE, data_fd, (long)low->buffer, 1));
		EXPECT_EQ(1, int80(IA32_WRITEV, data_fd, (long)low->vector, 1));
	}
	rows = finished(pid);
	EXPECT_IO(rows, SMALL_READS(3), SMALL_WRITES(4));
	EXPECT_EQ(7, get(rows, SYSCL));
}

/* Each of these numbers is a read or a write in the other ABI. */
TEST_F(calls, numbers_are_not_mixed_up)
{
	struct stat status;
	pid_t pid = bare_fork();

	if (!pid) {
		EXPECT_EQ(5, int80(IA32_LSEEK, data_fd, 5, SEEK_SET));
		EXPECT_LT(0, int80(IA32_GETPID, data_fd, 0, 0));
		EXPECT_GT(0, int80(-1, data_fd, 0, 0));
		must(syscall(SYS_stat, "data", &status));
		must(syscall(SYS_close, data_fd));
	}
	EXPECT_IO(finished(pid));
}

static int socketcall(struct low *low, int call, int fd, long second)
{
	low->arguments[0] = fd;
	low->arguments[1] = second;
	low->arguments[2] = 1;
	return int80(IA32_SOCKETCALL, call, (long)low->arguments, 0);
}

TEST_F(calls, int80_socket_calls)
{
	struct low *low = low_memory();
	long buffer = (long)low->buffer;
	int sockets[2];
	pid_t pid;

	must(socketpair(AF_UNIX, SOCK_DGRAM, 0, sockets));
	pid = bare_fork();
	if (!pid) {
		EXPECT_EQ(1, socketcall(low, SYS_SEND, sockets[0], buffer));
		EXPECT_EQ(1, socketcall(low, SYS_SENDTO, sockets[0], buffer));
		EXPECT_EQ(1, socketcall(low, SYS_RECV, sockets[1], buffer));
		EXPECT_EQ(1, socketcall(low, SYS_RECVFROM, sockets[1], buffer));
		EXPECT_EQ(1, int80(IA32_SENDTO, sockets[0], buffer, 1));
		EXPECT_EQ(1, int80(IA32_RECVFROM, sockets[1], buffer, 1));
		EXPECT_EQ(0, socketcall(low, SYS_SHUTDOWN, sockets[0], SHUT_RDWR));
	}
	EXPECT_IO(finished(pid), .net_io = 6);
}

/* Only the saved id changes, so only the call itself shows the change. */
TEST_F(calls, int80_changes_the_owner)
{
	pid_t pid;

	in_child(pid) {
		must(setresgid(ALICE, ALICE, ALICE));
		must(setresuid(ALICE, ALICE, BOB));
		must(prctl(PR_SET_DUMPABLE, 1));
		small_writes(3);
		EXPECT_EQ(0, int80(IA32_SETRESUID32, ALICE, ALICE, ALICE));
		small_writes(5);
	}
	EXPECT_IO(where(finished(pid), UID, ALICE), SMALL_WRITES(5));
}

TEST_F(calls, x32_reads_and_writes)
{
	struct low *low = low_memory();
	pid_t pid;

	if (syscall(X32 | SYS_getpid) < 0)
		SKIP(return, "x32 is off: boot with syscall.x32=y");
	pid = bare_fork();
	if (!pid) {
		EXPECT_EQ(1, syscall(X32 | SYS_read, data_fd, low->buffer, 1));
		EXPECT_EQ(1, syscall(X32_READV, data_fd, low->vector, 1));
		EXPECT_EQ(1, syscall(X32 | SYS_write, data_fd, low->buffer, 1));
		EXPECT_EQ(1, syscall(X32 | SYS_pwrite64, data_fd, low->buffer, 1, 0));
		EXPECT_EQ(1, syscall(X32_WRITEV, data_fd, low->vector, 1));
	}
	EXPECT_IO(finished(pid), SMALL_READS(2), SMALL_WRITES(3));
}
#endif

TEST_F(calls, an_exec_into_a_32_bit_program)
{
	struct rows rows;
	pid_t pid;

	guest_install("copier32");
	pid = bare_fork();
	if (!pid)
		exec_copier("./copier32");
	rows = finished(pid);
	EXPECT_FILE_CALLS(rows, SMALL_READS(COPIES), SMALL_WRITES(COPIES), .seeks = 1);
	/* exec_copier() makes four. */
	EXPECT_EQ(4 + COPIER32_OTHER_CALLS + 2 * COPIES, get(rows, SYSCL));
	EXPECT_STREQ("copier32", only(rows)->name);
}

static void refuse_io(unsigned int action)
{
	struct sock_filter code[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_read, 3, 0),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_write, 2, 0),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_sendto, 1, 0),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
		BPF_STMT(BPF_RET | BPF_K, action),
	};
	struct sock_fprog program = { ARRAY_SIZE(code), code };

	must(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program));
}

static void ignore(int signal)
{
}

/* Three calls are refused, and then five of another kind get through. */
static struct rows refused_by(unsigned int action)
{
	pid_t pid;

	in_child(pid) {
		signal(SIGSYS, ignore);
		refuse_io(action);
		syscall(SYS_read, data_fd, data, 1);
		syscall(SYS_write, data_fd, data, 1);
		syscall(SYS_sendto, data_fd, data, 1, 0, 0, 0);
		small_writes(5);
	}
	return finished(pid);
}

TEST_F(calls, seccomp_errno_is_not_io)
{
	EXPECT_IO(refused_by(SECCOMP_RET_ERRNO | EPERM), SMALL_WRITES(5));
}

/* A trapped call "returns" its number or its descriptor, so a write seems to move bytes. */
TEST_F(calls, seccomp_trap_is_not_io)
{
	EXPECT_IO(refused_by(SECCOMP_RET_TRAP), SMALL_WRITES(5));
}
