// SPDX-License-Identifier: GPL-2.0-only
#include <linux/blkdev.h>
#include <linux/hashtable.h>
#include <linux/nfs_fs.h>
#include <linux/siphash.h>

#include "filesystem.h"
#include "reserve.h"

#define MAX_SUPERBLOCKS	65536

/* Protects changes to the two below. */
static DEFINE_RAW_SPINLOCK(filesystem_lock);
static DEFINE_HASHTABLE(filesystems, 8);
static u64 last_serial;

static struct ixs_filesystem *find(struct super_block *sb)
{
	struct ixs_filesystem *filesystem;

	hash_for_each_possible_rcu(filesystems, filesystem, hash, (unsigned long)sb, !preemptible())
		if (READ_ONCE(filesystem->sb) == sb && refcount_inc_not_zero(&filesystem->users))
			return filesystem;
	return NULL;
}

/*
 * Whether @candidate may be dereferenced in this RCU section. Its list's lock is
 * not ours to take, but superblocks are freed after RCU, and one that leaves the
 * list points at itself, which ends the search.
 */
static bool is_superblock(struct super_block *candidate)
{
	struct list_head *start = &blockdev_superblock->s_list, *at = start;
	unsigned int steps;

	for (steps = 0; steps < MAX_SUPERBLOCKS && at != &candidate->s_list; steps++) {
		struct list_head *next = READ_ONCE(at->next);

		if (!next || next == at || next == start)
			return false;
		at = next;
	}
	return at == &candidate->s_list;
}

/* A migration may be replacing the client, so only peek at it. */
static bool read_nfs_origin(struct nfs_server *server, struct nfs_fsid *fsid, void *address,
			    size_t size)
{
	*fsid = server->fsid;
	return !copy_from_kernel_nofault(address, &READ_ONCE(server->nfs_client)->cl_addr, size);
}

/* Lets a reader see that a file system has been mounted again. */
static u64 fsid_of(struct super_block *sb)
{
	static const siphash_key_t no_secret;
	struct {
		uuid_t uuid;
		struct nfs_fsid fsid;
		u8 server[sizeof(struct sockaddr_in6) + 4];
	} __aligned(SIPHASH_ALIGNMENT) origin = { .uuid = sb->s_uuid };

	if (!strcmp(sb->s_type->name, "nfs") || !strcmp(sb->s_type->name, "nfs4")) {
		if (!read_nfs_origin(NFS_SB(sb), &origin.fsid, origin.server, sizeof(origin.server)))
			return 0;
	} else if (uuid_is_null(&origin.uuid)) {
		return 0;
	}
	return siphash(&origin, sizeof(origin), &no_secret) >> 16;	/* awk keeps 53 bits */
}

static struct ixs_filesystem *add(struct super_block *sb, unsigned int account)
{
	struct ixs_filesystem *filesystem;

	/* It is inactive before ixs_filesystem_gone() takes the lock, so none is added after. */
	lockdep_assert_held(&filesystem_lock);
	if (!atomic_read(&sb->s_active) || !(sb->s_flags & SB_BORN))
		return NULL;
	filesystem = ixs_reserve_take(IXS_FLOOR_PROCESS, account);
	if (!filesystem)
		return NULL;
	filesystem->sb = sb;
	filesystem->serial = ++last_serial;
	filesystem->fsid = fsid_of(sb);
	filesystem->dev = sb->s_dev;
	strscpy(filesystem->type, sb->s_type->name, sizeof(filesystem->type));
	refcount_set(&filesystem->users, 2);
	hash_add_rcu(filesystems, &filesystem->hash, (unsigned long)sb);
	return filesystem;
}

struct ixs_filesystem *ixs_filesystem_get(struct super_block *sb, unsigned int account)
{
	struct ixs_filesystem *filesystem = sb ? find(sb) : NULL;
	unsigned long flags;

	if (filesystem || !sb || !ixs_reserve_above(IXS_FLOOR_PROCESS, account) || !is_superblock(sb))
		return filesystem;
	raw_spin_lock_irqsave(&filesystem_lock, flags);
	filesystem = find(sb) ?: add(sb, account);
	raw_spin_unlock_irqrestore(&filesystem_lock, flags);
	return filesystem;
}

/* The superblock's address and its device number are about to be used again. */
void ixs_filesystem_gone(struct super_block *sb)
{
	struct ixs_filesystem *filesystem;
	unsigned long flags;

	raw_spin_lock_irqsave(&filesystem_lock, flags);
	filesystem = find(sb);
	if (filesystem)
		WRITE_ONCE(filesystem->sb, NULL);
	ixs_filesystem_put(filesystem);
	raw_spin_unlock_irqrestore(&filesystem_lock, flags);
}

static struct ixs_filesystem *take_unused(struct hlist_head *bucket)
{
	struct ixs_filesystem *filesystem;

	raw_spin_lock_irq(&filesystem_lock);
	hlist_for_each_entry(filesystem, bucket, hash)
		if (refcount_dec_if_one(&filesystem->users)) {
			hash_del_rcu(&filesystem->hash);
			break;
		}
	raw_spin_unlock_irq(&filesystem_lock);
	return filesystem;
}

void ixs_filesystems_sweep(void)
{
	struct ixs_filesystem *filesystem;
	unsigned int i;

	for (i = 0; i < HASH_SIZE(filesystems); i++)
		while (!hlist_empty(&filesystems[i]) && (filesystem = take_unused(&filesystems[i])))
			ixs_reserve_return(&filesystem->rcu);
}
