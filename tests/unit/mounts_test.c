// SPDX-License-Identifier: GPL-2.0-only
/* Mounts: their names, from a fake /proc, and the views that sum them. */
#include <ftw.h>
#include <sys/stat.h>

#include "cli/config.h"
#include "fake/snapshot.h"
#include "harness.h"
#include "lib/intern.h"
#include "source/module.h"

static const char own_mounts[] =
	"20 1 8:1 / / rw shared:1 - ext4 /dev/sda1 rw\n"
	"21 20 0:52 /alice /a rw - nfs4 server:/home/alice rw\n"
	"22 20 0:52 / /net/home rw - nfs4 server:/home rw\n"
	"23 20 0:52 / /home rw master:2 - nfs4 server:/home rw\n"
	"24 20 0:30 /@data/snap /s rw - btrfs /dev/sdb rw,subvol=/@data/snap\n"
	"25 20 0:30 /@data /data rw - btrfs /dev/sdb rw,subvol=/@data\n"
	"26 20 0:60 / /merged rw - overlay none rw,lowerdir=/l,upperdir=/u,workdir=/w\n"
	"27 20 0:61 / /my\\040disk\\012\033[2J rw - fuse.sshfs me@far: rw\n"
	"28 20 0:62 / /tmp rw - tmpfs none rw\n";

FIXTURE(mounts) {
	struct ledger ledger;
	char proc[32];
};

static void set_mounts(const char *proc, const char *pid, int mntns, const char *mountinfo)
{
	const char *path = intern_printf("%s/%s/mountinfo", proc, pid);

	mkdir(intern_printf("%s/%s", proc, pid), 0700);
	mkdir(intern_printf("%s/%s/ns", proc, pid), 0700);
	symlink(intern_printf("mnt:[%d]", mntns), intern_printf("%s/%s/ns/mnt", proc, pid));
	unlink(path);
	symlink(file_of(mountinfo), path);
}

FIXTURE_SETUP(mounts)
{
	ASSERT_NE(NULL, mkdtemp(strcpy(self->proc, "/tmp/ixstat-proc-XXXXXX")));
	set_mounts(self->proc, "self", 1, own_mounts);
	next_snapshot(&self->ledger);
	put_row(&self->ledger, cgroup_row(1, 0, "/slurm/uid_0/job_7/step_0", 0));
	put_row(&self->ledger, cgroup_row(2, 0, "/system.slice/backup.service", 0));
}

static int remove_entry(const char *path, const struct stat *status __attribute__((unused)),
			int type __attribute__((unused)), struct FTW *where __attribute__((unused)))
{
	return remove(path);
}

FIXTURE_TEARDOWN(mounts)
{
	ledger_free(&self->ledger);
	nftw(self->proc, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

/* As the source does after a snapshot. */
static void arrive(struct ledger *ledger, const char *proc, struct row row)
{
	put_row(ledger, row);
	mounts_find(&ledger->names, proc, NULL);
	names_confirm(&ledger->names);
}

static struct row ended(struct row row)
{
	row.label.exited = 1;
	return row;
}

static struct row unmounted(struct row row)
{
	row.label.mounted = 0;
	return ended(row);
}

TEST_F(mounts, one_that_was_still_being_mounted_elsewhere_is_named_later)
{
	arrive(&self->ledger, self->proc, mount_row(1, 1, "0:99", "nfs4", 1));
	EXPECT_ROWS("(unlisted 0:99)", "--by mount -o mount");
	set_mounts(self->proc, "7", 2, "90 1 0:99 / /data rw - nfs4 filer:/data rw\n");
	arrive(&self->ledger, self->proc, mount_row(1, 1, "0:99", "nfs4", 2));
	EXPECT_ROWS("/data,2", "--by mount -o mount,mntns");
}

TEST_F(mounts, each_file_system_has_one_name)
{
	arrive(&self->ledger, self->proc, mount_row(1, 1, "0:52", "nfs4", 9));
	arrive(&self->ledger, self->proc, mount_row(1, 2, "0:30", "btrfs", 8));
	arrive(&self->ledger, self->proc, mount_row(1, 3, "0:60", "overlay", 7));
	arrive(&self->ledger, self->proc, mount_row(1, 4, "0:61", "fuse", 6));
	arrive(&self->ledger, self->proc, mount_row(1, 5, "0:15", "pipefs", 5));
	arrive(&self->ledger, self->proc, mount_row(1, 6, "0:99", "tmpfs", 4));
	arrive(&self->ledger, self->proc, mount_row(1, 0, "0:0", "unknown", 3));
	arrive(&self->ledger, self->proc, mount_row(0, 0, "0:0", "unknown", 2));
	EXPECT_ROWS("/home,nfs4,1 /data,btrfs,0 /merged,overlay,0 "
		    "/my disk\\x0a\\x1b[2J,fuse.sshfs,1 (pipefs),pipefs,0 (unlisted 0:99),tmpfs,0 "
		    "(unknown),-,0 (other),-,0", "--by mount -o mount,fstype,shared");
}

TEST_F(mounts, which_job_on_which_mount)
{
	arrive(&self->ledger, self->proc, mount_row(1, 1, "0:52", "nfs4", 2000));
	arrive(&self->ledger, self->proc, mount_row(2, 1, "0:52", "nfs4", 20));
	arrive(&self->ledger, self->proc, mount_row(2, 2, "8:1", "ext4", 200));
	EXPECT_STREQ("01:02:03  per second\n"
		     "JOB              MOUNT      TYPE   SHR reads write opens stats  miss  chng  misc\n"
		     "slurm:7          /home      nfs4   yes     0     0  1000     0     0     0     0\n"
		     "backup.service   /          ext4    no     0     0   100     0     0     0     0\n"
		     "backup.service   /home      nfs4   yes     0     0    10     0     0     0     0\n",
		     printed(&self->ledger, PERIOD_INTERVAL, "--by job,mount"));
	EXPECT_ROWS("/home,2020 /,200", "--by mount -o mount,opens");
	EXPECT_ROWS("/,200 /home,20", "--by mount --job backup.service -o mount,opens");
	EXPECT_ROWS("slurm:7,2000 backup.service,20", "--by job --mount /home/ -o job,opens");
	EXPECT_ROWS("0,2020", "--by user --mount shared -o uid,opens");
	EXPECT_ROWS("0,2020", "--by user --mount Shared -o uid,opens");
	EXPECT_ROWS("backup.service,/", "--mount XFS,Ext4 -o job,mount");
	EXPECT_ROWS("backup.service,/", "--mount xfs,ext4 -o job,mount");
}

TEST_F(mounts, private_namespaces_are_kept_apart)
{
	set_mounts(self->proc, "300", 33, "9 1 0:70 / /tmp rw - tmpfs none rw\n");
	set_mounts(self->proc, "400", 44, "9 1 0:71 / /tmp rw - tmpfs none rw\n");
	arrive(&self->ledger, self->proc, mount_row(1, 1, "0:62", "tmpfs", 3));
	arrive(&self->ledger, self->proc, mount_row(1, 2, "0:70", "tmpfs", 2));
	arrive(&self->ledger, self->proc, mount_row(1, 3, "0:71", "tmpfs", 1));
	EXPECT_ROWS("/tmp,-,3 /tmp,33,2 /tmp,44,1", "--by mount -o mount,mntns,opens");
}

TEST_F(mounts, mounted_again_is_the_same_row)
{
	arrive(&self->ledger, self->proc, mount_row(1, 1, "0:52", "nfs4", 1));
	set_mounts(self->proc, "self", 1, "9 1 0:53 / /home rw - nfs4 server:/home rw\n"
		   "10 1 0:52 / /later rw - nfs4 other:/ rw\n");
	arrive(&self->ledger, self->proc, unmounted(mount_row(1, 1, "0:52", "nfs4", 2)));
	arrive(&self->ledger, self->proc, mount_row(1, 2, "0:53", "nfs4", 4));
	arrive(&self->ledger, self->proc, mount_row(1, 3, "0:52", "nfs4", 1));
	EXPECT_ROWS("/home,6 /later,1", "--by mount -o mount,opens");
}

TEST_F(mounts, never_named_after_a_later_user_of_the_device)
{
	put_row(&self->ledger, mount_row(9, 2, "0:52", "nfs4", 5));
	arrive(&self->ledger, self->proc, unmounted(mount_row(9, 1, "0:52", "nfs4", 4)));
	arrive(&self->ledger, self->proc, unmounted(mount_row(1, 3, "0:62", "tmpfs", 3)));
	arrive(&self->ledger, self->proc, ended(mount_row(9, 4, "0:60", "nfs4", 2)));

	put_row(&self->ledger, mount_row(1, 5, "8:1", "ext4", 1));
	mounts_find(&self->ledger.names, self->proc, NULL);
	put_row(&self->ledger, unmounted(mount_row(1, 5, "8:1", "ext4", 1)));
	names_confirm(&self->ledger.names);
	EXPECT_ROWS("/home (gone 0:52) (gone 0:62) (unlisted 0:60) (gone 8:1)", "--by mount -o mount");
}

TEST_F(mounts, a_job_that_has_ended_keeps_its_mount)
{
	put_row(&self->ledger, ended(cgroup_row(1, 0, "/slurm/uid_0/job_7/step_0", 0)));
	arrive(&self->ledger, self->proc, ended(mount_row(1, 1, "0:52", "nfs4", 1)));
	EXPECT_ROWS("slurm:7,/home", "--by job,mount -o job,mount");
}

TEST_F(mounts, a_job_and_its_mount_have_both_gone)
{
	put_row(&self->ledger, ended(cgroup_row(1, 0, "/slurm/uid_0/job_7/step_0", 0)));
	arrive(&self->ledger, self->proc, unmounted(mount_row(1, 1, "0:52", "nfs4", 1)));
	EXPECT_ROWS("(gone 0:52)", "--by mount -o mount");
}

TEST_F(mounts, an_earlier_mounting_shares_the_row_of_the_latest)
{
	struct row before = unmounted(mount_row(1, 1, "0:40", "nfs4", 20));
	struct row after = mount_row(1, 3, "0:52", "nfs4", 30);

	before.label.fsid = 77;
	after.label.fsid = 77;
	arrive(&self->ledger, self->proc, before);
	arrive(&self->ledger, self->proc, unmounted(mount_row(1, 2, "0:41", "nfs4", 1)));
	arrive(&self->ledger, self->proc, after);
	EXPECT_ROWS("/home,50 (gone 0:41),1", "--by mount -o mount,opens");
}

TEST_F(mounts, without_the_modules_help_one_device_number_is_not_guessed_at)
{
	set_mounts(self->proc, "self", 1, "43 36 1803:286414 / /home rw - lustre a@tcp:/lfs/home rw\n"
		   "44 36 1803:286414 / /scratch rw - lustre a@tcp:/lfs/scratch rw\n");
	arrive(&self->ledger, self->proc, mount_row(1, 1, "1803:286414", "lustre", 1));
	EXPECT_ROWS("(unlisted 1803:286414),1", "--by mount -o mount,shared");
}

TEST_F(mounts, shared_types_whether_or_not_they_are_still_mounted)
{
	static const char *const types[] = {
		"fuse.daos", "wekafs", "fuse.glusterfs", "fuse.sshfs", "fuse.juicefs", "panfs", "dvs",
		"pvfs2", "afs", "lustre", "fuse", "fuse.squashfuse", "xfs",
	};

	for (size_t i = 0; i < ARRAY_SIZE(types); i++)
		arrive(&self->ledger, self->proc,
		       unmounted(mount_row(1, 10 + i, intern_printf("0:%zu", 100 + i), types[i], 99 - i)));
	set_mounts(self->proc, "self", 1, "9 1 0:70 / /cvmfs/a ro - fuse cvmfs2 ro\n");
	arrive(&self->ledger, self->proc, mount_row(1, 1, "0:70", "fuse", 1));
	EXPECT_ROWS("fuse.daos wekafs fuse.glusterfs fuse.sshfs fuse.juicefs panfs dvs pvfs2 afs "
		    "lustre fuse", "--by mount --mount shared -o fstype");
	EXPECT_ROWS("/cvmfs/a,1", "--by mount --mount /cvmfs/a -o mount,shared");
}

static const char *shared_types(struct ledger *ledger, const char *settings)
{
	return rows_of(printed(ledger, PERIOD_INTERVAL,
			       intern_printf("--csv --by mount --mount shared -o fstype --config %s",
					     file_of(settings))));
}

TEST_F(mounts, a_site_adds_and_removes_types_and_mount_points)
{
	struct row overlay = mount_row(1, 3, "0:60", "overlay", 7);

	overlay.label.layers = intern("9:8:1:ext4,damaged,1:0:52:nfs4");
	arrive(&self->ledger, self->proc, overlay);
	arrive(&self->ledger, self->proc, mount_row(1, 1, "0:52", "nfs4", 9));
	arrive(&self->ledger, self->proc, mount_row(1, 2, "0:30", "btrfs", 8));
	arrive(&self->ledger, self->proc, mount_row(1, 4, "0:61", "fuse", 6));
	ledger_prune(&self->ledger);
	EXPECT_STREQ("nfs4 overlay fuse.sshfs", shared_types(&self->ledger, ""));
	EXPECT_STREQ("btrfs", shared_types(&self->ledger, "[Mounts]\r\nLocal = NFS*, sshfs\r\n"
					   "shared = /data/\r\nlocal = btrfs\r\n"));
	EXPECT_STREQ("btrfs", shared_types(&self->ledger, "[mounts]\nlocal = \"nfs*\", 'sshfs'\n"
					   "shared = gfs2;/data\n"));
	EXPECT_STREQ("overlay", shared_types(&self->ledger, "[mounts]\nlocal = /home fuse.*\nshared = /"));
	EXPECT_FALSE(config_load_limits(file_of("[mounts]\nshared = a/b\n"), NULL));
	EXPECT_NE(NULL, strstr(error_message(), "slash"));
	EXPECT_FALSE(config_load_limits(file_of("[mounts]\nremote = a\n"), NULL));
	EXPECT_NE(NULL, strstr(error_message(), "'local'"));
}
