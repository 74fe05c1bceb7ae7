// The chart of one channel of one node.

const MARGIN = { left: 52, right: 8, top: 8, bottom: 22 };

// `view` holds the time range, which it may share with other charts.
class Chart {
  constructor(view, node, channel, { height, incident }) {
    Object.assign(this, { view, height, incident, series: seriesOf(node, channel) });
    this.neighbours = incident ? neighboursOf(node, channel) : [];
    const unit = log.units[channel];
    const name =
      log.channels[channel] +
      (log.channels[channel].includes(`(${unit})`) || !unit ? "" : ` (${unit})`);
    const help = "Plus and minus zoom, the arrows move, and with Shift they step through readings.";
    this.canvas = surface(`${name} of node ${node.name}. ${help}`, height, (pen, w) =>
      this.draw(pen, w),
    );
    this.note = span("muted");
    this.figure = element("figure", {}, element("figcaption", {}, name, this.note), this.canvas);
    this.listen();
  }

  // The points in view, and `extra` more on each side.
  visible({ times }, extra = 0) {
    const first = firstFrom(times, this.view.start),
      end = firstFrom(times, this.view.end + 1);
    return [Math.max(first - extra, 0), Math.min(end + extra, times.length)];
  }

  // Fits the node, and as much of its band as does not flatten it. A neighbour's own fault may run off the chart.
  valueRange([first, end]) {
    const { values, expected } = this.series,
      leeway = this.series.leeway || 0;
    let low = Infinity,
      high = -Infinity;
    for (let k = first; k < end; k++) {
      const usual = Number.isNaN(expected[k]) ? values[k] : expected[k];
      low = Math.min(low, values[k], usual);
      high = Math.max(high, values[k], usual);
    }
    const room = Math.min(leeway, 0.4 * (high - low) || leeway) + 0.06 * (high - low);
    const margin = Math.max(room, 1e-6 * Math.abs(high)) || 1;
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
    this.describe(inside);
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
    drawFlags(pen, series, shown, x, y, this.incident ? 2.8 : 2.2);
    const at = this.pointed;
    if (at !== undefined) symbol(pen, "link", x(series.times[at]), y(series.values[at]), 4);
    pen.globalAlpha = 0.15;
    if (this.drag) box(pen, "link", this.drag[0], top, this.drag[1] - this.drag[0], bottom - top);
  }

  // The band around what the neighbours predict; for a lone sensor, its usual range.
  drawExpected(pen, shown) {
    const { series, x, y } = this,
      [low, high] = series.usual.map(y);
    // Of an unusual value no more was expected than the channel's median, which is no prediction.
    const predicted = series.expected.map((value, k) =>
      log.kinds[series.marks[k] >> 3] === "unusual" ? NaN : value,
    );
    pen.globalCompositeOperation = "destination-over";
    if (series.leeway > 0) drawBand(pen, series.leeway, pieces(series, predicted, shown, x), y);
    else box(pen, "band", x.left, high, x.right - x.left, low - high);
    pen.globalCompositeOperation = "source-over";
    if (!this.incident || series.leeway > 0) return;
    const instead = series.expected.map((value, k) => (series.marks[k] % 8 > PASS ? value : NaN));
    pen.setLineDash([1, 4]);
    drawLine(pen, "healthy", 2, pieces(series, instead, shown, x), y);
    pen.setLineDash([]);
  }

  // Shade the silences, and rule a bar above the incident.
  shade(pen, top, bottom) {
    const cover = (fill, { start, end }, y, height) => {
      if (end < this.view.start || start > this.view.end) return;
      const [left, right] = [start, end].map((time) =>
        clamp(this.x(time), this.x.left, this.x.right),
      );
      box(pen, fill, left - 1, y, right - left + 2, height);
    };
    pen.globalAlpha = 0.6;
    for (const other of this.series.node.incidents) {
      if (other.kind === "silent") cover("rule", other, top, bottom - top);
    }
    pen.globalAlpha = 1;
    if (this.incident) cover("muted", this.incident, top - 5, 3);
  }

  describe([first, end]) {
    const { times, thinned, node } = this.series,
      interval = log.intervals[node.row];
    let close = 0;
    for (let k = first + 1; k < end; k++) close += times[k] - times[k - 1] < 1.5 * interval;
    const sparse = thinned && (this.view.end - this.view.start) / log.grid.stretch < 200;
    this.note.textContent =
      sparse && close < 0.7 * (end - first) ? " · thinned here to its highs and lows" : "";
  }

  // Tell of one reading.
  point(at) {
    const { times, values, expected, marks, channel, node } = this.series;
    if (!(at in times)) return;
    const verdict = [log.states[marks[at] % 8], log.kinds[marks[at] >> 3]];
    const usual =
      expected[at] === values[at] || Number.isNaN(expected[at])
        ? ""
        : `, expected ${figure(expected[at], 5)}`;
    const when = moment(times[at], log.intervals[node.row] < SECOND ? 12 : 8);
    const text = `${when}\n${amount(channel, values[at])}${usual}\n${[...new Set(verdict)].filter(Boolean).join(": ")}`;
    const { left, top } = this.canvas.getBoundingClientRect();
    this.pointed = at;
    this.canvas.redraw();
    showTip(text, left + this.x(times[at]), top + this.y(values[at]));
  }

  nearest({ offsetX, offsetY }) {
    const { times, values } = this.series,
      [first, end] = this.visible(this.series);
    let best,
      least = Infinity;
    for (let k = first; k < end; k++) {
      const distance = Math.hypot(4 * (this.x(times[k]) - offsetX), this.y(values[k]) - offsetY);
      if (distance < least) [best, least] = [k, distance];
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
      if (!this.drag) return this.point(this.nearest(event));
      this.drag[1] = event.offsetX;
      canvas.redraw();
    };
    canvas.onpointerup = (event) => {
      const [from, to] = this.drag?.sort((a, b) => a - b) ?? [0, 0];
      forget();
      if (to - from > 8) view.show(this.x.back(from), this.x.back(to));
      else this.point(this.nearest(event));
    };
    canvas.onkeydown = (event) => {
      const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
      const factor = { "+": 0.5, "=": 0.5, "-": 2 }[event.key],
        [first, end] = this.visible(this.series);
      if (event.ctrlKey || event.metaKey || event.altKey) return;
      if (step && event.shiftKey)
        this.point(clamp((this.pointed ?? first - step) + step, first, end - 1));
      else if (step) view.move(step);
      else if (factor) view.zoom(factor);
      else if (event.key === "0") view.reset();
      else return;
      event.preventDefault();
    };
  }
}
