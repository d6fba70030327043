// SPDX-License-Identifier: GPL-2.0-only
#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zstd.h>

#include "lib/clock.h"
#include "lib/text.h"
#include "lib/util.h"
#include "record/writer.h"

#define COMPRESSION_LEVEL	1
/* Under a second, so that samples a second apart are all synced. */
#define SYNC_EVERY_NS		(NS_PER_SECOND / 2)

bool is_being_written(int fd)
{
	struct flock lock = { .l_type = F_RDLCK };

	return !fcntl(fd, F_OFD_GETLK, &lock) && lock.l_type != F_UNLCK;
}

bool check_not_being_written(const char *path)
{
	int fd = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
	bool busy = fd >= 0 && is_being_written(fd);

	if (fd >= 0)
		close(fd);
	return !busy || fail("another ixstat is recording to %s", quoted_path(path));
}

bool fail_exists(const char *path)
{
	return fail("%s exists; choose another name, or replace it with --force", quoted_path(path));
}

static bool remove_old(const char *path)
{
	struct stat status;

	if (lstat(path, &status))
		return true;
	if (!S_ISREG(status.st_mode) && !S_ISLNK(status.st_mode))
		return fail("will not replace %s: it is not a file", quoted_path(path));
	return check_not_being_written(path) &&
	       (!unlink(path) || fail("cannot replace %s: %m", quoted_path(path)));
}

/* A directory that we may not read cannot be synced, which does not harm the file. */
static void sync_directory_of(const char *path)
{
	int fd = open(dirname(strdupa(path)), O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	if (fd >= 0) {
		fsync(fd);
		close(fd);
	}
}

/*
 * Returns an errno. Passing the limit would raise SIGXFSZ, which we cannot ignore
 * because a traced command would inherit that.
 */
static int append(struct writer *writer, const void *data, size_t size)
{
	if (writer->size + size > writer->size_limit)
		return EFBIG;
	for (size_t done = 0; done < size;) {
		ssize_t written = write(writer->fd, (const char *)data + done, size - done);

		if (written < 0 && errno != EINTR)
			return errno;
		done += written < 0 ? 0 : written;
	}
	writer->size += size;
	return 0;
}

static void note_failure(struct writer *writer, int error)
{
	fail("cannot write %s: %s; the recording ends here", quoted_path(writer->path), strerror(error));
	writer->failed = true;
}

void writer_begin(struct writer *writer, int fd, const char *path, enum recording_kind kind,
		  unsigned int flags)
{
	struct file_header header = {
		.magic = RECORDING_MAGIC,
		.version = htole32(RECORDING_VERSION),
		.kind = htole32(kind),
	};
	struct rlimit limit;
	int error;

	*writer = (struct writer){ .path = path, .fd = fd, .flags = flags };
	writer->zstd = must(ZSTD_createCCtx());
	writer->size_limit = getrlimit(RLIMIT_FSIZE, &limit) ? UINT64_MAX : limit.rlim_cur;
	fcntl(fd, F_OFD_SETLK, &(struct flock){ .l_type = F_WRLCK });

	/* Early in a boot there may be no random numbers yet. */
	if (getrandom(&writer->marker, sizeof(writer->marker), GRND_NONBLOCK) < 0)
		writer->marker = monotonic_ns();
	writer->marker |= 1;	/* a hole in the file is all zeros */
	header.marker = htole32(writer->marker);
	header.header_crc = htole32(header_crc(&header, sizeof(header)));
	error = append(writer, &header, sizeof(header));
	if (error)
		note_failure(writer, error);
}

int create_private(const char *path, bool replace)
{
	int fd;

	if (replace && !remove_old(path))
		return -1;
	fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	if (fd < 0 && errno == EEXIST)
		fail_exists(path);
	else if (fd < 0)
		fail("cannot create %s: %m", quoted_path(path));
	return fd;
}

bool writer_create(struct writer *writer, const char *path, enum recording_kind kind,
		   unsigned int flags)
{
	int fd = create_private(path, flags & WRITER_REPLACE);

	if (fd < 0)
		return false;
	writer_begin(writer, fd, path, kind, flags);
	if (writer->failed) {
		unlink(path);
		return writer_close(writer);
	}
	if (flags & WRITER_DURABLE)
		sync_directory_of(path);
	return true;
}

static int sync_if_due(struct writer *writer, enum frame_type type)
{
	uint64_t now = monotonic_ns();

	if (!(writer->flags & WRITER_DURABLE) ||
	    (type != FRAME_END && now - writer->synced_ns < SYNC_EVERY_NS))
		return 0;
	writer->synced_ns = now;
	return fdatasync(writer->fd) && errno != EINVAL ? errno : 0;
}

static int append_frame(struct writer *writer, enum frame_type type, const void *data, size_t size)
{
	size_t room = ZSTD_compressBound(size), least = size / MAX_FRAME_RATIO + 1, packed;
	struct frame_header *header = must(malloc(sizeof(*header) + room));
	uint8_t *payload = (uint8_t *)(header + 1);
	int error;

	packed = ZSTD_compressCCtx(writer->zstd, payload, room, data, size, COMPRESSION_LEVEL);
	if (ZSTD_isError(packed))
		must(NULL);
	if (packed < least) {
		memset(payload + packed, 0, least - packed);
		packed = least;
	}
	*header = (struct frame_header){
		.marker = htole32(writer->marker),
		.type = htole32(type),
		.time_ns = htole64(writer->time_ns),
		.size = htole32(packed),
		.crc = htole32(crc32(0, payload, packed)),
		.adler = htole32(adler32(1, payload, packed)),
	};
	header->header_crc = htole32(header_crc(header, sizeof(*header)));
	error = append(writer, header, sizeof(*header) + packed);
	free(header);
	return error ?: sync_if_due(writer, type);
}

bool writer_add(struct writer *writer, enum frame_type type, uint64_t time_ns, const void *data,
		size_t size)
{
	int error;

	if (writer->failed)
		return false;
	writer->time_ns = max_u64(writer->time_ns, time_ns);
	error = size > MAX_FRAME_SIZE ? EMSGSIZE : append_frame(writer, type, data, size);
	if (!error)
		return true;
	note_failure(writer, error);
	if (ftruncate(writer->fd, writer->size))
		fail("%s, in an incomplete frame", error_message());
	return false;
}

bool writer_close(struct writer *writer)
{
	writer_add(writer, FRAME_END, 0, "", 0);
	/* NFS may report a full disk only now. */
	if (close(writer->fd) && !writer->failed)
		note_failure(writer, errno);
	ZSTD_freeCCtx(writer->zstd);
	return !writer->failed;
}
