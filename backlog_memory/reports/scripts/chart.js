// Notes over time, as bars that are split by kind. Each bar links to its notes.

const [MIN_BARS, MAX_BARS, TICKS] = [14, 60, 4];
const dayName = (time) => new Date(time).toISOString().slice(0, 10);

// The first day of the period that lies `back` periods before the one with this day.
const PERIODS = {
  day: (year, month, day, back) => Date.UTC(year, month, day - back),
  week: (year, month, day, back) =>
    Date.UTC(year, month, day - ((new Date(Date.UTC(year, month, day)).getUTCDay() + 6) % 7) - 7 * back),
  month: (year, month, day, back) => Date.UTC(year, month - back),
  quarter: (year, month, day, back) => Date.UTC(year, month - (month % 3) - 3 * back),
  year: (year, month, day, back) => Date.UTC(year - back, 0),
};

/** Cut the time between two days into the shortest periods that fit the chart, oldest first. */
function periods(first, last) {
  const [year, month, day] = last.split("-").map(Number);
  const start = (unit, back) => PERIODS[unit](year, month - 1, day, back);
  const unit = Object.keys(PERIODS).find((one) => dayName(start(one, MAX_BARS - 1)) <= first) ?? "year";
  const bars = Array.from({ length: MAX_BARS }, (_, back) => ({
    from: dayName(start(unit, back)),
    to: dayName(start(unit, back - 1) - 1),
  }));
  return { unit, bars: bars.filter((bar, back) => back < MIN_BARS || bar.to >= first).reverse() };
}

/** Draw one strip for each kind, as long as its share of the notes. */
function strips(notes) {
  const counts = tally(notes, (note) => note.kind);
  const kinds = KINDS.filter((kind) => counts.has(kind));
  return kinds.map((kind) => sized(h("i", { "data-kind": kind }), counts.get(kind)));
}

function chartBar({ from, to, notes }, most) {
  if (!notes.length) return h("span");
  const title = `${from === to ? from : `${from} to ${to}`}: ${counted(notes.length, "note")}`;
  const attributes = { href: address("notes", { from, to, state: "any" }), title, "aria-label": title, tabindex: -1 };
  return h("a", attributes, sized(h("span", null, strips(notes)), notes.length / most));
}

/** Name every few bars, counting back from the newest. */
function ticks(unit, bars) {
  const short = { day: "numeric", month: "short" };
  const parts = { day: short, week: short, year: { year: "numeric" } }[unit] ?? { month: "short", year: "numeric" };
  const name = new Intl.DateTimeFormat("en", { ...parts, timeZone: "UTC" }).format;
  const isNamed = (at) => (bars.length - 1 - at) % Math.ceil(bars.length / TICKS) === 0;
  const tick = (bar, at) => h("span", null, isNamed(at) && h("span", null, name(Date.parse(bar.from))));
  return h("div.ticks", { "aria-hidden": "true" }, bars.map(tick));
}

function chart() {
  const notesOn = indexed(data.notes, (note) => [note.date]);
  const isDay = (date) => /^[12]\d{3}-\d\d-\d\d$/.test(date) && Date.parse(date) && date <= data.written;
  const days = [...new Set(data.notes.map((note) => note.date))].filter(isDay).sort();
  if (!days.length) return null;
  const { unit, bars } = periods(days[0], days.at(-1));
  for (const bar of bars) bar.notes = days.filter((day) => bar.from <= day && day <= bar.to).flatMap(notesOn);
  const most = Math.max(...bars.map((bar) => bar.notes.length));
  // The chart is one stop for Tab, and the arrow keys move inside it.
  const keydown = (event) => step(event, { ArrowLeft: -1, ArrowRight: 1 }, plot.querySelectorAll("a"));
  const plot = h("div.plot", { keydown, "data-most": number(most) }, bars.map((bar) => chartBar(bar, most)));
  [...plot.querySelectorAll("a")].at(-1)?.removeAttribute("tabindex");
  const counts = tally(data.notes, (note) => note.kind);
  const entry = (kind) => link("notes", { kind, state: "any" }, kindLabel(kind), ` ${number(counts.get(kind))}`);
  const legend = KINDS.filter((kind) => counts.has(kind)).map(entry);
  return section(`Notes by ${unit}`, h("p.legend", null, legend), plot, ticks(unit, bars));
}
