# SPDX-License-Identifier: GPL-2.0-only
# Turns the wanted part of --help into Markdown: usage, columns, or text for the rest.

function literal(text) {
	gsub(/[][\\`*_<>&|~#]/, "\\\\&", text)
	return text
}

function emit(text) {
	if (part == wanted)
		print text
}

# Where the term fills its line, the text is still to come.
function define(term, text) {
	emit("\n" term (text == "" ? "" : "\n: " literal(text)))
	opening = text == "" ? ": " : ""
}

# "-P, --cpu LIST" has its spellings in bold, and its value in italics.
function option(term,    value) {
	if (match(term, / [^- ].*/)) {
		value = " *" literal(substr(term, RSTART + 1)) "*"
		term = substr(term, 1, RSTART - 1)
	}
	return "**" term "**" value
}

NR == 1 { part = "usage"; emit("```") }
part == "usage" && /^$/ { emit("```\n"); part = "text" }
part == "usage" { emit(substr($0, length("Usage: ") + 1)); next }

/^Columns/ { part = "columns" }
/^$/ { emit(""); part = "text"; next }
/^[A-Z][A-Za-z ]*:$/ { sub(/:$/, ""); emit("## " $0); next }
/^[^ ]/ { emit(literal($0)); next }

# What is indented further than an option continues the line above.
/^       / { sub(/^ +/, ""); emit(opening literal($0)); opening = ""; next }

part == "columns" {
	term = "**" literal($1) "**" ($1 == $2 ? "" : ", **" literal($2) "**")
	sub(/^ +[^ ]+ +[^ ]+ +/, "")
	define(term, $0)
	next
}

{
	sub(/^ +/, "")
	term = $0
	text = match($0, /  +/) ? substr($0, RSTART + RLENGTH) : ""
	sub(/  .*| $/, "", term)
	define(term ~ /^-/ ? option(term) : "**" literal(term) "**", text)
}

END { if (part == "usage") emit("```\n") }
