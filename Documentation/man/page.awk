# SPDX-License-Identifier: GPL-2.0-only
# Fits a page of the manual into a section of a man page. Its title goes, and its tables
# become lists, as a terminal has no room for sentences side by side.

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
			       (count > 2 && heading[i] != "means" ? "*" heading[i] ":* " : "") cell[i]
	text = cell[1] "\n: " text "\n"
	gsub(/\001/, "|", text)
	print text
}

NR == 1 { next }
/^```/ { verbatim = !verbatim }
verbatim || !/^\|/ { row = 0; print; next }
++row == 1 { cells($0, heading) }
row > 2 { define($0) }
