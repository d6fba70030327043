// SPDX-License-Identifier: GPL-2.0-only
/* The path tree, against the plain texts of its paths. */
#include "harness.h"
#include "lib/path_tree.h"

#define NR_PATHS	2000

static struct path *add(struct path_tree *tree, struct path *parent, const char *name)
{
	return path_add(tree, parent, name, strlen(name), sizeof(struct path));
}

static bool reads_as(const struct path *path, const char *wanted)
{
	char *text = path_text(path);
	bool same = !strcmp(text, wanted);

	free(text);
	return same;
}

TEST(every_path_is_found_under_its_own_parent_as_the_table_grows)
{
	static char texts[NR_PATHS][256];
	struct path_tree tree = {};
	unsigned int seed = 1;
	struct path *path;
	size_t number = 0;

	EXPECT_EQ(NULL, path_find(&tree, NULL, "", 0));
	EXPECT_TRUE(reads_as(add(&tree, NULL, ""), "/"));
	for (size_t i = 1; i < NR_PATHS; i++) {
		size_t above = rand_r(&seed) % i;
		struct path *parent = tree.all.items[above];
		char name[16];

		sprintf(name, "%u", parent->nr_children);
		ASSERT_EQ(NULL, path_find(&tree, parent, name, strlen(name)));
		add(&tree, parent, name);
		stpcpy(stpcpy(stpcpy(texts[i], texts[above]), "/"), name);
	}
	list_for_each(path, &tree.all) {
		EXPECT_EQ(path, path_find(&tree, path->parent, path->name, path->length));
		EXPECT_TRUE(reads_as(path, number ? texts[number] : "/"));
		number++;
	}
	path_tree_free(&tree);
}

TEST(a_move_takes_the_children_along_and_hides_what_it_replaces)
{
	struct path_tree tree = {};
	struct path *root = add(&tree, NULL, ""), *a = add(&tree, root, "a"), *b = add(&tree, root, "b");
	struct path *in_a = add(&tree, a, "x"), *in_b = add(&tree, b, "y");

	path_exchange(&tree, a, b);
	EXPECT_TRUE(reads_as(in_a, "/b/x"));
	EXPECT_TRUE(reads_as(in_b, "/a/y"));
	EXPECT_EQ(2, root->nr_children);

	path_move(&tree, a, b);
	EXPECT_EQ(a, path_find(&tree, root, "a", 1));
	EXPECT_EQ(NULL, path_find(&tree, root, "b", 1));
	EXPECT_TRUE(reads_as(in_a, "/a/x"));
	EXPECT_TRUE(reads_as(in_b, "/a/y"));
	EXPECT_EQ(1, root->nr_children);
	path_tree_free(&tree);
}
