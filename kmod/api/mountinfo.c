// SPDX-License-Identifier: GPL-2.0-only
#include <linux/ctype.h>
#include <linux/file.h>
#include <linux/magic.h>
#include <linux/mount.h>
#include <linux/seq_file.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "api/mountinfo.h"
#include "count/filesystem.h"
#include "trace/path.h"

/*
 * Only /proc/PID/mountinfo will do, since a user can give that name to other files in /proc,
 * such as that of a network device. Nothing in /proc is ever renamed.
 */
static bool is_mountinfo(struct file *file)
{
	struct dentry *dentry = file->f_path.dentry, *parent = dentry->d_parent;

	return dentry->d_sb->s_magic == PROC_SUPER_MAGIC && file->f_op->llseek == seq_lseek &&
	       !strcmp(dentry->d_name.name, "mountinfo") && isdigit(*parent->d_name.name) &&
	       parent->d_parent == dentry->d_sb->s_root;
}

/*
 * A mount's id is private, so this has the kernel print the line. The layout of @mount is
 * private too, so the line's device number checks the superblock that we find in it.
 */
static int list_one(struct seq_file *line, void *mount, ixs_mount_sink *sink, void *context)
{
	unsigned int id, parent, major, minor;
	struct super_block *sb;
	dev_t dev;

	line->count = 0;
	if (line->op->show(line, mount))
		return 0;	/* it is outside the process's root */
	if (sscanf(line->buf, "%u %u %u:%u", &id, &parent, &major, &minor) != 4 ||
	    get_kernel_nofault(sb, &ixs_vfsmount_of(mount)->mnt_sb) ||
	    get_kernel_nofault(dev, &sb->s_dev) || dev != MKDEV(major, minor))
		return -EOPNOTSUPP;
	return !sink(context, id, ixs_filesystem_serial(sb));
}

/* This takes the same lock as a read of the file, and like that touches no file system. */
static int list(struct seq_file *open, loff_t *position, ixs_mount_sink *sink, void *context)
{
	struct seq_file line = {
		.buf = kzalloc(PATH_MAX, GFP_KERNEL_ACCOUNT),
		.size = PATH_MAX - 1,
		.op = open->op,
		.file = open->file,
		.private = open->private,
	};
	int result = 0;
	void *mount;

	if (!line.buf)
		return -ENOMEM;
	for (mount = line.op->start(&line, position); !IS_ERR_OR_NULL(mount);
	     mount = line.op->next(&line, mount, position)) {
		result = list_one(&line, mount, sink, context);
		if (result)
			break;
	}
	line.op->stop(&line, mount);
	kfree(line.buf);
	return result;
}

/* Serials would show which of another user's private mounts have been used, and in what order. */
static bool may_list(const struct ixs_reader *reader, struct file *file)
{
	kuid_t owner = file_inode(file)->i_uid;

	return reader->privileged || uid_eq(owner, reader->cred->euid) || uid_eq(owner, GLOBAL_ROOT_UID);
}

int ixs_mountinfo_list(const struct ixs_reader *reader, int fd, loff_t *position,
		       ixs_mount_sink *sink, void *context)
{
	struct file *file = fget(fd);
	struct seq_file *open;
	int result = -EINVAL;

	if (!file)
		return -EBADF;
	if (!may_list(reader, file)) {
		result = -EACCES;
	} else if (is_mountinfo(file)) {
		open = file->private_data;
		/* A read of it can hold this for ever, and we would wait with generic netlink locked. */
		result = -EBUSY;
		if (mutex_trylock(&open->lock)) {
			result = list(open, position, sink, context);
			mutex_unlock(&open->lock);
		}
	}
	fput(file);
	return result;
}
