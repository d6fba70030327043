// SPDX-License-Identifier: GPL-2.0-only
/*
 * /dev/iostat: a snapshot as text, a window at a time.
 *
 * Not a seq_file, which answers a seek by generating the text again. A shell's
 * "read" seeks back after every line, and would get a new snapshot for each.
 */
#include <linux/cdev.h>
#include <linux/device.h>
#include <linux/module.h>
#include <linux/sizes.h>
#include <linux/slab.h>
#include <linux/uio.h>

#include "api/device.h"
#include "api/snapshot.h"
#include "api/trace.h"

#define WINDOW_SIZE	SZ_32K
#define MAX_DIGITS	20
#define MAX_ESCAPED	4

struct word {
	char text[23];
	u8 length;
};

#define WORD(text)		{ text, sizeof(text) - 1 }
#define KIND_WORD(id, name)	[IXSTAT_KIND_##id] = WORD(#name),
#define KEY_WORD(id, key, ...)	[IXSTAT_A_##id] = WORD(" " #key "="),

static const struct word kinds[] = { IXSTAT_KINDS(KIND_WORD) };
static const struct word keys[] = { IXSTAT_FIELDS(KEY_WORD) IXSTAT_COUNTERS(KEY_WORD) };

/* The longest line fits an empty window, so every fill makes progress. */
static_assert(MAX_ESCAPED * PATH_MAX + IXSTAT_NR_ATTRS * (sizeof(struct word) + MAX_DIGITS) +
	      2 * IXSTAT_SIZE_BINS * 2 * (MAX_DIGITS + 1) < WINDOW_SIZE);

struct open_device {
	struct mutex lock;	/* protects the rest */
	struct ixs_snapshot snapshot;
	struct ixs_sink sink;
	char *window;
	loff_t start;		/* the window's offset in the snapshot */
	size_t length;		/* of its whole lines */
	char *end;		/* of the line being written, or NULL if it does not fit */
};

static struct open_device *device_of(struct ixs_sink *sink)
{
	return container_of(sink, struct open_device, sink);
}

/* Returns where to write that many bytes and words, or NULL if they do not fit. */
static __always_inline char *room_for(struct open_device *device, size_t bytes, size_t words)
{
	char *at = device->end;

	if (at && at + bytes + words * sizeof(struct word) > device->window + WINDOW_SIZE)
		device->end = NULL;
	return device->end;
}

/* Copying the whole struct is quicker, and its slack is room for the newline. */
static __always_inline char *copy_word(char *at, const struct word *word)
{
	*(struct word *)at = *word;
	return at + word->length;
}

/* Returns where to write up to @room bytes after the word, or NULL. */
static __always_inline char *put_word(struct open_device *device, const struct word *word,
				      size_t room)
{
	char *at = room_for(device, room, 1);

	return at ? copy_word(at, word) : NULL;
}

/* With sprintf(), a snapshot costs several times as much. */
static __always_inline char *put_decimal(char *at, u64 value)
{
	char *digit, *end = at + 1;
	u64 rest;

	for (rest = value; rest >= 10; rest /= 10)
		end++;
	for (digit = end - 1; value >= 10; value /= 10)
		*digit-- = '0' + value % 10;
	*digit = '0' + value;
	return end;
}

static void begin_line(struct ixs_sink *sink, enum ixstat_kind kind)
{
	struct open_device *device = device_of(sink);

	device->end = device->window + device->length;
	device->end = put_word(device, &kinds[kind], 0);
}

static void put_number(struct ixs_sink *sink, enum ixstat_attr attr, u64 value)
{
	struct open_device *device = device_of(sink);
	char *at = put_word(device, &keys[attr], MAX_DIGITS);

	if (at)
		device->end = put_decimal(at, value);
}

static void put_counters(struct ixs_sink *sink, const u8 *attrs, const u64 *values, unsigned int n)
{
	struct open_device *device = device_of(sink);
	char *at = room_for(device, n * MAX_DIGITS, n);
	unsigned int i;

	if (!at)
		return;
	for (i = 0; i < n; i++)
		at = put_decimal(copy_word(at, &keys[attrs[i]]), values[i]);
	device->end = at;
}

static void put_text(struct ixs_sink *sink, enum ixstat_attr attr, const char *text)
{
	struct open_device *device = device_of(sink);
	char *at = put_word(device, &keys[attr], MAX_ESCAPED * strlen(text));

	if (!at)
		return;
	for (; *text; text++) {
		u8 byte = *text;

		if (byte >= '!' && byte <= '~' && byte != '\\' && byte != '=') {
			*at++ = byte;
		} else {
			*at++ = '\\';
			*at++ = 'x';
			at = hex_byte_pack(at, byte);
		}
	}
	device->end = at;
}

static void put_sizes(struct ixs_sink *sink, enum ixstat_attr attr, const u64 *bins,
		      unsigned int nr_bins)
{
	struct open_device *device = device_of(sink);
	char *at = put_word(device, &keys[attr], nr_bins * 2 * (MAX_DIGITS + 1));
	unsigned int bin;

	if (!at)
		return;
	for (bin = 0; bin < nr_bins; bin++) {
		if (!bins[bin])
			continue;
		at = put_decimal(at, BIT_ULL(bin) >> 1);
		*at++ = ':';
		at = put_decimal(at, bins[bin]);
		if (bin < nr_bins - 1)
			*at++ = ',';
	}
	device->end = at;
}

static bool end_line(struct ixs_sink *sink)
{
	struct open_device *device = device_of(sink);

	if (!device->end)
		return false;
	*device->end++ = '\n';
	device->length = device->end - device->window;
	return true;
}

static const struct ixs_sink text_sink = {
	.begin = begin_line,
	.number = put_number,
	.counters = put_counters,
	.text = put_text,
	.sizes = put_sizes,
	.end = end_line,
};

/* Moves the window on until it holds @offset, or the snapshot ends. */
static int slide_to(struct open_device *device, loff_t offset)
{
	int err = 0;

	if (!device->window)
		device->window = kvmalloc(WINDOW_SIZE, GFP_KERNEL_ACCOUNT);
	if (!device->window)
		return -ENOMEM;
	if (!offset) {
		ixs_snapshot_rewind(&device->snapshot);
		device->start = 0;
		device->length = 0;
	}
	if (offset < device->start)
		return -ESPIPE;
	while (!err && offset >= device->start + device->length &&
	       !ixs_snapshot_done(&device->snapshot)) {
		device->start += device->length;
		device->length = 0;
		err = ixs_snapshot_stream(&device->snapshot, &device->sink);
		cond_resched();
	}
	return err;
}

/* Stops at the window's end, so that all of the last read can be read again. */
static ssize_t device_read(struct kiocb *request, struct iov_iter *to)
{
	struct open_device *device = request->ki_filp->private_data;
	ssize_t result;

	if (!iov_iter_count(to))
		return 0;
	if (mutex_lock_killable(&device->lock))
		return -EINTR;
	result = slide_to(device, request->ki_pos);
	if (!result && request->ki_pos < device->start + device->length) {
		size_t skip = request->ki_pos - device->start;
		size_t copied = copy_to_iter(device->window + skip, device->length - skip, to);

		request->ki_pos += copied;
		result = copied ?: -EFAULT;
	}
	mutex_unlock(&device->lock);
	return result;
}

static long device_ioctl(struct file *file, unsigned int command, unsigned long argument)
{
	struct open_device *device = file->private_data;

	if (command != IXSTAT_IOC_TRACE)
		return -ENOTTY;
	return ixs_trace_start(&device->snapshot.reader, &file->f_path, (void __user *)argument);
}

static int device_open(struct inode *inode, struct file *file)
{
	struct open_device *device;

	if (file->f_mode & FMODE_WRITE)
		return -EACCES;
	device = kzalloc(sizeof(*device), GFP_KERNEL_ACCOUNT);
	if (!device)
		return -ENOMEM;
	ixs_reader_get(&device->snapshot.reader, file);
	if (!ixs_reader_admitted(&device->snapshot.reader)) {
		ixs_reader_put(&device->snapshot.reader);
		kfree(device);
		return -EPERM;
	}
	mutex_init(&device->lock);
	device->sink = text_sink;
	file->private_data = device;
	return 0;
}

static int device_release(struct inode *inode, struct file *file)
{
	struct open_device *device = file->private_data;

	ixs_snapshot_rewind(&device->snapshot);
	ixs_reader_put(&device->snapshot.reader);
	kvfree(device->window);
	kfree(device);
	return 0;
}

static const struct file_operations device_ops = {
	.owner = THIS_MODULE,
	.open = device_open,
	.release = device_release,
	.read_iter = device_read,
	.unlocked_ioctl = device_ioctl,
	.compat_ioctl = compat_ptr_ioctl,
	.llseek = no_seek_end_llseek,
};

static char *readable_by_all(IXS_DEVNODE_CONST struct device *device, umode_t *mode)
{
	if (mode)
		*mode = 0444;
	return NULL;
}

static struct class device_class = {
	.name = KBUILD_MODNAME,
	.devnode = readable_by_all,
};

static struct cdev cdev;
static dev_t number;

/*
 * Not a misc device: every open of those takes one mutex, and a task that gets no
 * CPU while it holds that keeps all other readers out.
 */
int ixs_device_register(void)
{
	int err = alloc_chrdev_region(&number, 0, 1, IXSTAT_DEVICE_NAME);

	if (err)
		return err;
	err = class_register(&device_class);
	if (err)
		goto unregister_number;
	err = PTR_ERR_OR_ZERO(device_create(&device_class, NULL, number, NULL, IXSTAT_DEVICE_NAME));
	if (err)
		goto unregister_class;
	cdev_init(&cdev, &device_ops);
	cdev.owner = THIS_MODULE;
	err = cdev_add(&cdev, number, 1);
	if (!err)
		return 0;

	device_destroy(&device_class, number);
unregister_class:
	class_unregister(&device_class);
unregister_number:
	unregister_chrdev_region(number, 1);
	return err;
}

void ixs_device_unregister(void)
{
	cdev_del(&cdev);
	device_destroy(&device_class, number);
	class_unregister(&device_class);
	unregister_chrdev_region(number, 1);
}
