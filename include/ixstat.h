/* SPDX-License-Identifier: GPL-2.0-only WITH Linux-syscall-note */
/*
 * All that the ixstat module and its readers share.
 *
 * A position in one of these tables is an ABI: add at the end, never remove.
 * Documentation/netlink/ixstat.yaml says the same, and a test compares them.
 */
#ifndef _UAPI_IXSTAT_H
#define _UAPI_IXSTAT_H

#define IXSTAT_FAMILY_NAME	"ixstat"
#define IXSTAT_DEVICE_NAME	"iostat"

/* Rises only when an old reader would misread. Additions leave it alone. */
#define IXSTAT_VERSION		1

enum ixstat_command {
	IXSTAT_CMD_ROW_GET = 1,
	IXSTAT_CMD_EXIT_SUBSCRIBE,
	IXSTAT_CMD_EXIT_UNSUBSCRIBE,
	IXSTAT_CMD_EXIT_NTF,
};

/* X(ID, name): the kinds of row, in the order of a snapshot. */
#define IXSTAT_KINDS(X)		\
	X(META, meta)		\
	X(CPU, cpu)		\
	X(TASK, task)		\
	X(PROCESS, process)	\
	X(CGROUP, cgroup)

/* X(ID, key, netlink type): every attribute that is not a counter. */
#define IXSTAT_FIELDS(X)			\
	X(PAD, pad, PAD)			\
	X(KIND, kind, U32)			\
	X(KINDS, kinds, U32)			\
	X(SINCE_NS, since_ns, U64)		\
	X(VERSION, version, U32)		\
	X(TIME_NS, time_ns, U64)		\
	X(LOAD_ID, load_id, U64)		\
	X(LOAD_NS, load_ns, U64)		\
	X(SMALL_BYTES, small_bytes, U32)	\
	X(UNTRACKED, untracked, U64)		\
	X(OVERFLOWED, overflowed, U64)		\
	X(EVICTED, evicted, U64)		\
	X(EXPIRED, expired, U64)		\
	X(CPU, cpu, U32)			\
	X(ONLINE, online, U32)			\
	X(TID, tid, U32)			\
	X(PID, pid, U32)			\
	X(SERIAL, serial, U64)			\
	X(UID, uid, U32)			\
	X(EXITED, exited, U32)			\
	X(COMM, comm, STRING)			\
	X(CGROUP, cgroup, U64)			\
	X(ID, id, U64)				\
	X(PATH, path, STRING)			\
	X(READ_SIZES, read_sizes, BINARY)	\
	X(WRITE_SIZES, write_sizes, BINARY)

enum ixstat_unit {
	IXSTAT_UNIT_EVENTS,
	IXSTAT_UNIT_BYTES,
	IXSTAT_UNIT_NS,
};

/* Every counter is on task, process and cgroup rows. On cpu rows it is: */
enum ixstat_on_cpu {
	IXSTAT_ON_CPU_NEVER,
	IXSTAT_ON_CPU_PRIVILEGED,
	IXSTAT_ON_CPU_PUBLIC,
};

/*
 * X(ID, key, heading, unit, on cpu rows, description): the counters, all u64.
 * One that the module does not measure is left out of its rows.
 */
#define IXSTAT_COUNTERS(X)						\
	X(CSW, csw, "csw", EVENTS, PUBLIC,				\
	  "context switches")						\
	X(ICSW, icsw, "icsw", EVENTS, PUBLIC,				\
	  "involuntary context switches")				\
	X(XCAL, xcal, "xcal", EVENTS, PUBLIC,				\
	  "cross-calls sent, one per target CPU")			\
	X(RESCHED, resched, "resch", EVENTS, PUBLIC,			\
	  "reschedule interrupts sent")					\
	X(WAKEUPS, wakeups, "wake", EVENTS, PUBLIC,			\
	  "wake-ups sent")						\
	X(MIGR, migr, "migr", EVENTS, PUBLIC,				\
	  "moves to another CPU")					\
	X(SYSCL, syscl, "syscl", EVENTS, PRIVILEGED,			\
	  "system calls")						\
	X(READS, reads, "reads", EVENTS, PRIVILEGED,			\
	  "reads of files and block devices")				\
	X(WRITES, writes, "write", EVENTS, PRIVILEGED,			\
	  "writes to files and block devices")				\
	X(READ_BYTES, read_bytes, "rbyte", BYTES, NEVER,		\
	  "bytes that those reads returned")				\
	X(WRITE_BYTES, write_bytes, "wbyte", BYTES, NEVER,		\
	  "bytes that those writes returned")				\
	X(SMALL_READS, small_reads, "smlrd", EVENTS, PRIVILEGED,	\
	  "reads of 1 to small_bytes - 1 bytes")			\
	X(SMALL_WRITES, small_writes, "smlwr", EVENTS, PRIVILEGED,	\
	  "writes of 1 to small_bytes - 1 bytes")			\
	X(PIPE_IO, pipe_io, "pipe", EVENTS, PRIVILEGED,			\
	  "reads and writes on pipes")					\
	X(NET_IO, net_io, "net", EVENTS, PRIVILEGED,			\
	  "reads, writes, sends and receives on sockets")		\
	X(OTHER_IO, other_io, "other", EVENTS, PRIVILEGED,		\
	  "reads and writes on terminals, /proc and the rest")		\
	X(OPENS, opens, "opens", EVENTS, PRIVILEGED,			\
	  "successful opens")						\
	X(STATS, stats, "stats", EVENTS, PRIVILEGED,			\
	  "successful stat and access calls")				\
	X(MISSES, misses, "miss", EVENTS, PRIVILEGED,			\
	  "path calls that failed with ENOENT")				\
	X(SEEKS, seeks, "seeks", EVENTS, PRIVILEGED,			\
	  "seeks")							\
	X(SYNCS, syncs, "syncs", EVENTS, PRIVILEGED,			\
	  "fsync calls and their like")					\
	X(READDIRS, readdirs, "rddir", EVENTS, PRIVILEGED,		\
	  "reads of directories")					\
	X(CHANGES, changes, "chng", EVENTS, PRIVILEGED,			\
	  "mkdir, unlink, rename, chmod and their like")		\
	X(MMAPS, mmaps, "mmaps", EVENTS, PRIVILEGED,			\
	  "mappings of files")						\
	X(USR_NS, usr_ns, "usr", NS, NEVER,				\
	  "time on a CPU in user mode")					\
	X(SYS_NS, sys_ns, "sys", NS, NEVER,				\
	  "time on a CPU in the kernel")				\
	X(LAT_NS, lat_ns, "lat", NS, NEVER,				\
	  "time waiting for a CPU")					\
	X(LCK_NS, lck_ns, "lck", NS, NEVER,				\
	  "time asleep on a futex")					\
	X(IO_NS, io_ns, "io", NS, NEVER,				\
	  "time asleep in a file call")					\
	X(MINF, minf, "minf", EVENTS, PRIVILEGED,			\
	  "minor page faults")						\
	X(MJF, mjf, "mjf", EVENTS, PRIVILEGED,				\
	  "major page faults")						\
	X(SMTX, smtx, "smtx", EVENTS, PRIVILEGED,			\
	  "contended kernel mutexes and spinlocks")			\
	X(SRW, srw, "srw", EVENTS, PRIVILEGED,				\
	  "contended kernel reader/writer locks")

/* Bin 0 of a histogram holds size 0, and bin n sizes from 2^(n-1) up. */
#define IXSTAT_SIZE_BINS	32

#define IXSTAT_ENUM_KIND(id, ...)	IXSTAT_KIND_##id,
#define IXSTAT_ENUM_COUNTER(id, ...)	IXSTAT_##id,
#define IXSTAT_ENUM_ATTR(id, ...)	IXSTAT_A_##id,

enum ixstat_kind {
	IXSTAT_KINDS(IXSTAT_ENUM_KIND)
	IXSTAT_NR_KINDS
};

enum ixstat_counter {
	IXSTAT_COUNTERS(IXSTAT_ENUM_COUNTER)
	IXSTAT_NR_COUNTERS
};

enum ixstat_attr {
	IXSTAT_A_UNSPEC,
	IXSTAT_FIELDS(IXSTAT_ENUM_ATTR)

	IXSTAT_A_LAST_FIELD = 63,
	IXSTAT_COUNTERS(IXSTAT_ENUM_ATTR)
	IXSTAT_NR_ATTRS
};

#define IXSTAT_A_COUNTER(counter)	(IXSTAT_A_LAST_FIELD + 1 + (counter))

#endif /* _UAPI_IXSTAT_H */
