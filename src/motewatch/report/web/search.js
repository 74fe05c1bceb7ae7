// Searching the incidents by node, number, date and word.

const MONTH =
  "(jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)";
const monthFrom = (name) => MONTHS.findIndex((month) => name.startsWith(month.toLowerCase()));
const literally = (text) =>
  text.replace(/[^\w\s]/g, (sign) => (sign < "\x7f" ? `\\${sign}` : sign));
const plainly = (text) => text.toLowerCase().replace(/(?<=\d),(?=\d{3})/g, "");
const spaced = (pattern) => new RegExp(`(?<=^|\\s)${pattern}(?=[\\s,;:.]|$)`, "g");

// Whether an incident overlaps a day, or with none a month; with no year, in any year.
function during(year, month, day) {
  return ({ start, end }) => {
    for (let y = Number(year ?? calendar(start).year); y <= (year ?? calendar(end).year); y++) {
      const from = Date.UTC(y, month, day ?? 1),
        to = day ? Date.UTC(y, month, Number(day) + 1) : Date.UTC(y, month + 1);
      if (start < 1000 * to && end >= 1000 * from) return true;
    }
    return false;
  };
}

const DATES = [
  ["(\\d{4})-(\\d\\d?)(?:-(\\d\\d?))?", (year, month, day) => during(year, month - 1, day)],
  [`(\\d\\d?) ${MONTH}(?: (\\d{4}))?`, (day, month, year) => during(year, monthFrom(month), day)],
  [`${MONTH} (\\d\\d?)(?:,? (\\d{4}))?`, (month, day, year) => during(year, monthFrom(month), day)],
  [`${MONTH} (\\d{4})`, (month, year) => during(year, monthFrom(month))],
];

function textOf(incident) {
  const { id, kind, severity, nodes, start, end, explanation } = incident;
  const about = [...nodes.map(({ name }) => name), ...channelsOf(incident), period(start, end)];
  return (incident.text ??= plainly(
    [id, kind, SEVERITIES[severity], explanation, ...about].join(" "),
  ));
}

// A number or a name is found whole, so that 4 is not found in 14, nor n1 in n10.
function wordTest(word, names) {
  if (/^[-+]?\d+(\.\d*)?$/.test(word)) {
    const number = new RegExp(
      `(?<![\\w.:])${literally(word)}${word.includes(".") ? "" : "(?![\\d:])"}`,
    );
    return (incident) => number.test(textOf(incident));
  }
  const pattern = new RegExp(
    names.has(word) ? `(?<!\\w)${literally(word)}(?!\\w)` : literally(word),
  );
  const dated = log.clock && spaced(MONTH).test(word) && during(undefined, monthFrom(word));
  return (incident) => pattern.test(textOf(incident)) || (dated && dated(incident));
}

// The tests that an incident must pass to be found.
function searchTests(query) {
  let rest = query.toLowerCase().trim().replace(/\s+/g, " ");
  const tests = [];
  const take = (pattern, test) => {
    rest = rest.replace(spaced(pattern), (found, ...groups) => {
      const made = test(...groups.slice(0, -2));
      return made ? (tests.push(made), "") : found;
    });
  };
  const nodes = log.names.map((name) => name.toLowerCase()).filter((name) => rest.includes(name));
  const onNode = (name) => (incident) =>
    incident.nodes.some((node) => node.name.toLowerCase() === name);
  for (const name of nodes.sort((a, b) => b.length - a.length)) {
    take(`node:? ?${literally(name)}`, () => onNode(name));
  }
  take("node:? (\\d+)", onNode);
  take("(?:#|incident #?)(\\d+)", (id) => (incident) => incident.id === Number(id));
  const names = new Set([...nodes, ...log.channels.map((name) => name.toLowerCase())]);
  if (log.clock && !names.has(rest)) for (const [pattern, test] of DATES) take(pattern, test);
  const words = plainly(rest).split(" ").filter(Boolean);
  return [...tests, ...words.map((word) => wordTest(word, names))];
}
