// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "lib/parse.h"
#include "source/module.h"
#include "source/tracer.h"

#define DEVICE		"/dev/" IXSTAT_DEVICE_NAME
#define PARAMETERS	"/sys/module/" IXSTAT_FAMILY_NAME "/parameters/"
#define USUAL_BUFFER	(8 << 20)

static _Noreturn void explain_refusal(int error, const struct ixstat_trace_request *request)
{
	switch (error) {
	case EPERM:
		errx(EXIT_FAILURE, "not permitted to trace: " PARAMETERS "tracing is off, or it or "
		     "'unprivileged' asks for CAP_PERFMON, which root always needs");
	case ESRCH:
		errx(EXIT_FAILURE, "there is no process %u that you may trace", request->pid);
	case EDQUOT:
		errx(EXIT_FAILURE, "your traces use all that " PARAMETERS "trace_mib allows; end one");
	case EUSERS:
		errx(EXIT_FAILURE, "too many traces are attached to running programs; end one");
	case EOPNOTSUPP:
		errx(EXIT_FAILURE, "cannot trace: the module has syscalls=0, or does not know this "
		     "kernel's mounts");
	case ENOTTY:
		errx(EXIT_FAILURE, "the module is too old to trace; update it");
	default:
		errno = error;
		err(EXIT_FAILURE, "cannot start a trace");
	}
}

static uint64_t quota_bytes(void)
{
	FILE *file = fopen(PARAMETERS "trace_mib", "re");
	char line[16] = "";
	const char *text = file ? fgets(line, sizeof(line), file) : NULL;
	uint64_t mib;

	if (file)
		fclose(file);
	return text && take_number(&text, UINT32_MAX, &mib) ? mib << 20 : UINT64_MAX;
}

uint32_t tracer_share(uint32_t nr_traces)
{
	uint64_t most = nr_traces > 1 ? quota_bytes() / 2 / nr_traces : UINT64_MAX;
	uint32_t bytes = USUAL_BUFFER;

	while (bytes > most && bytes > IXSTAT_TRACE_MIN_BUFFER)
		bytes /= 2;
	return bytes;
}

void tracer_open(struct tracer *tracer, const struct ixstat_trace_request *wanted)
{
	struct ixstat_trace_request request = *wanted;
	int device = open(DEVICE, O_RDONLY | O_CLOEXEC);

	if (device < 0 && errno == EPERM)
		explain_refusal(errno, wanted);
	if (device < 0 && access(PARAMETERS, F_OK))
		module_explain_absence();
	if (device < 0)
		err(EXIT_FAILURE, "cannot open " DEVICE);

	/* A smaller buffer is better than no trace. */
	while ((tracer->fd = ioctl(device, IXSTAT_IOC_TRACE, &request)) < 0) {
		if ((errno != EDQUOT && errno != ENOMEM) || request.buffer_bytes <= IXSTAT_TRACE_MIN_BUFFER)
			explain_refusal(errno, wanted);
		request.buffer_bytes /= 2;
	}
	close(device);
	tracer->capacity = request.buffer_bytes;
	tracer->records = must(malloc(tracer->capacity));
}

int tracer_join(const struct tracer *tracer)
{
	return ioctl(tracer->fd, IXSTAT_IOC_JOIN) ? errno : 0;
}

size_t tracer_read(struct tracer *tracer)
{
	ssize_t size = read(tracer->fd, tracer->records, tracer->capacity);

	if (size < 0 && errno != EPERM)
		err(EXIT_FAILURE, "cannot read the trace");
	if (size < 0)
		warnx("tracing is no longer permitted, so the trace ends here");
	return size < 0 ? 0 : size;
}

bool tracer_mute(const struct tracer *tracer, uint32_t tid, uint32_t lead)
{
	return !ioctl(tracer->fd, IXSTAT_IOC_MUTE, &(struct ixstat_mute_request){ tid, lead });
}

void tracer_stop(const struct tracer *tracer)
{
	if (ioctl(tracer->fd, IXSTAT_IOC_STOP))
		err(EXIT_FAILURE, "cannot stop the trace");
}

void tracer_close(struct tracer *tracer)
{
	close(tracer->fd);
	free(tracer->records);
}
