
/** @type {WeakSet<Element>} */
const drawn = new WeakSet();

/** Shows the page that the address names, and opens the violation if it names one. */
function navigate() {
  const target = document.getElementById(location.hash.slice(1));
  const pages = [...document.querySelectorAll("article")];
  const page = target?.closest("article") ?? pages[0];
  for (const other of pages) other.hidden = other !== page;
  if (!drawn.has(page)) {
    drawn.add(page);
    for (const holder of page.querySelectorAll(".timeline")) new Timeline(/** @type {HTMLElement} */ (holder));
    for (const holder of page.querySelectorAll(".sweep")) drawSweep(/** @type {HTMLElement} */ (holder));
  }
  if (target instanceof HTMLDetailsElement) target.open = true;
  (target instanceof HTMLDetailsElement ? target.querySelector("summary") : target)?.focus({ preventScroll: true });
  target?.scrollIntoView();
  readout.hide();
}

addEventListener("hashchange", navigate);
// A link to where the address already points changes nothing, yet its violation may have been closed since.
addEventListener("click", ({ target }) => target instanceof HTMLAnchorElement && target.hash === location.hash && navigate());
addEventListener("keydown", ({ key }) => key === "Escape" && readout.hide());
addEventListener("touchmove", () => readout.hide(), { passive: true });
navigate();

const themeButton = /** @type {HTMLElement} */ (document.getElementById("theme"));
themeButton.hidden = false;
themeButton.onclick = () => {
  const { style } = document.documentElement;
  const isDark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = isDark ? "light" : "dark";
};
