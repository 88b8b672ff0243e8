"use strict";

/**
 * Makes an element. Strings among the children become text, never markup.
 * @param {string} name A tag and its classes, as in "div.lane.first". "svg:" before it makes an SVG element.
 * @param {Record<string, string | number>} attributes
 * @param {...(Node | string)} children
 * @returns {HTMLElement}
 */
function make(name, attributes = {}, ...children) {
  const [tag, ...classes] = name.split(".");
  const element = tag.startsWith("svg:") ? document.createElementNS("http://www.w3.org/2000/svg", tag.slice(4)) : document.createElement(tag);
  element.classList.add(...classes.filter(Boolean));
  for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, String(value));
  element.append(...children);
  return /** @type {HTMLElement} */ (element);
}

/** @param {number} value @param {number} low @param {number} high @returns {number} */
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

/** @param {number} fraction @returns {string} */
const percent = (fraction) => `${(fraction * 100).toFixed(3)}%`;

/** @param {number} value @returns {string} */
const formatNumber = (value) => value.toLocaleString("en-US", Math.abs(value) < 1 ? { maximumSignificantDigits: 2 } : { maximumFractionDigits: 1 });

/** @param {number} seconds @param {number} digits @returns {string} As in 1h2m3.5s. */
function formatTime(seconds, digits = 1) {
  const whole = Number(Math.abs(seconds).toFixed(digits));
  const parts = [[Math.floor(whole / 3600), "h"], [Math.floor(whole / 60) % 60, "m"], [Number((whole % 60).toFixed(digits)), "s"]];
  const text = parts.filter(([count]) => count).map((part) => part.join("")).join("");
  return text ? (seconds < 0 ? "-" : "") + text : "0s";
}

/** @param {number} least @param {boolean} isTime @returns {number} The smallest round step of at least that size. */
function roundStep(least, isTime) {
  const clock = isTime && least > 10 && [15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 14400, 21600, 43200, 86400].find((step) => step >= least);
  const power = 10 ** Math.floor(Math.log10(least));
  return clock || power * ([1, 2, 5].find((factor) => factor * power >= least) ?? 10);
}

/** @param {number} from @param {number} to @param {number} step @returns {number[]} */
function multiples(from, to, step) {
  const first = Math.ceil(from / step);
  return Array.from({ length: Math.floor(to / step + 1e-9) - first + 1 }, (_, i) => (first + i) * step);
}

/** @param {Element} holder @returns {unknown} The JSON that it was rendered with. */
const dataOf = (holder) => JSON.parse(holder.querySelector("script")?.textContent ?? "null");

/** The box that says what is under the pointer, or at the keyboard's cursor. */
const readout = {
  box: document.body.appendChild(make("div.readout", { role: "status", hidden: "" })),

  /**
   * @param {number} x @param {number} y In the window.
   * @param {string} title @param {string[][]} rows Names and values. @param {HTMLElement[]} notes
   */
  show(x, y, title, rows, notes = []) {
    const { box } = this;
    const { clientWidth, clientHeight } = document.documentElement;
    box.hidden = false;
    box.replaceChildren(make("b", {}, title), make("dl", {}, ...rows.flatMap(([name, value]) => [make("dt", {}, name), make("dd", {}, value)])), ...notes);
    const [width, height] = [box.offsetWidth, box.offsetHeight];
    const left = x + 16 + width < clientWidth ? x + 16 : x - 16 - width;
    // With no room beside the point, it goes above or below.
    const top = left >= 0 ? y - height / 3 : y > clientHeight / 2 ? y - height - 24 : y + 24;
    box.style.left = `${Math.max(left, 8)}px`;
    box.style.top = `${clamp(top, 8, clientHeight - height - 8)}px`;
  },

  hide() {
    this.box.hidden = true;
  },
};
