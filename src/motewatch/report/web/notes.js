// Notes: those that the scan was given, those made here, and saving them as the notes table.

const NOTE_COLUMNS = ["node", "channel", "start", "end", "action", "by", "reason"];
const DONE = { accept: "accepted", reject: "rejected", mute: "muted" };

let made = []; // the notes made here, which this browser keeps until a scan has been given them
let author = "";
let showNotes;

const noteKey = (note) => JSON.stringify(NOTE_COLUMNS.slice(0, 5).map((name) => note[name]));
const storageKey = () => `motewatch ${location.pathname} ${log.grid.start}`;

// Whether reloading would lose something.
const hasUnsaved = () =>
  [...document.querySelectorAll('[name="reason"]')].some((input) => input.value) ||
  Boolean(document.querySelector('[aria-pressed="true"]'));

function recallNotes() {
  try {
    ({ made, author } = JSON.parse(localStorage.getItem(storageKey())) ?? { made, author });
  } catch {
    // Where a browser keeps nothing, notes last as long as the page is open.
  }
  const given = new Set(log.notes.map(noteKey));
  made = made.filter((note) => !given.has(noteKey(note)));
}

function keepNotes(notes) {
  made = notes;
  try {
    localStorage.setItem(storageKey(), JSON.stringify({ made, author }));
  } catch {
    // As above.
  }
  showNotes();
  for (const canvas of document.querySelectorAll("figure canvas")) canvas.redraw();
}

// The notes that hold for a sensor, each with the time for which it does.
function notesOn(node, channel) {
  return [...log.notes, ...made]
    .filter((note) => (note.node ?? node.name) === node.name)
    .filter((note) => (note.channel ?? log.channels[channel]) === log.channels[channel])
    .map((note) => ({
      ...note,
      start: note.start ?? -Infinity,
      end: note.until ?? note.end ?? Infinity,
    }));
}

function noteText({ action, by, reason, line }) {
  const who = by ? ` by ${by}` : "";
  return `${DONE[action] ?? action}${who}${reason ? `: ${reason}` : ""}${line ? "" : " (not yet scanned)"}`;
}

// From point `first` to point `last` of a series, in whole seconds if that takes in no other.
function exactly({ node, channel, times }, first, last) {
  const [start, end] = [times[first], times[last] + log.slack];
  const unit = log.clock ? SECOND : 1,
    [early, late] = [Math.floor(start / unit) * unit, Math.ceil(end / unit) * unit];
  return {
    node: node.name,
    channel: log.channels[channel],
    start: times[first - 1] + log.slack >= early ? start : early,
    end: times[last + 1] <= late ? end : late,
  };
}

// What a note on an incident covers: its flagged values and, where the page holds them, no other.
function stretchesOf({ node, channel, start, end }) {
  if (!log.whole) return [{ node: node.name, channel: log.channels[channel], start, end }];
  const series = seriesOf(node, channel),
    [first, stop] = pointsWithin(series.times, start, end);
  const flagged = (k) => k < stop && series.marks[k] >> 3 > 0,
    found = [];
  for (let k = first; k < stop; k++) {
    if (!flagged(k)) continue;
    const from = k;
    while (flagged(k + 1)) k++;
    found.push(exactly(series, from, k));
  }
  return found;
}

// Asks why and who, and then makes a note of each of `stretches()`. `actions` are [action, label].
function decisionForm(prompt, actions, stretches, done) {
  const field = (name, placeholder, value) =>
    element("input", { name, placeholder, ariaLabel: placeholder, value, maxLength: 500 });
  const reason = field("reason", "Reason", ""),
    by = field("by", "Your name", author),
    status = element("small", { role: "status" }, prompt);
  const buttons = actions.map(([action, text]) =>
    button(text, text, () => {
      reason.required = true;
      reason.value = reason.value.trim();
      if (!reason.reportValidity()) return;
      author = by.value.trim();
      const said = { action, by: author, reason: reason.value };
      const fresh = stretches().map((stretch) => ({ ...stretch, ...said }));
      const places = new Set(fresh.map((note) => noteKey({ ...note, action: "" })));
      keepNotes([
        ...made.filter((note) => !places.has(noteKey({ ...note, action: "" }))),
        ...fresh,
      ]);
      Object.assign(reason, { required: false, value: "" });
      status.replaceChildren(`${capital(noteText(said))}. `, link("Save the notes", "notes", {}));
      done?.(status);
    }),
  );
  const controls = element("div", { className: "controls" }, reason, by, ...buttons);
  return element("div", { className: "decision" }, status, controls);
}

const JUDGEMENTS = [
  ["accept", "Accept the values"],
  ["reject", "Reject the values"],
];

function incidentForm({ kind, members }) {
  if (kind === "battery") return "";
  if (kind !== "silent" && kind !== "missing") {
    const which = log.whole ? "Its flagged values" : "All values from its start to its end";
    const prompt = `${which}: accept them as real, or reject them as wrong.`;
    return decisionForm(prompt, JUDGEMENTS, () => members.flatMap(stretchesOf));
  }
  // There are no values to judge. The ends of a gap are readings, which stay as they are.
  const gap = ({ node, channel, start, end }) => ({
    node: node.name,
    channel: log.channels[channel] ?? null,
    start: start + 1,
    end: kind === "silent" ? (end < log.grid.end ? end - 1 : null) : end,
  });
  const prompt = "If it was switched off or taken away, say so.";
  return decisionForm(prompt, [["retired", "Accept the gap"]], () => members.map(gap));
}

function stretchForm(node, { start, end, channels }, done) {
  const unit = log.clock && end - start > 2 * MINUTE ? SECOND : 1;
  [start, end] = [Math.floor(start / unit) * unit, Math.ceil(end / unit) * unit];
  const names = channels.map((channel) => log.channels[channel]);
  const prompt = `Every value of ${some(names, 4)} on node ${node.name}, ${period(start, end, 8)}:`;
  return decisionForm(
    prompt,
    JUDGEMENTS,
    () => names.map((channel) => ({ node: node.name, channel, start, end })),
    done,
  );
}

// A cell of CSV. An apostrophe keeps a spreadsheet from running it as a formula.
function cellOf(text) {
  const safe = /^\s*[=+\-@]/.test(text) && !/^[+-]?[\d.]+$/.test(text) ? `'${text}` : text;
  return /[",;\n\r]/.test(safe) ? `"${safe.replaceAll('"', '""')}"` : safe;
}

function saveNotes(notes, download) {
  const time = (value) => (value === null ? "" : isoTime(value) + (log.zoned ? "Z" : ""));
  const cells = (note) =>
    NOTE_COLUMNS.map((name) =>
      name === "start" || name === "end" ? time(note[name]) : cellOf(note[name] ?? ""),
    );
  const text = [NOTE_COLUMNS, ...notes.map(cells)].map((row) => `${row.join(",")}\n`).join("");
  const href = URL.createObjectURL(new Blob([text], { type: "text/csv" }));
  element("a", { href, download }).click();
}

function revealNote(note) {
  const [start, end] = [note.start ?? log.grid.start, note.until ?? note.end ?? log.grid.end];
  const margin = Math.max((end - start) / 2, log.grid.column);
  const range = rangeText(start - margin, end + margin);
  goTo("series", { node: note.node ?? "", channel: note.channel ?? "", range });
}

function startNotes() {
  const text = (name, otherwise) => ({
    name: capital(name),
    cell: (note) => note[name] ?? otherwise,
    key: (note) => note[name] ?? "",
  });
  const time = (name) => ({
    name: capital(name),
    cell: (note) => (note[name] === null ? "–" : moment(note[name])),
    key: (note) => note[name] ?? 0,
  });
  const undo = (note) =>
    button("Undo", "Take this note back", (event) => {
      event.stopPropagation();
      keepNotes(made.filter((other) => other !== note));
    });
  const source = {
    name: "From",
    cell: (n) => (n.line ? `line ${n.line}` : undo(n)),
    key: (n) => n.line ?? 0,
  };
  const columns = [
    text("node", "all"),
    text("channel", "all"),
    text("action"),
    time("start"),
    time("end"),
  ];
  columns.push(text("by"), text("reason"), source);
  const table = new Table(byId("noted"), { size: 8, noun: "note", columns, choose: revealNote });
  const saving = [
    button("Save notes.csv", "Save all notes", () =>
      saveNotes([...log.notes, ...made], "notes.csv"),
    ),
    button("Save the new rows only", "Save the new notes", () => saveNotes(made, "new-notes.csv")),
    button(
      "Undo all",
      "Take all new notes back",
      () => confirm("Take all new notes back?") && keepNotes([]),
    ),
  ];
  saving[0].className = "main";
  saving[1].hidden = !log.notes.length;
  const kept = log.notes.length
    ? " It holds the notes above, without comments or further columns of your file."
    : "";
  byId("saving").append(span("muted", `Then scan again with --notes notes.csv.${kept}`), ...saving);
  showNotes = () => {
    const given = log.notes.length
      ? `The scan was given ${counted(log.notes.length, "note")}. `
      : "";
    byId("about-notes").textContent = made.length
      ? `${given}${counted(made.length, "new note")} will change the flags once saved and scanned with.`
      : `${given}To overrule a flag, accept or reject an incident, or mark a stretch of a chart.`;
    byId("noted").hidden = !log.notes.length && !made.length;
    byId("saving").hidden = !made.length;
    table.show([...made.toReversed(), ...log.notes]);
  };
  showNotes();
}
