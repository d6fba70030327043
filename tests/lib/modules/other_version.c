// SPDX-License-Identifier: GPL-2.0-only
/* Stands in for an older or a newer ixstat: the family's name, at any version. */
#include <linux/module.h>
#include <net/genetlink.h>

static struct genl_family family = {
	.name = "ixstat",
	.module = THIS_MODULE,
};
module_param_named(version, family.version, uint, 0);

static int __init other_version_init(void)
{
	return genl_register_family(&family);
}

static void __exit other_version_exit(void)
{
	genl_unregister_family(&family);
}

module_init(other_version_init);
module_exit(other_version_exit);

MODULE_DESCRIPTION("A test's stand-in for another version of ixstat");
MODULE_LICENSE("GPL");
