// Building the page. Strings become text nodes and never markup.

const byId = (id) => document.getElementById(id);
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter(Boolean));
  return made;
}

const span = (className, ...children) => element("span", { className }, ...children);
const legend = (...keys) => element("div", { className: "legend" }, ...keys);
const button = (text, title, onclick) =>
  element("button", { title, ariaLabel: title, onclick }, text);

function menu(id, ariaLabel, options, onchange) {
  const made = element("select", { id, ariaLabel, onchange });
  for (const text of options) made.add(new Option(text, text));
  return made;
}

function showTip(text, x, y) {
  const tip = Object.assign(byId("tip"), { textContent: text ?? "", hidden: !text });
  tip.style.left = "0";
  const left = clamp(x - tip.offsetWidth / 2, 4, innerWidth - tip.offsetWidth - 20);
  Object.assign(tip.style, {
    left: `${left}px`,
    top: `${Math.max(y - tip.offsetHeight - 14, 4)}px`,
  });
}

const hideTip = () => (byId("tip").hidden = true);

// A table that sorts, and shows a page at a time so that its length costs nothing.
// A column has a `name`, a `cell` and a sorting `key` for each item, and perhaps a `style`.
class Table {
  constructor(parent, { columns, size, noun, choose }) {
    Object.assign(this, { columns, size, noun, choose, items: [], first: 0, order: {} });
    this.heads = columns.map((column, k) => {
      const sorter = element("button", { onclick: () => this.sortBy(k) }, column.name);
      return element("th", { className: column.style ?? "", scope: "col" }, sorter);
    });
    this.body = element("tbody");
    this.count = span("muted");
    this.back = button("‹", "Previous page", () => this.turnTo(this.first - size));
    this.next = button("›", "Next page", () => this.turnTo(this.first + size));
    const head = element("thead", {}, element("tr", {}, ...this.heads));
    const table = element("table", { className: "stacking" }, head, this.body);
    parent.append(
      element("div", { className: "scroll" }, table),
      element("div", { className: "controls" }, this.count, this.back, this.next),
    );
  }

  show(items) {
    const { column, direction } = this.order,
      key = this.columns[column]?.key;
    const compare = (a, b) => (typeof a === "string" ? naturally(a, b) : a - b);
    const order = direction > 0 ? "ascending" : "descending";
    this.heads.forEach((head, k) => (head.ariaSort = k === column ? order : null));
    this.items = key ? items.toSorted((a, b) => direction * compare(key(a), key(b))) : items;
    this.given = items;
    this.turnTo(0);
  }

  sortBy(column) {
    const { order } = this,
      natural = this.columns[column].descending ? -1 : 1;
    Object.assign(order, {
      column,
      direction: column === order.column ? -order.direction : natural,
    });
    this.show(this.given);
  }

  // Mark an item as the chosen one, and turn to its page.
  mark(item) {
    const at = this.items.indexOf(item),
      focused = this.body.contains(document.activeElement);
    this.chosen = item;
    this.turnTo(at < 0 ? this.first : at - (at % this.size));
    if (focused) this.body.children[at - this.first]?.focus({ preventScroll: true });
  }

  turnTo(first) {
    const total = this.items.length,
      end = Math.min(first + this.size, total);
    this.first = first;
    this.body.replaceChildren(...this.items.slice(first, end).map((item) => this.row(item)));
    const part = total > this.size ? `${whole(first + 1)}–${whole(end)} of ` : "";
    this.count.textContent = part + counted(total, this.noun);
    this.back.disabled = first === 0;
    this.next.disabled = end === total;
    this.back.hidden = this.next.hidden = total <= this.size;
  }

  row(item) {
    const cells = this.columns.map(({ cell, style = "" }) =>
      element("td", { className: style }, cell(item)),
    );
    const onkeydown = (event) => {
      if (event.target !== event.currentTarget) return;
      const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
      if (step) this.focus(this.items.indexOf(item) + step);
      else if (event.key === "Enter" || event.key === " ") this.choose(item);
      else return;
      event.preventDefault();
    };
    const ariaCurrent = String(item === this.chosen),
      onclick = () => this.choose(item);
    return element("tr", { tabIndex: 0, ariaCurrent, onclick, onkeydown }, ...cells);
  }

  focus(at) {
    if (!this.items[at]) return;
    this.turnTo(at - (at % this.size));
    this.body.children[at - this.first].focus();
  }
}
