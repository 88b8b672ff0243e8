
/** One run's lanes on one time axis, with a cursor that the pointer and the keyboard move. */
class Timeline {
  /** @param {HTMLElement} holder */
  constructor(holder) {
    const { end, series, marks } = /** @type {{end: number, series: Series, marks: Mark[]}} */ (dataOf(holder));
    this.series = series;
    this.allMarks = marks;
    this.end = Math.max(end, ...marks.filter(({ link }) => link).map(({ seconds }) => seconds)) || 1;
    this.period = { from: 0, to: this.end };
    this.cursor = 0;
    /** @type {number | undefined} Where a drag began. */
    this.anchor = undefined;
    /** @type {Lane[]} */
    this.lanes = [];
    /** @type {Mark[]} */
    this.marks = [];
    this.services = series.services ?? [{ name: "", sent: undefined, failed: undefined }];

    const isFailing = (/** @type {Service} */ { name }) => marks.some(({ kind, service }) => kind === "fail" && service === name);
    this.choice = /** @type {HTMLSelectElement} */ (make("select", { "aria-label": "Service" },
      ...this.services.map((service) => make("option", {}, (service.name || "RayClusters with no service") + (isFailing(service) ? " (fails)" : "")))));
    this.choice.selectedIndex = Math.max(this.services.findIndex(isFailing), 0);
    this.choice.hidden = this.services.length < 2;
    this.choice.onchange = () => this.draw();
    const zoomIn = make("button", { type: "button" }, "Zoom in");
    zoomIn.onclick = () => this.zoomBy(0.5);
    this.reset = make("button", { type: "button" }, "Whole run");
    this.reset.onclick = () => this.zoomBy(Infinity);
    const hint = "Hover for the state, drag to zoom, click a violation. Keys: ← → Home End + − 0";
    this.plot = make("div.plot", { tabindex: 0, role: "application", "aria-label": `Timeline. ${hint}` });
    holder.append(make("div.toolbar", {}, make("h2", {}, "Timeline"), this.choice, make("span.note", {}, hint), zoomIn, this.reset), this.plot);

    this.listen();
    this.draw();
    new ResizeObserver(() => this.drawTicks()).observe(holder);
  }

  draw() {
    const service = this.services[this.choice.selectedIndex];
    this.marks = this.allMarks.filter((mark) => !mark.service || mark.service === service.name);
    const groups = lanesOf(this.series, service, this.marks, this.period);
    this.lanes = groups.flat();
    const rows = groups.flatMap((group) => group.map((lane, i) =>
      make(`div.lane.${i === 0 ? "first" : ""}.${i === group.length - 1 ? "last" : ""}`, {},
        make("div.label", {}, lane.title ? make("b", { title: lane.title }, lane.title) : "",
          ...(lane.keys ?? []).map(({ name, tone, dashed }) => make(`span.key.${tone}.${dashed ? "dashed" : ""}`, {}, name))),
        make("div.track", {}, ...lane.draw(this.period)))));
    const axis = () => make("div.lane", {}, make("div"), make("div.track", {}, make("div.strip.axis")));
    this.plot.replaceChildren(axis(), ...rows, axis());
    this.reset.toggleAttribute("disabled", this.period.to - this.period.from >= this.end);
    this.drawTicks();
  }

  /** @returns {DOMRect} The extent of the time axis in the window. */
  get axis() {
    return /** @type {Element} */ (this.plot.querySelector(".axis")).getBoundingClientRect();
  }

  drawTicks() {
    const { period, plot } = this;
    const scale = this.axis.width / (period.to - period.from);
    if (!scale) return;
    const step = roundStep(64 / scale, true);
    const ticks = multiples(period.from, period.to - 44 / scale, step);
    plot.style.setProperty("--grid-start", `${((ticks[0] ?? period.from) - period.from) * scale}px`);
    plot.style.setProperty("--grid-step", `${step * scale}px`);
    for (const axis of plot.querySelectorAll(".axis")) {
      axis.replaceChildren(...ticks.map((at) => make("span.tick", { style: `left:${percent(fractionOf(period, at))}` }, formatTime(at, 3))));
    }
  }

  /** @param {number} from @param {number} length */
  zoomTo(from, length) {
    length = clamp(length, 0.05, this.end);
    from = clamp(from, 0, this.end - length);
    this.period = { from, to: from + length };
    this.draw();
  }

  /** @param {number} factor */
  zoomBy(factor) {
    const length = Math.min((this.period.to - this.period.from) * factor, this.end);
    this.zoomTo(this.cursor - length / 2, length);
  }

  /** @param {number} seconds @param {number} y Where in the window the readout goes. */
  point(seconds, y) {
    this.cursor = seconds;
    const [here, anchor] = [seconds, this.anchor ?? seconds].map((at) => fractionOf(this.period, at));
    this.plot.style.setProperty("--cursor-display", "block");
    this.plot.style.setProperty("--cursor", percent(Math.min(here, anchor)));
    this.plot.style.setProperty("--cursor-width", percent(Math.abs(here - anchor)));
    const past = this.marks.filter((mark) => mark.seconds <= seconds).sort((a, b) => a.seconds - b.seconds);
    const latest = past.filter((mark) => mark.seconds === past.at(-1)?.seconds);
    if (valueAt(this.services[this.choice.selectedIndex].failed, seconds) && !latest.some(({ kind }) => kind === "failure")) {
      latest.push(...past.filter(({ kind }) => kind === "failure").slice(-1));
    }
    // A violation of the same moment says what the failure does.
    const told = latest.filter(({ kind }) => kind !== "failure" || !latest.some(({ text }) => text.startsWith("no-dropped-requests:")));
    const notes = told.sort((a, b) => Number(b.kind in markTones) - Number(a.kind in markTones)).slice(0, 4)
      .map(({ seconds: at, kind, text }) => make(`p.${markTones[kind] ?? "muted"}`, {}, make("b", {}, formatTime(at)), ` ${text}`));
    const { left, width } = this.axis;
    readout.show(left + here * width, y, formatTime(seconds, this.period.to - this.period.from < 60 ? 3 : 1), this.lanes.flatMap((lane) => lane.read(seconds)), notes);
  }

  rest() {
    this.anchor = undefined;
    this.plot.style.removeProperty("--cursor-display");
    readout.hide();
  }

  /** @param {PointerEvent} event @returns {number | undefined} The time under the pointer, which a mark draws to itself. */
  timeUnder(event) {
    const { left, width } = this.axis;
    const marked = /** @type {HTMLElement} */ (event.target).dataset.seconds;
    if (marked) return Number(marked);
    if (event.clientX < left && this.anchor === undefined) return undefined;
    return this.period.from + clamp((event.clientX - left) / width, 0, 1) * (this.period.to - this.period.from);
  }

  listen() {
    const { plot } = this;
    plot.onpointermove = (event) => {
      const seconds = this.timeUnder(event);
      if (seconds === undefined) this.rest();
      else this.point(seconds, event.clientY);
    };
    plot.onpointerdown = (event) => {
      const isDrag = event.pointerType === "mouse" && event.button === 0 && !(event.target instanceof HTMLAnchorElement);
      this.anchor = isDrag ? this.timeUnder(event) : undefined;
      if (this.anchor !== undefined) plot.setPointerCapture(event.pointerId);
      else plot.onpointermove?.(event);
    };
    plot.onpointerup = () => {
      const { anchor = this.cursor, cursor, period } = this;
      this.anchor = undefined;
      if (Math.abs(fractionOf(period, cursor) - fractionOf(period, anchor)) * this.axis.width < 12) return;
      this.zoomTo(Math.min(anchor, cursor), Math.abs(cursor - anchor));
      this.rest();
    };
    // A finger leaves as it lifts, and its readout should stay.
    plot.onpointerleave = (event) => event.pointerType === "touch" || this.rest();
    plot.onpointercancel = () => this.rest();
    plot.addEventListener("focusout", () => this.rest());
    plot.addEventListener("focusin", ({ target }) => {
      if (target instanceof HTMLElement && target.matches(":focus-visible")) this.moveTo(Number(target.dataset.seconds ?? this.cursor));
    });
    plot.onkeydown = (event) => this.press(event);
  }

  /** @param {number} seconds */
  moveTo(seconds) {
    const { from, to } = this.period;
    if (seconds < from || seconds > to) this.zoomTo(seconds - (to - from) / 2, to - from);
    this.point(seconds, Math.max(this.axis.top, 0) + 200);
  }

  /** @param {KeyboardEvent} event */
  press(event) {
    const changes = [0, this.end, ...this.lanes.flatMap(({ times }) => times)].filter((at) => at <= this.end).sort((a, b) => a - b);
    /** @param {number} factor @returns {number} */
    const zoom = (factor) => (this.zoomBy(factor), this.cursor);
    /** @type {Record<string, () => number | undefined>} */
    const moves = {
      ArrowRight: () => changes.find((at) => at > this.cursor),
      ArrowLeft: () => changes.findLast((at) => at < this.cursor),
      Home: () => 0,
      End: () => this.end,
      "+": () => zoom(0.5),
      "=": () => zoom(0.5),
      "-": () => zoom(2),
      0: () => zoom(Infinity),
    };
    if (event.key === "Escape") this.rest();
    if (!moves[event.key] || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    this.plot.focus({ preventScroll: true });
    this.moveTo(moves[event.key]() ?? this.cursor);
  }
}
