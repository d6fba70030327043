# SPDX-License-Identifier: GPL-2.0-only
# Brings what lowdown writes into line with man-pages(7). For sed -E -z.

# Literal text is bold. A terminal has no constant-width font to tell it apart.
s/\\f(C|\[CR\]|\(CR)/\\fB/g
s/\\f(\[C([BI])\]|\(C([BI]))/\\f\2\3/g

# Not every formatter can move back up a line, as lowdown's definitions do.
s/\n[.]LP(\n[^\n]*)\n[.]if n \\\n[.]sp -1v\n[.]if t \\\n[^\n]*\n[.]IP[^\n]*/\n.TP 5n\1/g

# Indexers look for a heading on its macro's line, and it starts a paragraph by itself.
s/(\n[.]S[HS])\n/\1 /g
s/(\n[.]S[HS] [^\n]*)\n[.][LP]P\n/\1\n/g

# Options and keys must not be broken across lines.
s/\n[.]TH[^\n]*/&\n.nr HY 0\n.nh\n.ad l/
