# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Completion for ixstat. Commands, options, views and columns all come from its --help.

_ixstat_commands() {
	sed -n '1,/^$/s/^ *ixstat \([a-z][a-z-]*\).*/\1/p' <<<"$help"
}

# Prints a line for each spelling of an option: it, its long form, and the name of its value.
_ixstat_options() {
	awk -F '  +' '/^  (    )?-/ {
		count = split($2, words, /,? /)
		for (last = 1; last < count && words[last + 1] ~ /^-/; last++);
		for (i = 1; i <= last; i++)
			print words[i], words[last], words[last + 1]
	}' <<<"$help"
}

# Those words of the help on --by that --by accepts.
_ixstat_views() {
	local word

	for word in $("$program" --help | awk '/^ *-/ { on = $1 == "--by" } on' | tr -cs '[:lower:]' ' '); do
		"$program" --by "$word" --help &>/dev/null && echo "$word"
	done
}

_ixstat_columns() {
	"$program" --help | awk '/^Columns/, /^$/ { if (/^  /) print $2 }'
}

# Adds each line of input that continues the word, or its last item. Lines are never expanded.
_ixstat_offer() {
	local item=${current##*,} line

	while IFS= read -r line; do
		[[ $line != "$item"* ]] || COMPREPLY+=("${current%"$item"}$line")
	done
}

_ixstat_value() {
	case $1:$2 in
	*:FILE) compopt -o default 2>/dev/null ;;
	*:DIR) compopt -o dirnames 2>/dev/null ;;
	*:VIEW) _ixstat_offer < <(_ixstat_views) ;;
	*:COLUMN | --columns:*) _ixstat_offer < <(_ixstat_columns) ;;
	--user:*) _ixstat_offer < <(compgen -u) ;;
	--pid:*) _ixstat_offer < <(compgen -G '/proc/[0-9]*' | cut -d/ -f3) ;;
	# Users choose the names of some mounts, so leave out those that the shell would act on.
	--mount:*) _ixstat_offer < <(awk 'BEGIN { print "shared" } { print $2; print $3 }' /proc/mounts |
				     grep -x '[[:alnum:]/._-]*') ;;
	esac
}

# Sets long and value, if this option takes a value.
_ixstat_takes_value() {
	read -r _ long value < <(_ixstat_options | awk -v option="$1" '$1 == option && NF == 3')
}

# If a command that ixstat is to run has begun, prints the number of its first word.
_ixstat_inner_command() {
	local i word long value

	[[ ${help%%$'\n'*} =~ COMMAND|PROGRAM|\ command ]] || return
	for ((i = 2; i <= COMP_CWORD; i++)); do
		word=${COMP_WORDS[i]}
		if [[ $word == -- ]] && ((i < COMP_CWORD)); then
			echo $((i + 1)) && return
		elif [[ $word != -* ]]; then
			echo "$i" && return
		elif _ixstat_takes_value "$word"; then
			[[ ${COMP_WORDS[++i]-} != = ]] || ((i++))
		fi
	done
	return 1
}

_ixstat() {
	local program=${1/#\~\//$HOME/} current=$2 previous=$3 help long value inner

	COMPREPLY=()
	help=$("$program" --help 2>/dev/null) || return
	if ((COMP_CWORD > 1)) && _ixstat_commands | grep -qxF -- "${COMP_WORDS[1]}"; then
		help=$("$program" "${COMP_WORDS[1]}" --help 2>/dev/null)
	fi
	# The shell makes three words of --by=task.
	[[ $previous != = ]] || previous=${COMP_WORDS[COMP_CWORD - 2]}

	if inner=$(_ixstat_inner_command); then
		if declare -F _command_offset >/dev/null; then
			_command_offset "$inner"
		else
			compopt -o bashdefault -o default 2>/dev/null
		fi
	elif _ixstat_takes_value "$previous"; then
		_ixstat_value "$long" "$value"
	elif [[ $current == -* ]]; then
		_ixstat_offer < <(_ixstat_options | cut -d' ' -f2)
	elif ((COMP_CWORD == 1)); then
		_ixstat_offer < <(_ixstat_commands)
	elif [[ ${help%%$'\n'*} =~ FILE|RECORDING ]]; then
		compopt -o default 2>/dev/null
	fi
}

complete -F _ixstat ixstat
