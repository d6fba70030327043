// SPDX-License-Identifier: GPL-2.0-only
/*
 * Seeded random requests to the device, netlink, traces and the parameters.
 * Two threads share the descriptors, and replace them under each other.
 */
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/uio.h>

#include "torture.h"

GUEST_FIXTURE(fuzz, NULL) {
	uid_t user;
};

FIXTURE_VARIANT_ADD(fuzz, root) { ROOT };
FIXTURE_VARIANT_ADD(fuzz, user) { ALICE };

#define SLOTS		4
#define FIRST_DEVICE	100
#define FIRST_SOCKET	(FIRST_DEVICE + SLOTS)
#define FIRST_TRACE	(FIRST_SOCKET + SLOTS)
#define LAST_COMMAND	IXSTAT_CMD_MOUNT_GET

/* The name of Bob's tasks. Root must come across it, and Alice must not. */
#define SECRET		"bobs-secret"

static atomic_long sightings;
static int family;

static int a_device(void)
{
	return FIRST_DEVICE + below(SLOTS);
}

static int a_socket(void)
{
	return FIRST_SOCKET + below(SLOTS);
}

static int a_trace(void)
{
	return FIRST_TRACE + below(SLOTS);
}

static long inspect(long length, const char *bytes)
{
	if (length > 0 && memmem(bytes, length, SECRET, strlen(SECRET)))
		sightings++;
	return length;
}

static long replace(int slot, int fd)
{
	if (fd < 0)
		return fd;
	must(dup2(fd, slot));
	return close(fd);
}

static long reopen_device(void)
{
	static const int flags[] = { 0, 0, O_NONBLOCK, O_APPEND, O_SYNC, O_DIRECT, O_RDWR, O_WRONLY };

	return replace(a_device(), open(DEVICE, one_of(flags)));
}

static long read_on(void)
{
	char *to = a_buffer();

	return inspect(read(a_device(), to, a_size()), to);
}

static long read_anywhere(void)
{
	char *to = a_buffer();

	return inspect(pread(a_device(), to, a_size(), below(2) ? 0 : any_number()), to);
}

static long read_in_pieces(void)
{
	struct iovec pieces[3];

	for (size_t i = 0; i < ARRAY_SIZE(pieces); i++)
		pieces[i] = (struct iovec){ a_buffer(), a_size() };
	return preadv2(a_device(), pieces, below(4), -1, below(2) ? 0 : 1 << below(8));
}

static long seek(void)
{
	return lseek(a_device(), below(2) ? any_number() : -any_number(), below(6));
}

static long control(void)
{
	unsigned long unknown = _IOC(below(4), _IOC_TYPE(IXSTAT_IOC_TRACE), below(128), below(1 << 14));

	return ioctl(below(2) ? a_device() : a_trace(), unknown, a_buffer());
}

static long map(void)
{
	void *at = mmap(NULL, a_size(), PROT_READ, below(2) ? MAP_SHARED : MAP_PRIVATE, a_device(), 0);

	if (at != MAP_FAILED)
		die("the device can be mapped");
	return -1;
}

static long copy_out(void)
{
	return sendfile(data_fd, a_device(), NULL, below(BUFFER_SIZE));
}

static long poll_both(void)
{
	struct pollfd fds[] = {
		{ .fd = a_device(), .events = below(1 << 15) },
		{ .fd = a_socket(), .events = below(1 << 15) },
	};

	return poll(fds, ARRAY_SIZE(fds), 0);
}

static int open_socket(void)
{
	return must(socket(AF_NETLINK, SOCK_RAW | SOCK_NONBLOCK, NETLINK_GENERIC));
}

static long reopen_socket(void)
{
	return replace(a_socket(), open_socket());
}

static long set_option(void)
{
	static const int options[] = { NETLINK_EXT_ACK, NETLINK_CAP_ACK, NETLINK_NO_ENOBUFS,
				       NETLINK_GET_STRICT_CHK };
	int on = below(2), size = below(1 << 18);

	if (below(2))
		return setsockopt(a_socket(), SOL_SOCKET, SO_RCVBUF, &size, sizeof(size));
	return setsockopt(a_socket(), SOL_NETLINK, one_of(options), &on,
			  sizeof(on));
}

/* Of the right size for its type, or with @wild, of any type and size. */
static void add_attribute(struct nl_msg *request, bool wild)
{
	static const int filters[] = { IXSTAT_A_KINDS, IXSTAT_A_PID, IXSTAT_A_CGROUP,
				       IXSTAT_A_SINCE_NS };
	unsigned long value[4] = { below(4) ? any_number() : (unsigned long)getpid(), any_number() };
	int type = wild ? below(IXSTAT_NR_ATTRS) : one_of(filters);
	int size = attrs[type].type == TYPE_U32 ? sizeof(__u32) : sizeof(__u64);

	if (wild && below(2)) {
		type |= below(4) << 14;
		size = below(sizeof(value));
	}
	must(nla_put(request, type, size, value));
}

/* However mangled, it is one message, and to ixstat's family. */
static long send_request(bool wild)
{
	int command = wild ? below(LAST_COMMAND + 3) : 1 + below(LAST_COMMAND);
	int flags = wild ? below(1 << 12) : command == IXSTAT_CMD_ROW_GET ? NLM_F_DUMP : 0;
	struct nl_msg *request = nlmsg_alloc();
	struct nlmsghdr *header;
	long result, size;

	if (!request || !genlmsg_put(request, 0, below(1000), family, 0, NLM_F_REQUEST | flags,
				     command, wild ? below(3) : IXSTAT_VERSION))
		die("out of memory");
	for (long n = below(2) ? 0 : below(4); n; n--)
		add_attribute(request, wild);
	header = nlmsg_hdr(request);
	size = header->nlmsg_len - NLMSG_HDRLEN;
	if (wild && below(2))
		((char *)nlmsg_data(header))[below(size)] = below(256);
	if (wild && !below(4))
		header->nlmsg_len -= below(size + 1);
	result = send(a_socket(), header, header->nlmsg_len, 0);
	nlmsg_free(request);
	return result;
}

static long send_sound_request(void)
{
	return send_request(false);
}

static long send_wild_request(void)
{
	return send_request(true);
}

static long receive(void)
{
	char *to = a_buffer();

	return inspect(recv(a_socket(), to, below(BUFFER_SIZE), below(8) ? 0 : MSG_PEEK), to);
}

static __u32 mostly(long sound)
{
	return below(8) ? (unsigned long)sound : any_number();
}

static long start_trace(void)
{
	const pid_t pids[] = { 0, getpid(), getppid() };
	struct ixstat_trace_request request = {
		.buffer_bytes = mostly(IXSTAT_TRACE_MIN_BUFFER << below(3)),
		.flags = mostly(below(4)),
		.pid = mostly(one_of(pids)),
		.cgroup_depth = mostly(below(2)),
	};

	return replace(a_trace(), ioctl(a_device(), IXSTAT_IOC_TRACE,
					below(8) ? (char *)&request : a_buffer()));
}

static long join_or_stop(void)
{
	return ioctl(a_trace(), below(4) ? IXSTAT_IOC_JOIN : IXSTAT_IOC_STOP, any_number());
}

static long read_trace(void)
{
	char *to = a_buffer();

	return inspect(read(a_trace(), to, a_size()), to);
}

static long read_stacks(void)
{
	struct ixstat_stacks_request request = { (unsigned long)a_buffer(), a_size() };

	return ioctl(a_trace(), IXSTAT_IOC_STACKS, below(8) ? (char *)&request : a_buffer());
}

static long set_parameter(void)
{
	int fd = open(PARAMETER("small_bytes"), O_WRONLY);
	long result;

	if (fd < 0)
		return fd;
	result = dprintf(fd, below(2) ? "%lu" : "%lx ", any_number());
	close(fd);
	return result;
}

/* To fuzz another interface, add its operations here. */
static const struct operation {
	const char *name;
	long (*run)(void);
	int weight;
	int errors[6];	/* all that it may fail with */
} operations[] = {
#define OPERATION(run, weight, ...)	{ #run, run, weight, { __VA_ARGS__ } }
	OPERATION(reopen_device, 1, EACCES, EINVAL),
	OPERATION(read_on, 4, EFAULT, EINVAL, ESPIPE),
	OPERATION(read_anywhere, 2, EFAULT, EINVAL, ESPIPE),
	OPERATION(read_in_pieces, 1, EFAULT, EINVAL, ESPIPE, EOPNOTSUPP),
	OPERATION(seek, 2, EINVAL),
	OPERATION(control, 1, ENOTTY),
	OPERATION(map, 1, ENODEV, EINVAL, ENOMEM),
	OPERATION(copy_out, 1, EINVAL, ESPIPE),
	OPERATION(poll_both, 1),
	OPERATION(reopen_socket, 1),
	OPERATION(set_option, 1),
	OPERATION(send_sound_request, 4),
	OPERATION(send_wild_request, 4),
	OPERATION(receive, 12, EAGAIN, EFAULT, ENOBUFS, EINVAL),	/* the other thread ended a dump */
	OPERATION(start_trace, 1, EINVAL, EFAULT, ESRCH, EUSERS, EDQUOT),
	OPERATION(join_or_stop, 1, EPIPE, EALREADY, EUSERS),
	OPERATION(read_trace, 3, EFAULT, EINVAL),
	OPERATION(read_stacks, 2, EBADF, EFAULT, EINVAL, EPERM),
	OPERATION(set_parameter, 1, EACCES, EINVAL),
};

static const struct operation *an_operation(void)
{
	for (;;) {
		const struct operation *operation = &one_of(operations);

		if (below(16) < operation->weight)
			return operation;
	}
}

static void run(const struct operation *operation)
{
	if (operation->run() != -1)
		return;
	for (size_t i = 0; i < ARRAY_SIZE(operation->errors); i++)
		if (errno == operation->errors[i])
			return;
	die("with SEED=%ld, %s: %s", seed(), operation->name, strerror(errno));
}

static void *fuzz_away(void *cpu)
{
	random_init((long)cpu);
	pin((long)cpu);
	for (long n = scaled(10000); n; n--)
		run(an_operation());
	return NULL;
}

static void keep_a_secret(long round __always_unused)
{
	pid_t pid;

	in_child(pid) {
		become(BOB);
		rename_self(SECRET);
		storm_writes(1);
	}
	finish(pid);
	usleep(100000);
}

TEST_F(fuzz, random_requests)
{
	pid_t pid;

	load_with_every_hook("trace_mib=8");
	family = client_open()->family;
	storm_add(keep_a_secret);
	storm_await(1);
	in_child(pid) {
		pthread_t other;

		become(variant->user);
		for (int i = 0; i < SLOTS; i++) {
			must(replace(FIRST_DEVICE + i, open(DEVICE, O_RDONLY)));
			must(replace(FIRST_SOCKET + i, open_socket()));
			must(replace(FIRST_TRACE + i, trace_open(.pid = getpid())->fd));
		}
		other = start_thread(fuzz_away, (void *)1);
		fuzz_away((void *)2);
		pthread_join(other, NULL);
		EXPECT_EQ(variant->user == ROOT, sightings > 0);
	}
	finish(pid);
	storm_stop();
	EXPECT_TRUE(storm_adds_up());
}
