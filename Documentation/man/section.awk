# SPDX-License-Identifier: GPL-2.0-only
# Prints the section of a manual page whose heading is in "wanted", for use in a man page.
# Tables become lists, because a terminal has no room for sentences side by side.

function cells(line, into) {
	gsub(/\\\|/, "\001", line)
	gsub(/^\| *| *\|$/, "", line)
	return split(line, into, / *\| */)
}

function define(line,    cell, count, i, text) {
	count = cells(line, cell)
	for (i = 2; i <= count; i++)
		if (cell[i] != "")
			text = text (text == "" ? "" : "; ") \
			       (count > 2 && heading[i] != "meaning" ? "*" heading[i] ":* " : "") cell[i]
	text = cell[1] "\n: " text "\n"
	gsub(/\001/, "|", text)
	print text
}

/^```/ { verbatim = !verbatim }
!verbatim && /^## / { inside = $0 == wanted; found += inside; next }
!inside { next }
!verbatim && /^###/ { sub(/#/, "") }
verbatim || !/^\|/ { row = 0; print; next }
++row == 1 { cells($0, heading) }
row > 2 { define($0) }
END { exit !found }
