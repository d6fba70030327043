# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Unpacks Debian packages into a cache. Nothing is installed, and root is not needed.

cache=${IXSTAT_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/ixstat}
PATH=$PATH:/usr/sbin:/sbin

die() {
	echo "${0##*/}: $*" >&2
	exit 1
}

# With package lists of its own, so that the machine's are neither needed nor changed.
private_apt() {
	"apt-$1" -o "Dir::State::Lists=$cache/lists" -o Dir::Cache=/dev/null \
		-o Dir::Cache::archives="$cache/lists" -o APT::Sandbox::User="$(id -un)" "${@:2}"
}

refresh_lists() {
	command -v apt-get >/dev/null ||
		die "needs apt-get with Debian 12's sources, or a copy of $cache from a machine that has them"
	mkdir -p "$cache/lists/partial"
	(flock 8 && private_apt get -qq update) 8>"$cache/lists.lock"
}

# Into the current directory.
unpack() {
	local file

	private_apt get -qq download "$@" ||
		die "cannot download $*; apt needs Debian 12's main and security sources"
	for file in ./*.deb; do
		dpkg-deb -x "$file" .
		rm "$file"
	done
}

# cached NAME FUNCTION: prints an entry's directory, in which FUNCTION has run once.
cached() {
	local entry=$cache/$1

	if [[ ! -e $entry/complete ]]; then
		mkdir -p "$cache"
		(
			flock 9
			[[ -e $entry/complete ]] && exit
			echo "Unpacking $1 into $cache"
			rm -rf "$entry"
			mkdir "$entry"
			cd "$entry" || exit
			refresh_lists
			"$2"
			touch complete
		) 9>"$entry.lock" >&2
	fi
	echo "$entry"
}
