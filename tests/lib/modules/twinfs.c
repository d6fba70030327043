// SPDX-License-Identifier: GPL-2.0-only
/*
 * Like Lustre, this gives each mount a superblock of its own, and all of them one device
 * number and one UUID. Files keep nothing. It counts the calls that would reach a server.
 */
#include <linux/fs.h>
#include <linux/fs_context.h>
#include <linux/module.h>
#include <linux/uio.h>

#define SHARED_DEVICE	MKDEV(1803, 286414)
#define MAGIC		0x7477696e

static unsigned int touches;
module_param(touches, uint, 0644);

static int twin_permission(struct mnt_idmap *idmap, struct inode *inode, int mask)
{
	touches++;
	return 0;
}

static int twin_getattr(struct mnt_idmap *idmap, const struct path *path, struct kstat *stat,
			u32 mask, unsigned int flags)
{
	touches++;
	return simple_getattr(idmap, path, stat, mask, flags);
}

static int twin_statfs(struct dentry *dentry, struct kstatfs *stats)
{
	touches++;
	return simple_statfs(dentry, stats);
}

static int twin_revalidate(struct dentry *dentry, unsigned int flags)
{
	touches++;
	return 1;
}

static ssize_t twin_write(struct kiocb *request, struct iov_iter *from)
{
	return iov_iter_count(from);
}

static const struct file_operations file_ops = { .write_iter = twin_write };
static const struct address_space_operations data_ops;
static const struct inode_operations directory_ops;

static struct inode *twin_new_inode(struct super_block *sb, umode_t mode)
{
	struct inode *inode = new_inode(sb);

	if (!inode)
		return NULL;
	inode->i_ino = get_next_ino();
	inode->i_mode = mode;
	if (S_ISDIR(mode)) {
		inode->i_op = &directory_ops;
		inode->i_fop = &simple_dir_operations;
	} else {
		inode->i_fop = &file_ops;
		inode->i_mapping->a_ops = &data_ops;
	}
	return inode;
}

static int twin_create(struct mnt_idmap *idmap, struct inode *parent, struct dentry *dentry,
		       umode_t mode, bool exclusive)
{
	struct inode *inode = twin_new_inode(parent->i_sb, mode);

	if (!inode)
		return -ENOMEM;
	d_instantiate(dget(dentry), inode);
	return 0;
}

static int twin_mkdir(struct mnt_idmap *idmap, struct inode *parent, struct dentry *dentry,
		      umode_t mode)
{
	return twin_create(idmap, parent, dentry, mode | S_IFDIR, true);
}

static const struct inode_operations directory_ops = {
	.lookup = simple_lookup,
	.create = twin_create,
	.mkdir = twin_mkdir,
	.unlink = simple_unlink,
	.permission = twin_permission,
	.getattr = twin_getattr,
};

static const struct super_operations super_ops = {
	.statfs = twin_statfs,
	.drop_inode = generic_delete_inode,
};

static const struct dentry_operations dentry_ops = {
	.d_weak_revalidate = twin_revalidate,
	.d_delete = always_delete_dentry,
};

static int twin_fill(struct super_block *sb, struct fs_context *context)
{
	sb->s_fs_info = (void *)(unsigned long)sb->s_dev;
	sb->s_dev = SHARED_DEVICE;
	sb->s_uuid.b[0] = 1;
	sb->s_magic = MAGIC;
	sb->s_op = &super_ops;
	sb->s_d_op = &dentry_ops;
	sb->s_root = d_make_root(twin_new_inode(sb, S_IFDIR | 0777));
	return sb->s_root ? 0 : -ENOMEM;
}

static int twin_get_tree(struct fs_context *context)
{
	return get_tree_nodev(context, twin_fill);
}

static int twin_init_context(struct fs_context *context)
{
	static const struct fs_context_operations ops = { .get_tree = twin_get_tree };

	context->ops = &ops;
	return 0;
}

static void twin_kill(struct super_block *sb)
{
	sb->s_dev = (unsigned long)sb->s_fs_info;
	kill_litter_super(sb);
}

static struct file_system_type twin_type = {
	.owner = THIS_MODULE,
	.name = "twinfs",
	.init_fs_context = twin_init_context,
	.kill_sb = twin_kill,
};

static int __init twin_init(void)
{
	return register_filesystem(&twin_type);
}

static void __exit twin_exit(void)
{
	unregister_filesystem(&twin_type);
}

module_init(twin_init);
module_exit(twin_exit);

MODULE_DESCRIPTION("A test's file system, whose superblocks share a device number");
MODULE_LICENSE("GPL");
