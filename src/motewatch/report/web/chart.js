// The chart of one channel of one node.

const MARGIN = { left: 52, right: 8, top: 8, bottom: 22 };

const LEAST_SHARE = 0.45; // of the height, which the values keep however wide the band is
const MOST_FILLED = 0.8; // of the height: a band that covers more says nothing, and is left out

// `view` holds the time range, which it may share with other charts.
class Chart {
  constructor(view, node, channel, { height, incident }) {
    Object.assign(this, { view, height, incident, series: seriesOf(node, channel) });
    this.filled = filledOf(node, channel);
    this.neighbours = incident ? neighboursOf(node, channel) : [];
    const unit = log.units[channel];
    const name =
      log.titles[channel] +
      (log.titles[channel].includes(`(${unit})`) || !unit ? "" : ` (${unit})`);
    const help = "Plus and minus zoom, the arrows move, and with Shift they step through readings.";
    this.keys = new Set(); // of the legend, for what was drawn
    this.canvas = surface(`${name} of node ${node.name}. ${help}`, height, (pen, width) => {
      const { times, total } = this.series;
      const held = `thinned to ${whole(times.length)} of its ${whole(total)} values, keeping highs and lows`;
      this.remarks = !log.whole && times.length < total ? [held] : [];
      this.keys.clear();
      this.draw(pen, width);
      this.note.textContent = this.remarks.map((remark) => ` · ${remark}`).join("");
      view.explain();
    });
    this.note = span("muted");
    this.figure = element("figure", {}, element("figcaption", {}, name, this.note), this.canvas);
    this.listen();
  }

  // The points in view, and `extra` more on each side.
  visible({ times }, extra = 0) {
    const [first, end] = pointsWithin(times, this.view.start, this.view.end);
    return [Math.max(first - extra, 0), Math.min(end + extra, times.length)];
  }

  // Fits the values, what was expected or filled in their place, and the band if there is room.
  valueRange([first, end]) {
    const { values, expected, marks, leeway } = this.series;
    let low = Infinity,
      high = -Infinity;
    const fit = (value) => {
      if (value < low) low = value;
      if (value > high) high = value;
    };
    for (let k = first; k < end; k++) {
      fit(values[k]);
      if (marks[k] % 8 > PASS) fit(expected[k]);
    }
    this.filled.values.subarray(...this.visible(this.filled)).forEach(fit);
    const roomy = high - low >= LEAST_SHARE * (high - low + 2 * leeway);
    const margin = Math.max((roomy ? leeway : 0) + 0.08 * (high - low), 1e-6 * Math.abs(high)) || 1;
    return [low - margin, high + margin];
  }

  draw(pen, width) {
    const { series, view } = this,
      top = MARGIN.top,
      bottom = this.height - MARGIN.bottom;
    const x = (this.x = scale(view.start, view.end, MARGIN.left, width - MARGIN.right));
    const inside = this.visible(series),
      shown = this.visible(series, 1);
    this.shade(pen, top, bottom);
    timeAxis(pen, x, top, bottom);
    if (!series.times.length) return label(pen, "No values", width / 2, bottom / 2, "center");
    const y = (this.y = scale(
      ...this.valueRange(inside[1] - inside[0] > 1 ? inside : shown),
      bottom,
      top,
    ));
    for (const value of multiples(
      roundStep(((y.to - y.from) * 30) / (bottom - top)),
      y.from,
      y.to,
    )) {
      const text = figure(value, 9);
      box(pen, "rule", x.left, Math.round(y(value)), x.right - x.left, 1);
      label(
        pen,
        text.length > 7 && !(value % 1000) ? value.toExponential() : text,
        x.left - 5,
        y(value),
        "right",
      );
    }

    pen.beginPath();
    pen.rect(x.left, top, x.right - x.left + 3, bottom - top);
    pen.clip();
    this.drawExpected(pen, shown);
    for (const other of this.neighbours) {
      drawLine(pen, "neighbour", 1, pieces(other, other.values, this.visible(other, 1), x), y);
    }
    drawLine(pen, "ink", 1.2, pieces(series, series.values, shown, x), y);
    if (inside[1] - inside[0] < (x.right - x.left) / 5) {
      for (let k = inside[0]; k < inside[1]; k++)
        symbol(pen, "ink", x(series.times[k]), y(series.values[k]), 1.6);
    }
    drawFlags(pen, series, shown, x, y, this.incident ? 2.8 : 2.2);
    this.drawFilled(pen);
    for (const mark of new Set(series.marks.subarray(...inside)))
      this.keys.add(STATE_COLOURS[mark % 8]);
    if (this.pointed) symbol(pen, "link", x(this.pointed.time), y(this.pointed.value), 4);
    pen.globalAlpha = 0.15;
    if (this.drag) box(pen, "link", this.drag[0], top, this.drag[1] - this.drag[0], bottom - top);
  }

  // The band around what the neighbours predict; for a lone sensor, its usual range.
  drawExpected(pen, shown) {
    const { series, x, y } = this,
      together = series.leeway > 0;
    const [low, high] = series.usual.map((value) => clamp(value, y.from, y.to));
    const banded = (together ? 2 * series.leeway : high - low) <= MOST_FILLED * (y.to - y.from);
    pen.globalCompositeOperation = "destination-over";
    if (banded && together) drawBand(pen, series.leeway, pieces(series, series.expected, shown, x), y);
    else if (banded) box(pen, "band", x.left, y(high), x.right - x.left, y(low) - y(high));
    pen.globalCompositeOperation = "source-over";
    if (banded && (together || high > low)) this.keys.add(together ? "band" : "usual");
    if (together && !banded)
      this.remarks.push(`the band, ±${figure(series.leeway, 2)}, is too wide to draw`);
    if (together ? banded : !this.incident) return;
    const flagged = (value, k) => (series.marks[k] % 8 > PASS ? value : NaN);
    const parts = pieces(series, together ? series.expected : series.expected.map(flagged), shown, x);
    drawLine(pen, "guess", 1.5, parts, y);
    if (parts.length) this.keys.add("guess");
  }

  // Shade the gaps and what notes cover, and rule a bar above the incident.
  shade(pen, top, bottom) {
    const { node, channel } = this.series;
    const cover = (fill, { start, end }, y, height) => {
      if (end < this.view.start || start > this.view.end) return;
      const [left, right] = [start, end].map((time) =>
        clamp(this.x(time), this.x.left, this.x.right),
      );
      box(pen, fill, left - 1, y, right - left + 2, height);
      this.keys.add(fill);
    };
    pen.globalAlpha = 0.6;
    for (const member of node.members) {
      if (isGap(member, channel)) cover("rule", member, top, bottom - top);
    }
    pen.globalAlpha = 0.2;
    const { stretch } = this.view;
    if (stretch?.channels.includes(channel)) cover("link", stretch, top, bottom - top);
    pen.globalAlpha = 1;
    for (const note of notesOn(node, channel)) cover("noted", note, bottom - 4, 4);
    for (const member of this.incident?.members ?? []) {
      const here = member.node === node && (member.channel ?? channel) === channel;
      if (here) cover("muted", member, top - 5, 3);
    }
  }

  // What was filled in, as rings.
  drawFilled(pen) {
    const { times, values } = this.filled,
      [first, end] = this.visible(this.filled);
    Object.assign(pen, { strokeStyle: colour("filled"), lineWidth: 1 }).beginPath();
    for (let k = first, last = [-9, -9]; k < end; k++) {
      const [across, down] = [this.x(times[k]), this.y(values[k])];
      if (Math.hypot(across - last[0], down - last[1]) < 3) continue;
      pen.moveTo(across + 2.2, down);
      pen.arc(across, down, 2.2, 0, 2 * Math.PI);
      last = [across, down];
    }
    pen.stroke();
    if (end > first) this.keys.add("filled");
  }

  // Tell of one reading, or of a filled value.
  point(at, series = this.series) {
    if (!(at in series.times)) return;
    const { node, channel } = this.series,
      [time, value] = [series.times[at], series.values[at]];
    const lines = [moment(time, log.intervals[node.row] < SECOND ? 12 : 8), amount(channel, value)];
    if (series === this.filled) lines.push(`filled: ${log.methods[series.methods[at]]}`);
    else {
      const [expected, mark] = [series.expected[at], series.marks[at]];
      const told = series.leeway > 0 || mark % 8 > PASS;
      if (told && expected !== value && !Number.isNaN(expected))
        lines[1] += `, expected ${figure(expected, 5)}`;
      lines.push(
        [...new Set([log.states[mark % 8], log.kinds[mark >> 3]])].filter(Boolean).join(": "),
      );
    }
    const note = notesOn(node, channel).findLast(
      ({ start, end }) => start <= time + log.slack && time <= end,
    );
    if (note) lines.push(noteText(note));
    const { left, top } = this.canvas.getBoundingClientRect();
    this.pointed = { at, time, value };
    this.canvas.redraw();
    showTip(lines.join("\n"), left + this.x(time), top + this.y(value));
  }

  nearest({ offsetX, offsetY }) {
    let best = [],
      least = Infinity;
    for (const series of [this.series, this.filled]) {
      const { times, values } = series,
        [first, end] = this.visible(series);
      for (let k = first; k < end; k++) {
        const distance = Math.hypot(4 * (this.x(times[k]) - offsetX), this.y(values[k]) - offsetY);
        if (distance < least) [best, least] = [[k, series], distance];
      }
    }
    return best;
  }

  listen() {
    const { canvas, view } = this;
    const forget = () => {
      this.pointed = this.drag = undefined;
      hideTip();
      canvas.redraw();
    };
    Object.assign(canvas, {
      tabIndex: 0,
      onblur: forget,
      onpointercancel: forget,
      ondblclick: () => view.reset(),
    });
    canvas.onpointerleave = (event) => event.pointerType === "mouse" && forget();
    canvas.onpointerdown = (event) => {
      this.drag = [event.offsetX, event.offsetX];
      canvas.setPointerCapture(event.pointerId);
    };
    canvas.onpointermove = (event) => {
      if (!this.drag) return this.point(...this.nearest(event));
      this.drag[1] = event.offsetX;
      canvas.redraw();
    };
    canvas.onpointerup = (event) => {
      const [from, to] = this.drag?.sort((a, b) => a - b) ?? [0, 0];
      forget();
      if (to - from > 8)
        view.dragged(this.x.back(from), this.x.back(to), this.series.channel, event.shiftKey);
      else this.point(...this.nearest(event));
    };
    canvas.onkeydown = (event) => {
      const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
      const factor = { "+": 0.5, "=": 0.5, "-": 2 }[event.key],
        [first, end] = this.visible(this.series);
      if (event.ctrlKey || event.metaKey || event.altKey) return;
      if (step && event.shiftKey)
        this.point(clamp((this.pointed?.at ?? first - step) + step, first, end - 1));
      else if (step) view.move(step);
      else if (factor) view.zoom(factor);
      else if (event.key === "0") view.reset();
      else return;
      event.preventDefault();
    };
  }
}
