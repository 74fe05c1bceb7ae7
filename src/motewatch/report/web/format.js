// Numbers and times in words, and where to put them on an axis.
// Times are microseconds, shown on the log's own clock, or else reading numbers.

const SECOND = 1e6,
  MINUTE = 60 * SECOND,
  HOUR = 60 * MINUTE,
  DAY = 24 * HOUR;
const MONTHS = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split(" ");

const naturally = new Intl.Collator("en", { numeric: true }).compare;
const whole = new Intl.NumberFormat("en", { maximumFractionDigits: 0, roundingMode: "halfEven" })
  .format;
const counted = (number, noun) => `${whole(number)} ${noun}${Math.round(number) === 1 ? "" : "s"}`;
const some = (names, most) =>
  names.slice(0, most).join(", ") +
  (names.length > most ? ` and ${whole(names.length - most)} more` : "");
const capital = (text) => text[0].toUpperCase() + text.slice(1);

function figure(value, digits = 7) {
  const rounded = Number(value.toPrecision(digits)),
    size = Math.abs(rounded);
  return size >= 1e10 || (size > 0 && size < 1e-4) ? rounded.toExponential() : String(rounded);
}

function percent(share) {
  return share === 0 ? "–" : share < 0.001 ? "<0.1%" : `${(100 * share).toFixed(1)}%`;
}

function calendar(time) {
  const date = new Date(Math.floor(time / 1000)),
    clock = date.toISOString().split("T")[1];
  const month = MONTHS[date.getUTCMonth()];
  return { year: date.getUTCFullYear(), month, day: `${date.getUTCDate()} ${month}`, clock };
}

// A time in full, with `digits` characters of its clock.
function moment(time, digits = 5) {
  if (!log.clock) return `reading ${whole(time)}`;
  const { year, day, clock } = calendar(time);
  return `${day} ${year} ${clock.slice(0, digits)}${log.zoned ? " UTC" : ""}`;
}

// A time without what the whole log shares.
function briefly(time) {
  if (!log.clock) return whole(time);
  const { year, day, clock } = calendar(time);
  return `${day} ${log.grid.end - log.grid.start > 330 * DAY ? year : clock.slice(0, 5)}`;
}

function period(start, end, digits) {
  const ends = [moment(start, digits), moment(end, digits)];
  return [...new Set(ends)].join(" to ");
}

// A time as ISO 8601 writes it, with no zone, to the microsecond.
function isoTime(time) {
  time = Math.round(time);
  if (!log.clock) return String(time);
  const seconds = Math.floor(time / SECOND),
    rest = String(time - seconds * SECOND).padStart(6, "0");
  return new Date(1000 * seconds).toISOString().slice(0, -5) + `.${rest}`.replace(/\.?0*$/, "");
}

function timeFrom(text) {
  if (!log.clock) return Number.parseFloat(text);
  const [seconds, fraction = "0"] = text.split(".");
  return 1000 * Date.parse(`${seconds}Z`) + Math.round(SECOND * Number(`0.${fraction}`));
}

function lasting(length) {
  if (!log.clock) return counted(length, "reading");
  const [size, name] =
    [
      [DAY, "days"],
      [HOUR, "h"],
      [MINUTE, "min"],
    ].find(([s]) => length >= 2 * s) ?? [];
  return size
    ? `${whole(length / size)} ${name}`
    : `${figure(length / SECOND, length < SECOND ? 2 : 3)} s`;
}

// The least of 1, 2 or 5 times a power of ten that is no less than `least`.
function roundStep(least) {
  const power = 10 ** Math.floor(Math.log10(least));
  return [1, 2, 5, 10].find((factor) => factor * power >= least) * power;
}

function multiples(step, low, high) {
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, k) => (first + k) * step);
}

const TIME_STEPS = [
  ...[1, 2, 5, 15, 30].map((n) => n * SECOND),
  ...[1, 2, 5, 15, 30].map((n) => n * MINUTE),
  ...[1, 2, 3, 6, 12].map((n) => n * HOUR),
  ...[1, 2, 4, 7, 14].map((n) => n * DAY),
];

// At most about `most` round times, each as [time, label].
function timeTicks(start, end, most) {
  const least = Math.max((end - start) / most, 1);
  if (!log.clock) return multiples(roundStep(least), start, end).map((time) => [time, whole(time)]);
  const step = least < SECOND / 2 ? roundStep(least) : TIME_STEPS.find((size) => size >= least);
  if (!step) return monthTicks(start, end, least / (30 * DAY));
  return multiples(step, start, end).map((time) => {
    const { day, clock } = calendar(time);
    return [time, time % DAY ? clock.slice(0, step < SECOND ? 12 : step < MINUTE ? 8 : 5) : day];
  });
}

function monthTicks(start, end, least) {
  const step =
    [1, 2, 3, 6].find((size) => size >= least) ?? 12 * roundStep(Math.max(least / 12, 1));
  const months = (date) => 12 * date.getUTCFullYear() + date.getUTCMonth();
  return multiples(step, months(new Date(start / 1000)) + 1, months(new Date(end / 1000))).map(
    (n) => {
      const time = 1000 * new Date(0).setUTCFullYear(0, n),
        { year, month } = calendar(time);
      return [time, step < 12 ? `${month} ${year}` : String(year)];
    },
  );
}
