// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <fcntl.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "source/module.h"
#include "source/tracer.h"

#define DEVICE		"/dev/" IXSTAT_DEVICE_NAME
#define USUAL_BUFFER	(8 << 20)

static bool explain_refusal(const struct ixstat_trace_request *request)
{
	switch (errno) {
	case EPERM:
		return fail("not permitted to trace: " MODULE_PARAMETERS "tracing is off, or it or "
			    "'unprivileged' asks for CAP_PERFMON, which root always needs");
	case ESRCH:
		return fail("there is no process %u that you may trace", request->pid);
	case EDQUOT:
		return fail("your traces use all that " MODULE_PARAMETERS "trace_mib allows; end one");
	case EUSERS:
		return fail("too many traces are attached to running programs; end one");
	case EOPNOTSUPP:
		return fail("cannot trace: the module has syscalls=0, or does not know this kernel's mounts");
	case ENOTTY:
		return fail("the module is too old to trace; update it");
	default:
		return fail("cannot start a trace: %m");
	}
}

uint32_t tracer_share(uint32_t nr_traces)
{
	uint64_t most = nr_traces > 1 ? (module_parameter("trace_mib", UINT32_MAX) << 20) / 2 / nr_traces :
					UINT64_MAX;
	uint32_t bytes = USUAL_BUFFER;

	while (bytes > most && bytes > IXSTAT_TRACE_MIN_BUFFER)
		bytes /= 2;
	return bytes;
}

/* A smaller buffer is better than no trace, and so is one without stacks, as an older module has. */
static bool ask_for_less(struct ixstat_trace_request *request)
{
	bool lacks_room = errno == EDQUOT || errno == ENOMEM;

	if (lacks_room && request->buffer_bytes > IXSTAT_TRACE_MIN_BUFFER)
		request->buffer_bytes /= 2;
	else if ((lacks_room || errno == EINVAL) && (request->flags & IXSTAT_TRACE_STACKS))
		request->flags &= ~IXSTAT_TRACE_STACKS;
	else
		return false;
	return true;
}

bool tracer_open(struct tracer *tracer, const struct ixstat_trace_request *wanted)
{
	struct ixstat_trace_request request = *wanted;
	int device = open(DEVICE, O_RDONLY | O_CLOEXEC);

	if (device < 0 && errno == EPERM)
		return explain_refusal(wanted);
	if (device < 0)
		return access(MODULE_PARAMETERS, F_OK) ? module_fail_absent() : fail("cannot open " DEVICE ": %m");

	while ((tracer->fd = ioctl(device, IXSTAT_IOC_TRACE, &request)) < 0 && ask_for_less(&request))
		;
	if (tracer->fd < 0)
		explain_refusal(wanted);
	close(device);
	tracer->has_stacks = request.flags & IXSTAT_TRACE_STACKS;
	tracer->capacity = request.buffer_bytes;
	tracer->records = tracer->fd < 0 ? NULL : must(malloc(tracer->capacity));
	return tracer->fd >= 0;
}

int tracer_join(const struct tracer *tracer)
{
	return ioctl(tracer->fd, IXSTAT_IOC_JOIN) ? errno : 0;
}

bool tracer_read(struct tracer *tracer, size_t *size)
{
	ssize_t got = read(tracer->fd, tracer->records, tracer->capacity);

	*size = got < 0 ? 0 : got;
	if (got < 0 && errno != EPERM)
		return fail("cannot read the trace: %m");
	if (got < 0)
		warnx("tracing is no longer permitted, so the trace ends here");
	return true;
}

size_t tracer_read_stacks(const struct tracer *tracer, uint8_t *bytes, size_t size)
{
	int got = ioctl(tracer->fd, IXSTAT_IOC_STACKS, &(struct ixstat_stacks_request){ (uintptr_t)bytes, size });

	return got < 0 ? 0 : got;
}

bool tracer_mute(const struct tracer *tracer, uint32_t tid, uint32_t lead)
{
	return !ioctl(tracer->fd, IXSTAT_IOC_MUTE, &(struct ixstat_mute_request){ tid, lead });
}

bool tracer_stop(const struct tracer *tracer)
{
	return !ioctl(tracer->fd, IXSTAT_IOC_STOP) || fail("cannot stop the trace: %m");
}

void tracer_close(struct tracer *tracer)
{
	close(tracer->fd);
	free(tracer->records);
}
