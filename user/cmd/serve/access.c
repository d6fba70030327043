// SPDX-License-Identifier: GPL-2.0-only
#include <arpa/inet.h>
#include <pwd.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cmd/serve/clients.h"
#include "lib/parse.h"
#include "lib/text.h"
#include "source/module.h"

#define USUAL_FIRST_USER	1000
#define MIN_TOKEN_BYTES		16
#define MAX_TOKEN_BYTES		1024
#define BLANKS			" \t\r\n"
#define SCHEME			"Bearer "

struct network {
	struct in6_addr address;
	unsigned int bits;
};

static bool parse_network(char *text, struct network *network)
{
	const char *address = strsep(&text, "/"), *rest = text;
	struct sockaddr_in ipv4 = { .sin_family = AF_INET };
	uint64_t most = 128, bits;

	if (!strcasecmp(address, "any") && !rest)
		return true;
	if (inet_pton(AF_INET, address, &ipv4.sin_addr) == 1) {
		network->address = address_of((struct sockaddr *)&ipv4);
		most = 32;
	} else if (inet_pton(AF_INET6, address, &network->address) != 1) {
		return false;
	}
	bits = most;
	if (rest && !is_number(rest, most, &bits))
		return false;
	network->bits = 128 - most + bits;
	return true;
}

/* Cuts the next item off a list with commas, and trims the blanks around it. */
static char *next_item(char **rest)
{
	char *item = strsep(rest, ","), *end;

	item += strspn(item, BLANKS);
	for (end = item + strlen(item); end > item && strchr(BLANKS, end[-1]); end--)
		end[-1] = '\0';
	return item;
}

void access_take_networks(void *target, const char *option, const char *value)
{
	struct access *access = target;

	for (char *rest = strdupa(value); rest;) {
		struct network network = {};

		if (!parse_network(next_item(&rest), &network))
			usage_error("%s takes addresses such as 192.0.2.10,2001:db8::/32, or 'any', not '%s'",
				    option, quoted(value));
		list_add(&access->networks, memdup(&network, sizeof(network)));
	}
}

void access_take_users(void *target, const char *option, const char *value)
{
	struct access *access = target;

	for (char *rest = strdupa(value); rest;) {
		const char *name = next_item(&rest);
		const struct passwd *account = getpwnam(name);
		uint64_t uid = account ? account->pw_uid : 0;

		if (!account && !is_number(name, NO_ID - 1, &uid))
			usage_error("%s: there is no user '%s'", option, quoted(name));
		list_add(&access->uids, memdup(&uid, sizeof(uid)));
	}
}

/* A lower UID_MIN counts. A higher one does not, because older users may lie below it. */
static uint32_t find_first_user(void)
{
	FILE *file = fopen("/etc/login.defs", "re");
	int first = USUAL_FIRST_USER;
	char line[256];

	if (!file)
		return first;
	while (fgets(line, sizeof(line), file) && sscanf(line, " UID_MIN %i", &first) != 1)
		;
	fclose(file);
	return min_u64(first, USUAL_FIRST_USER);
}

static char *read_token(const char *path)
{
	char text[MAX_TOKEN_BYTES + 2] = "", *token;
	FILE *file = fopen(path, "re");
	struct stat status;
	size_t size, length;

	if (!file || fstat(fileno(file), &status))
		err(EXIT_FAILURE, "cannot open %s", quoted_path(path));
	if (status.st_mode & (S_IROTH | S_IWOTH))
		errx(EXIT_FAILURE, "%s is open to every user; run 'chmod o= FILE' on a new token",
		     quoted_path(path));
	size = fread(text, 1, MAX_TOKEN_BYTES + 1, file);
	if (ferror(file))
		err(EXIT_FAILURE, "cannot read %s", quoted_path(path));
	fclose(file);
	token = text + strspn(text, BLANKS);
	length = strcspn(token, BLANKS);
	if (length < MIN_TOKEN_BYTES || size > MAX_TOKEN_BYTES ||
	    token + length + strspn(token + length, BLANKS) != text + size)
		errx(EXIT_FAILURE, "%s must hold one word of %d to %d characters", quoted_path(path),
		     MIN_TOKEN_BYTES, MAX_TOKEN_BYTES);
	return must(strndup(token, length));
}

void access_load(struct access *access)
{
	access->first_user = find_first_user();
	if (access->token_file)
		access->token = read_token(access->token_file);
}

static bool holds(const struct network *network, const struct in6_addr *address)
{
	unsigned int bytes = network->bits / 8, bits = network->bits % 8;

	return !memcmp(&network->address, address, bytes) &&
	       (!bits || !((network->address.s6_addr[bytes] ^ address->s6_addr[bytes]) >> (8 - bits)));
}

/* Any user of this node can connect from its addresses, so a local peer is trusted only by uid. */
bool access_trusts(const struct access *access, const struct peer *peer)
{
	const struct network *network;
	const uint64_t *uid;

	if (!peer->local) {
		list_for_each(network, &access->networks)
			if (holds(network, &peer->address))
				return true;
		return false;
	}
	list_for_each(uid, &access->uids)
		if (*uid == peer->uid)
			return true;
	return !peer->uid || peer->uid < access->first_user || peer->uid == geteuid();
}

/* It takes the same time wherever the first wrong byte is. */
bool access_accepts(const struct access *access, const char *authorization)
{
	volatile unsigned char difference = 0;
	const char *given;

	if (!access->token || !authorization || strncasecmp(authorization, SCHEME, strlen(SCHEME)) != 0)
		return false;
	given = authorization + strlen(SCHEME);
	given += strspn(given, " ");
	if (strlen(given) != strlen(access->token))
		return false;
	for (size_t i = 0; given[i]; i++)
		difference |= given[i] ^ access->token[i];
	return !difference;
}

bool access_gives_own(const struct peer *peer)
{
	return peer->uid != NO_ID && module_parameter("unprivileged", 1);
}
