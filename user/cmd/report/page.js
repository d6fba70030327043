// SPDX-License-Identifier: GPL-2.0-only
// Draws the page from its JSON. Names are hostile, so they only ever become text nodes.
"use strict";

const data = JSON.parse(document.getElementById("data").textContent);
const total = Object.fromEntries(data.counters.map(([key, , value]) => [key, value]));
const FIRST_ROWS = 15, MORE_ROWS = 100, OPEN_ROWS = 30, MOST_STEPS = 160;
const NAME = 0, DETAIL = 1, FIRST_MEASURE = 2;
const CALLS = data.file_calls;

// Words and numbers.

// Escapes invisible characters, such as a change of direction, which could disguise a name.
function visible(text) {
	return text.replace(/[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu, character =>
		Array.from(new TextEncoder().encode(character),
			   byte => "\\x" + byte.toString(16).padStart(2, "0")).join(""));
}

function scaled(value, units) {
	const [size, name] = units.findLast(([size]) => value >= size * 0.9995) ?? units[0];

	return Number((value / size).toPrecision(value / size < 1000 ? 3 : 4)) + name;
}

const sum = values => values.reduce((a, b) => a + b, 0);
const most = values => values.reduce((a, b) => Math.max(a, b), 0);
const exact = value => value.toLocaleString("en-US");
const brief = value => scaled(value, ["", "k", "M", "G", "T"].map((name, i) => [1000 ** i, name]));
const count = value => value < 1e6 ? exact(value) : brief(value);
const plural = (number, one, many = one + "s") => `${count(number)} ${number === 1 ? one : many}`;
const bytes = value => scaled(value, ["B", "KiB", "MiB", "GiB", "TiB", "PiB"]
	.map((name, i) => [1024 ** i, " " + name]));
const duration = ns => !ns ? "0" : scaled(ns, [[1, " ns"], [1e3, " µs"], [1e6, " ms"], [1e9, " s"],
	[6e10, " min"], [3.6e12, " h"], [8.64e13, " d"]]);
const formatOf = key => key.endsWith("_ns") ? duration : key.endsWith("_bytes") ? bytes : count;

// Only none is 0%, and only all is 100%.
function percent(share) {
	const margin = Math.min(share, 1 - share);

	if (margin > 0 && margin < 0.001)
		return share < 0.5 ? "<0.1%" : ">99.9%";
	return (100 * share).toFixed(margin > 0 && (margin < 0.01 || share < 0.0995) ? 1 : 0) + "%";
}

// In the time zone of the recorded node.
function date(ms) {
	return (new Date(ms + 1000 * data.utc_offset).toJSON() ?? "").slice(0, 19).replace("T", " ");
}

function zone() {
	const minutes = Math.round(Math.abs(data.utc_offset) / 60);

	return !minutes ? "UTC" : `UTC${data.utc_offset < 0 ? "−" : "+"}${Math.floor(minutes / 60)}:` +
		String(minutes % 60).padStart(2, "0");
}

// Elements.

// As in element("td.left", { title: "why" }, "text", child). Empty parts are left out.
function element(selector, ...parts) {
	const [tag, ...classes] = selector.split(".");
	const made = document.createElement(tag);

	made.classList.add(...classes);
	for (const part of parts.flat().filter(Boolean)) {
		if (typeof part === "string")
			made.append(visible(part));
		else if (part instanceof Node)
			made.append(part);
		else
			Object.assign(made, part);
	}
	return made;
}

const paint = colour => `background: var(--${colour})`;
const swatch = colour => element("i.swatch", { style: paint(colour) });
const caption = text => element("p.caption", text);
const figure = (label, value, detail) => element("div", element("dt", label),
	element("dd", element("b", value), detail && element("small", detail)));

function fill(id, ...parts) {
	const shown = parts.flat().filter(Boolean);

	document.getElementById(id).append(...shown);
	document.getElementById(id).hidden = !shown.length;
	document.querySelector(`nav [href="#${id}"]`).hidden = !shown.length;
}

// The heading, the findings and the time.

function drawHeader() {
	const calls = sum(CALLS.map(key => total[key] ?? 0));
	const host = data.many_hosts ? `${data.host} and other hosts` : data.host;
	const kind = data.of_nodes ? plural(data.recordings, "node recording") :
		plural(data.recordings, "traced run");
	const title = data.of_nodes ? host : data.title;
	const processes = data.tree.filter(branch => branch.pid).length;
	const some = data.left_out_of_tree || data.tree.some(({ pid, row }) => !pid && row[NAME] === "(other)");

	document.title = `${visible(title)} · ixstat report`;
	document.querySelector("header").append(
		element("h1", title),
		element("p.faint", [kind, !data.of_nodes && host, data.kernel && `Linux ${data.kernel}`,
			`${date(data.start_ms)} ${zone()}`, !data.of_nodes && data.recordings === 1 && data.jobs.rows[0][DETAIL]]
			.filter(Boolean).join(" · ")),
		element("dl.card.figures",
			figure(data.recordings > 1 ? "Longest" : "Elapsed", duration(data.elapsed_ns)),
			figure("Busy time", duration(sum(Object.values(data.split)))),
			figure("File calls", count(calls)),
			figure("Read", bytes(total.read_bytes ?? 0)),
			figure("Written", bytes(total.write_bytes ?? 0)),
			data.of_nodes ? figure("Jobs", count(data.jobs.rows.length)) :
				figure("Paths", count(data.files.rows.length) + (data.files.overflowed ? "+" : "")),
			figure("Processes", count(processes) + (some ? "+" : ""))),
		...data.notes.map(note => element("p.card.note", note)));
	document.querySelector("footer").append(`Made by ixstat ${data.release}.`);
}

const code = text => text && element("code", text);
const lostTime = (finding, ns) => (finding.traced ? "" : "about ") + duration(ns);

function whoOf(finding) {
	return [finding.job && ["job ", code(finding.job), finding.comm && ", "],
		finding.comm && [code(finding.comm), ` (pid ${finding.pid})`],
		finding.thread && finding.thread !== finding.comm && [", thread ", code(finding.thread)],
		finding.processes > 1 && `, the worst of ${count(finding.processes)} processes`].flat();
}

function otherJobs({ jobs, lost_ns: lost, worst }) {
	return element("details", { open: jobs <= 4 },
		element("summary", `${plural(jobs - 1, "more job")}; all together lost ${lostTime(worst[0], lost)}`),
		worst.slice(1).map(one => element("p", element("b", duration(one.lost_ns)), " in ", whoOf(one), ". ",
			element("span.faint", one.evidence))),
		jobs > worst.length && element("p.faint", `And ${count(jobs - worst.length)} that lost less.`));
}

function findingCard(kind) {
	const [finding] = kind.worst, whose = data.of_nodes || data.recordings > 1 ? "their " : "";
	const line = (label, ...parts) => parts.flat().some(Boolean) ?
		[element("dt", label), element("dd", ...parts)] : [];

	return element("article.card.finding",
		element("div.row", element("h3", finding.code), element("span.grow", kind.about),
			element("b", `${lostTime(finding, finding.lost_ns)} lost`),
			element("span.faint", `${percent(finding.lost_ns / finding.busy_ns || 0)} of ${whose}busy time`),
			element("span.faint", `a fix would win about ${duration(finding.saving_ns)}`)),
		element("dl",
			line("Who", whoOf(finding)),
			line("Where", code(finding.path),
			     finding.path && finding.files > 1 && `, the worst of ${count(finding.files)} files`,
			     finding.mount && [finding.path ? ", on mount " : "mount ", code(finding.mount)]),
			line("Code", codeOf(finding)),
			line("What", finding.evidence),
			line("Fix", finding.advice),
			line("Also", kind.jobs > 1 && otherJobs(kind))));
}

function drawFindings() {
	fill("findings", data.findings.sort((a, b) => b.lost_ns - a.lost_ns).map(findingCard),
	     !data.findings.length && (data.has_gaps ?
		element("p.card", "None in what ixstat could see. The notes above say what it could not.") :
		element("p.card.healthy", "None: no waste passed its threshold.")),
	     data.findings.length && data.recordings > 1 &&
		caption("Times are sums over the recordings that have the finding. The words are the worst one's."));
}

const STATE_COLOURS = { usr_ns: "computing", sys_ns: "reads", lat_ns: "waiting", io_ns: "good", flt_ns: "writes",
	lck_ns: "metadata", ipc_ns: "tint", slp_ns: "rule", "": "misses" };

function statesCard() {
	const row = ({ key, text, ns, is_part: isPart }) => element("tr",
		element("td.left.wide", isPart ? element("span.faint", { style: "margin-left: 34px" }, text) :
			[swatch(STATE_COLOURS[key]), text]),
		ns === null ? element("td.faint", { colSpan: 2 }, "not measured") :
			[valueCell("_ns", ns), element("td", percent(ns / data.threads_ns))]);

	return element("div.card",
		element("h3", `All the time of ${plural(data.threads, "thread")}: ${duration(data.threads_ns)}`),
		element("div.split", data.states.map(({ key, text, ns, is_part: isPart }) => ns && !isPart &&
			element("div", { style: `${paint(STATE_COLOURS[key])}; flex: ${1000 * ns / data.threads_ns}`, title: text }))),
		element("table", element("tbody", data.states.map(row))));
}

function drawWaits() {
	fill("waits", data.long_waits.length && element("div.card.scroll", element("table", element("tbody",
		data.long_waits.map(({ ns, path, text }) => element("tr", valueCell("_ns", ns),
			element("td.left.wide", breakable(path)), element("td.left.wide", text)))))));
}

function drawSplit() {
	const busy = sum(Object.values(data.split));
	const parts = [
		["good", "Good I/O", data.split.good_io_ns, "in file calls and faults that no finding blames"],
		["bad", "Bad I/O", data.split.bad_io_ns, "in file calls that a finding blames"],
		["waiting", "Waiting", data.split.waiting_ns, "for a CPU, or a contended lock"],
		["computing", "Computing", data.split.computing_ns, "on a CPU, outside file calls"],
	];

	fill("time", data.states.length && statesCard(), busy && element("div.card",
		element("h3", `Busy time: ${duration(busy)}`),
		element("div.split", parts.map(([colour, label, ns]) => ns &&
			element("div", { style: `${paint(colour)}; flex: ${1000 * ns / busy}`, title: label }))),
		element("dl.figures", parts.map(([colour, label, ns, meaning]) =>
			figure([swatch(colour), label], percent(ns / busy) + (ns ? ` · ${duration(ns)}` : ""), meaning))),
		caption("Summed over threads. Other sleep, such as for a child or a pipe, is not busy time." +
			(data.of_nodes ? " A node's file calls are not timed, so their share is an estimate." : ""))));
}

// Timelines.

// Joins buckets, so that a step is a few pixels wide. The first and the last are cut short.
function timeSteps() {
	const { span_ns: span, bucket_ns: width, lead_ns: lead, reads: { length } } = data.timeline;
	const group = Math.ceil(length / MOST_STEPS), steps = [];

	for (let first = 0; first < length; first += group)
		steps.push({ first, end: first + group, from: Math.max(first * width - lead, 0),
			     to: Math.min((first + group) * width - lead, span) });
	// A sliver at either end would make a huge rate of one call.
	if (steps.length > 2) {
		Object.assign(steps[1], { first: 0, from: 0 });
		Object.assign(steps.at(-2), { end: length, to: span });
		return steps.slice(1, -1);
	}
	return steps;
}

function roundUp(value, base = 1000) {
	const unit = base ** Math.max(Math.floor(Math.log(value) / Math.log(base)), 0);
	const power = unit * 10 ** Math.floor(Math.log10(value / unit));

	return power * ([1, 2, 3, 4, 5, 6, 8].find(factor => factor * power * 1.000001 >= value) ?? 10);
}

function timeLabel(ns) {
	const text = date(data.timeline.start_ms + ns / 1e6);

	if (!data.of_nodes)
		return duration(ns);
	return data.timeline.span_ns > 8.64e13 ? text.slice(5, 16) : text.slice(11);
}

function timeTicks() {
	const { span_ns: span, start_ms: start } = data.timeline, least = span / 6;
	const seconds = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21600, 43200];
	const step = least < 5e8 && !data.of_nodes ? roundUp(least) :
		1e9 * (seconds.find(s => 1e9 * s >= least) ?? 86400 * Math.ceil(least / 8.64e13));
	const phase = data.of_nodes ? (start + 1000 * data.utc_offset) % (step / 1e6) * 1e6 : 0;
	const ticks = [];

	for (let ns = phase && step - phase; ns <= span * 0.97; ns += step)
		ticks.push(element("span.x", { style: `left: ${100 * ns / span}%` }, timeLabel(ns)));
	return ticks;
}

// Each series stands on those before it, unless they overlap.
function areas(steps, series, top) {
	const make = tag => document.createElementNS("http://www.w3.org/2000/svg", tag);
	const svg = make("svg"), x = ns => (1000 * ns / data.timeline.span_ns).toFixed(2);

	svg.setAttribute("viewBox", "0 0 1000 1000");
	svg.setAttribute("preserveAspectRatio", "none");
	for (const { colour, heights } of series.slice().reverse()) {
		const path = svg.appendChild(make("path"));

		path.setAttribute("d", "M0 1000" + steps.map((step, i) =>
			`V${(1000 - 1000 * heights[i] / top).toFixed(1)}H${x(step.to)}`).join("") + "V1000Z");
		path.style.fill = `var(--${colour})`;
	}
	return svg;
}

function followPointer(plot, steps, describe) {
	const cursor = element("div.cursor"), tip = element("div.tip");

	plot.onpointermove = event => {
		const box = plot.getBoundingClientRect(), share = (event.clientX - box.left) / box.width;
		const index = steps.findLastIndex(step => step.from <= Math.max(share, 0) * data.timeline.span_ns);

		cursor.style = `left: ${100 * share}%`;
		tip.style = share < 0.5 ? `left: ${100 * share + 2}%` : `right: ${102 - 100 * share}%`;
		tip.textContent = describe(index);
		plot.append(cursor, tip);
	};
	plot.onpointerleave = () => [cursor, tip].forEach(part => part.remove());
}

// A series is [buckets, label, colour]. Times become threads, and other amounts rates.
function timelineCard({ title, format, base, ofTime, overlaps }, ...wanted) {
	const steps = timeSteps();
	let floor = steps.map(() => 0);
	const series = wanted.filter(([buckets]) => sum(buckets) >= 0.5).map(([buckets, label, colour]) => {
		const values = steps.map(step => sum(buckets.slice(step.first, step.end)) *
			(ofTime ? 1 : 1e9) / (step.to - step.from || Infinity));

		floor = values.map((value, i) => value + (overlaps ? 0 : floor[i]));
		return { label, colour, values, heights: floor };
	});
	const peak = most(series.flatMap(one => one.heights)), top = 2 * roundUp(peak / 2, base);

	if (!peak)
		return null;
	const plot = element("div.chart", { role: "img", ariaLabel: `${title}, at most ${format(peak)}` },
		[0.5, 1].flatMap(level => [element("div.level", { style: `bottom: ${100 * level}%` }),
			element("span.y", { style: `bottom: ${100 * level}%` }, format(top * level))]),
		areas(steps, series, top), timeTicks());

	followPointer(plot, steps, i => [timeLabel(steps[i].from),
		...series.map(one => `${visible(one.label)}: ${format(one.values[i])}`)].join("\n"));
	return element("div.card", element("div.row", element("h3", title),
		series.map(one => element("span.faint", swatch(one.colour), one.label))), plot);
}

function jobsCard() {
	const { jobs, reads, writes, metadata, misses } = data.timeline;
	const rest = reads.map((_, i) => Math.max(reads[i] + writes[i] + metadata[i] + misses[i] -
						  sum(jobs.map(job => job.calls[i])), 0));

	// The buckets are rounded, so the rest is drawn only if there really are other jobs.
	return jobs.length > 1 && timelineCard({ title: "File calls a second, by job", format: brief },
		...jobs.map((job, i) => [job.calls, job.name, `job${i}`]),
		[data.jobs.rows.length > jobs.length ? rest : [], "other jobs", "computing"]);
}

function drawTimelines() {
	const of = data.timeline;
	const without = (whole, part) => whole.map((ns, i) => Math.max(ns - part[i], 0));

	fill("timelines",
	     timelineCard({ title: "File calls a second", format: brief },
		[of.reads, "reads", "reads"], [of.writes, "writes", "writes"],
		[of.metadata, "metadata and other", "metadata"], [of.misses, "misses", "misses"]),
	     jobsCard(),
	     timelineCard({ title: "Bytes a second", format: bytes, base: 1024 },
		[of.read_bytes, "read", "reads"], [of.write_bytes, "written", "writes"]),
	     timelineCard({ title: "Threads", format: brief, ofTime: true, overlaps: !data.of_nodes },
		[of.call_ns, "in file calls", "good"], [of.alive_ns, "alive", "tint"],
		[of.cpu_ns, "on a CPU", "computing"], [without(of.io_ns, of.flk_ns), "asleep in file calls", "good"],
		[of.flk_ns, "waiting for a file lock", "bad"], [of.flt_ns, "asleep in page faults", "reads"],
		[without(of.lat_ns, of.thr_ns), "waiting for a CPU", "waiting"],
		[of.thr_ns, "held back by a CPU quota", "metadata"]));
}

// Sizes.

function histogramCard(title, bins, summary, colour, shown, format = bytes) {
	const calls = sum(bins), highest = most(bins), edge = bin => format(bin && 2 ** (bin - 1));
	const range = bin => bin < 2 ? edge(bin) : bin === bins.length - 1 ? `${edge(bin)} or more` :
		`${edge(bin)} to ${edge(bin + 1)}`;

	return element("div.card",
		element("div.row", element("h3", title), element("span.faint", summary(calls))),
		calls && element("div.histogram", shown.flatMap(bin => [
			element("span.faint", range(bin)),
			element("div", { style: `${paint(colour)}; width: ` +
				(bins[bin] && `max(2px, ${100 * bins[bin] / highest}%)`) }),
			element("span", bins[bin] && count(bins[bin])),
			element("span.faint", bins[bin] && percent(bins[bin] / calls))])));
}

function drawSizes() {
	const used = [...data.read_sizes.keys()].filter(bin => data.read_sizes[bin] + data.write_sizes[bin]);
	const slept = [...data.sleeps_us.keys()].filter(bin => data.sleeps_us[bin]);
	const ofWhich = small => calls => plural(calls, "call") +
		(calls ? `, ${percent(small / calls)} small (under ${bytes(data.small_bytes)})` : "");

	fill("sizes", used.length && [element("div.grid",
		histogramCard("Reads", data.read_sizes, ofWhich(total.small_reads), "reads", used),
		histogramCard("Writes", data.write_sizes, ofWhich(total.small_writes), "writes", used)),
		caption("A range leaves out its upper end. A call that moved nothing is not small.")],
	     slept.length && histogramCard("Sleeps in file calls and page faults", data.sleeps_us,
		sleeps => plural(sleeps, "sleep"), "good", slept, us => duration(1000 * us)));
}

// Tables.

// A column has a key, a label, and a function that takes a row's value from it.
function measure(key) {
	const at = FIRST_MEASURE + data.measures.indexOf(key);

	return row => row[at] ?? 0;
}

const callKinds = CALLS.map(measure);
// These come first. The other measures follow in the order of the counter table.
const LEADING = {
	call_ns: data.of_nodes ? "File time (est.)" : "File time", calls: "File calls",
	cpu_ns: "CPU time", lat_ns: "CPU wait",
	reads: "Reads", small_reads: "Small reads", read_bytes: "Read",
	writes: "Writes", small_writes: "Small writes", write_bytes: "Written",
};
const LABELS = { ...LEADING, readdirs: "Lists", mmaps: "Maps", io_ns: "Asleep in calls",
	flk_ns: "On locks", flt_ns: "In faults", paged_bytes: "Paged in", thr_ns: "Quota wait" };
const labelOf = key => LABELS[key] ?? key[0].toUpperCase() + key.slice(1).replaceAll("_", " ");
const KEYS = [...new Set([...Object.keys(LEADING), ...data.measures])].filter(key => key !== "inferred");
const COLUMNS = KEYS.map(key => ({ key, label: labelOf(key),
	of: key === "calls" ? row => callKinds.reduce((calls, of) => calls + of(row), 0) : measure(key) }));

// Returns the columns that have a value in some row. The first gets a bar behind each value.
function columnsFor(rows, columns) {
	const used = columns.filter(column => rows.some(column.of));

	return used.map((column, i) => i ? column : { ...column, most: most(rows.map(column.of)) });
}

function valueCell(key, value, { full, guessed } = {}) {
	if (!value)
		return element("td.zero", "·");
	return element(full ? "td.meter" : "td", guessed && "~", formatOf(key)(value), { title: exact(value) },
		full && { style: `--share: ${100 * value / full}%` });
}

// A process's counts come from its own counters, and only its time from a lead.
const MUTED = ["calls", "reads", "small_reads", "read_bytes", "writes", "small_writes", "write_bytes", "seeks"];
const isGuessed = (key, ofFiles) => key === "call_ns" || (ofFiles && MUTED.includes(key));
const inferredIn = measure("inferred");
const inferenceCaption = rows => rows.some(inferredIn) &&
	caption("~ marks a figure that is partly inferred from a lead's calls.");

function valueCells(row, columns, ofFiles) {
	return columns.map(({ key, of, most: full }) =>
		valueCell(key, of(row), { full, guessed: inferredIn(row) && isGuessed(key, ofFiles) }));
}

function breakable(path) {
	return element("span.name", path.split(/(?<=[^/]\/)/).flatMap(part => [part, element("wbr")]));
}

function matching(rows, text) {
	const pattern = new RegExp(text.replace(/[^\w]/g, "\\$&"), "i");

	return text ? rows.filter(row => pattern.test(row[NAME])) : rows;
}

// Only the rows that are shown have elements, which keeps a large table quick.
function tableCard({ rows, overflowed }, heading, ofFiles) {
	const byName = { label: heading, of: row => row[NAME] }, columns = columnsFor(rows, COLUMNS);
	const body = element("tbody"), foot = element("tfoot"), status = element("span.faint.grow");
	const more = element("button", "Show more", { onclick: () => show(body.rows.length + MORE_ROWS) });
	const filter = element("input", { type: "search", placeholder: "Filter by name",
		ariaLabel: "Filter by name", oninput: narrow, hidden: rows.length <= FIRST_ROWS });
	const headings = [byName, ...columns].map(column =>
		element(column === byName ? "th.left" : "th", { scope: "col" },
			element("button", column.label, { onclick: event => sort(event.target.parentNode, column) })));

	function show(number) {
		const found = matching(rows, filter.value);

		body.replaceChildren();
		for (const row of found.slice(0, number))
			body.append(element("tr", element("td.left.wide", breakable(row[NAME]),
				row[DETAIL] && element("span.faint", row[DETAIL])), valueCells(row, columns, ofFiles)));
		status.textContent = `${exact(body.rows.length)} of ${exact(found.length)}` +
			(overflowed ? "; the rest are summed as (other)" : "");
		more.hidden = found.length <= number;
		return found;
	}

	function narrow() {
		const found = show(FIRST_ROWS), inferred = found.some(inferredIn);

		foot.hidden = found.length < 2;
		foot.replaceChildren(element("tr",
			element("td.left", `All ${exact(found.length)}${filter.value && " that match"}`),
			columns.map(({ key, of }) => valueCell(key, found.reduce((a, row) => a + of(row), 0),
				{ guessed: inferred && isGuessed(key, ofFiles) }))));
	}

	function sort(by, column) {
		const up = by.ariaSort ? by.ariaSort === "descending" : column === byName, sign = up ? 1 : -1;

		headings.forEach(other => other.removeAttribute("aria-sort"));
		by.ariaSort = up ? "ascending" : "descending";
		rows = rows.map(row => ({ row, value: column.of(row) }))
			.sort((a, b) => a.value < b.value ? -sign : a.value > b.value ? sign : 0).map(({ row }) => row);
		show(Math.max(body.rows.length, FIRST_ROWS));
	}

	if (!columns.length)
		return null;
	sort(headings[1], columns[0]);
	narrow();
	return element("div.card", filter,
		element("div.scroll", element("table", element("thead", element("tr", headings)), body, foot)),
		rows.length > FIRST_ROWS && element("div.row.caption", status, more), inferenceCaption(rows));
}

// Ranks.

const whereOf = rank => `pid ${rank.pid} on ${rank.host}`;

function groupsCard({ count: ranks, groups, irregular }) {
	const columns = Object.entries({ file_ns: "File time", cpu_ns: "CPU time", elapsed_ns: "Elapsed",
		reads: "Reads", read_bytes: "Read", writes: "Writes", write_bytes: "Written", other_calls: "Other calls" });
	const row = group => element("tr",
		element("td.left.label", { title: group.ranks }, element("span.name", group.ranks)),
		valueCell("size", group.size, { full: ranks }),
		element("td.left", `rank ${group.lead.rank}`, element("span.faint", whereOf(group.lead))),
		columns.map(([key]) => valueCell(key, group[key])));

	return element("div.card",
		element("h3", `${plural(ranks, "rank")} in ${plural(groups.length, "group")}${irregular ? " or more" : ""}`),
		element("div.scroll", element("table",
			element("thead", element("tr", element("th.left", "Ranks"), element("th", "Size"),
				element("th.left", "Lead"), columns.map(([, label]) => element("th", label)))),
			element("tbody", groups.map(row)))),
		caption("The ranks of a group do the same to their files. Times are a group's medians, and counts its " +
			"means." + (irregular ? " The job is irregular, so no rank is called an outlier." : "")));
}

function oddCard(odd) {
	const line = rank => [element("dt", rank.kind), element("dd", element("b", `Rank ${rank.rank}`), `: ${rank.why}.`,
		element("span.faint", ` ${whereOf(rank)}` + (data.recordings > 1 ? `, in ${rank.recording}` : "")))];
	const lines = ranks => element("dl", ranks.flatMap(line));

	return element("div.card.odd", lines(odd.slice(0, FIRST_ROWS)), odd.length > FIRST_ROWS &&
		element("details", element("summary", `${count(odd.length - FIRST_ROWS)} more`), lines(odd.slice(FIRST_ROWS))));
}

function drawRanks() {
	const { missing, repeated, odd } = data.ranks ?? {};

	fill("ranks", data.ranks && [
		missing && element("p.card.note", `${plural(missing, "rank has", "ranks have")} no recording here.`),
		repeated && element("p.card.note",
			`${plural(repeated, "rank has", "ranks have")} the number of another. Are these several jobs?`),
		odd.length && oddCard(odd), groupsCard(data.ranks)]);
}

// The process tree.

// A lead stands for its group, so it and the odd ranks are the ones to see.
function markRanks(all) {
	const place = (recording, pid) => data.recordings > 1 ? `${pid} ${recording}` : pid;
	const leads = data.ranks?.groups.map(({ lead, size }) => ({ ...lead, kind: `lead of ${count(size)}` }));
	const marks = new Map([...leads ?? [], ...data.ranks?.odd ?? []].map(rank =>
		[place(rank.recording, rank.pid), `rank ${rank.rank}, ${rank.kind}`]));

	for (const branch of all) {
		branch.mark = marks.get(place(branch.root.row[NAME], branch.pid));
		branch.marked = Number(Boolean(branch.mark));
	}
}

// Returns the branches breadth first, after one that stands above the roots.
function buildTree() {
	const top = { depth: -1, row: [] }, all = [top, ...data.tree], branches = [top];
	const times = ["call_ns", "cpu_ns"].map(measure);

	for (const branch of all)
		Object.assign(branch, { children: [], shown: 0, below: 0, weight: sum(times.map(of => of(branch.row))) });
	data.tree.forEach(branch => all[branch.parent].children.push(branch));
	for (const branch of branches)
		for (const child of branch.children)
			branches.push(Object.assign(child, { depth: branch.depth + 1, root: branch.root ?? child }));
	markRanks(branches.slice(1));
	for (const branch of branches.slice(1).reverse()) {
		all[branch.parent].weight += branch.weight;
		all[branch.parent].below += branch.below + 1;
		all[branch.parent].marked |= branch.marked;
	}
	// Of many children, those that took the most time are the ones to see.
	for (const branch of branches)
		if (branch.children.length > FIRST_ROWS || data.of_nodes)
			branch.children.sort((a, b) => b.marked - a.marked || b.weight - a.weight);
	return branches;
}

function lifeCell({ began, ended }) {
	const share = ns => `${100 * ns / (data.timeline.span_ns || 1)}%`;

	return element("td.life", ended !== undefined && [
		{ title: `${duration(ended - began)}, from ${duration(began)}` },
		element("div", { style: `margin-left: ${share(began)}; width: ${share(ended - began)}` })]);
}

function treeCard() {
	const branches = buildTree(), body = element("tbody"), timed = !data.of_nodes;
	const columns = columnsFor(data.tree.map(branch => branch.row), COLUMNS.filter(column =>
		["call_ns", "calls", "cpu_ns", "lat_ns", "reads", "read_bytes", "writes", "write_bytes"].includes(column.key)));
	const labelCell = (depth, ...parts) =>
		element("td.left.label", { style: `padding-left: ${7 + 16 * Math.min(depth, 16)}px` }, ...parts);
	const reveal = (branch, number) => ({ onclick: () => show(branch.shown = number) });

	function branchRow(branch) {
		const about = [branch.pid && `pid ${branch.pid}`, branch.threads && `${branch.threads} threads`,
			branch.row[DETAIL], !branch.shown && branch.below && `${count(branch.below)} below`];

		return element("tr",
			labelCell(branch.depth, { title: visible(branch.command ?? "") },
			     branch.below ? element("button.toggle", reveal(branch, branch.shown ? 0 : FIRST_ROWS),
						    { ariaExpanded: branch.shown > 0, ariaLabel: "Children" }) :
					    element("span.toggle"),
			     element("span.name", branch.row[NAME]), branch.mark && element("span.mark", branch.mark),
			     element("span.faint", about.filter(Boolean).join(" · ")),
			     branch.command && element("span.faint.name", branch.command)),
			timed && lifeCell(branch), valueCells(branch.row, columns));
	}

	function restRow(branch) {
		return element("tr", labelCell(branch.depth + 1, { colSpan: columns.length + 2 }, element("span.toggle"),
			element("button", `${count(branch.children.length - branch.shown)} more${data.ranks ? "" : ", which took less time"}`,
				reveal(branch, branch.shown + MORE_ROWS))));
	}

	function addRows(parent) {
		for (const branch of parent.children.slice(0, parent.shown)) {
			body.append(branchRow(branch));
			addRows(branch);
		}
		if (parent.shown && parent.shown < parent.children.length)
			body.append(restRow(parent));
	}

	function show() {
		body.replaceChildren();
		addRows(branches[0]);
	}

	let room = OPEN_ROWS;
	for (const branch of branches) {
		const marked = branch.children.length > FIRST_ROWS && sum(branch.children.map(child => child.marked));
		const wanted = Math.min(marked || branch.children.length, FIRST_ROWS);

		room -= wanted;
		branch.shown = room >= 0 || branch.marked ? wanted : 0;
	}
	show();
	return element("div.card", element("div.scroll", element("table", element("thead", element("tr",
		element("th.left", "Process"), timed && element("th.left", "Lifetime"),
		columns.map(column => element("th", column.label)))), body)),
		data.left_out_of_tree && caption(`${count(data.left_out_of_tree)} more are in the totals only.`),
		inferenceCaption(data.tree.map(branch => branch.row)));
}

function countersCard() {
	const half = Math.ceil(data.counters.length / 2);
	const table = counters => element("div.card.scroll", element("table", element("tbody",
		counters.map(([key, meaning, value]) => element("tr", element("td.left", element("code", key)),
			element("td.left.wide.faint", meaning),
			element("td", formatOf(key)(value), { title: exact(value) }))))));

	return half && element("div.grid", table(data.counters.slice(0, half)), table(data.counters.slice(half)));
}

drawHeader();
drawFindings();
drawRanks();
drawSplit();
drawWaits();
drawTimelines();
drawSizes();
fill("processes", data.tree.length && treeCard());
fill("jobs", tableCard(data.jobs, data.of_nodes ? "Job" : "Recording"));
fill("mounts", tableCard(data.mounts, "Mount", true));
fill("files", tableCard(data.files, "Path", true));
fill("counters", countersCard());
