// The two guards against a slip, which hold in every view: a button that has just moved takes no
// click, and Ctrl+Enter presses only the button that is marked with it.

/** How long a button that has just appeared or moved ignores clicks. A double click is shorter. */
const CLICK_GUARD_MS = 700;
/** Less than this is only rounding. */
const MIN_MOVE_PX = 2;
const SHORTCUT = "Control+Enter Meta+Enter";

/** @type {WeakMap<Element, {x: number, y: number, scrollY: number, label: unknown, timer?: number}>} */
const buttonPlaces = new WeakMap();

/**
 * Marks each button that is not where, or what, it was when last measured, whatever the cause.
 * The page scrolls only while it draws, so any scrolling at other times is the person's own.
 * @param {{hasDrawn: boolean}} when
 */
function markMovedButtons({ hasDrawn }) {
  const buttons = [...document.querySelectorAll("button")];
  const boxes = buttons.map((button) => ({ button, box: button.getBoundingClientRect() }));
  for (const { button, box } of boxes) {
    const last = buttonPlaces.get(button);
    const now = { ...last, x: box.x, y: box.y, scrollY, label: button.textContent };
    buttonPlaces.set(button, now);
    if (last && last.label === now.label && isNear(last.x, now.x)) {
      const isScrolledByPerson = !hasDrawn && isNear(last.y + last.scrollY, now.y + now.scrollY);
      if (isNear(last.y, now.y) || isScrolledByPerson) continue;
    }
    button.toggleAttribute("data-moved", true);
    clearTimeout(now.timer);
    now.timer = setTimeout(() => button.removeAttribute("data-moved"), CLICK_GUARD_MS);
  }
}

/** @param {number} a @param {number} b */
function isNear(a, b) {
  return Math.abs(a - b) < MIN_MOVE_PX;
}

/** It measures once more, so that no move goes unseen. @param {MouseEvent} event */
function stopClickOnMovedButton(event) {
  // A key acts on the button that has the focus, wherever that is.
  const isByKey = event.detail === 0;
  if (isByKey) return;
  markMovedButtons({ hasDrawn: false });
  if (!(/** @type {Element} */ (event.target).closest("[data-moved]"))) return;
  event.preventDefault();
  event.stopPropagation();
}

/** Each row of the inbox has its own button, and any other view has one at most. @param {KeyboardEvent} event */
function pressShortcutButton(event) {
  if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
  const focused = /** @type {Element} */ (event.target);
  if (focused.matches("a")) return;
  event.preventDefault();
  const button =
    focused.closest("li.waits")?.querySelector("[aria-keyshortcuts]") ??
    document.querySelector("[aria-keyshortcuts]:not(li *)");
  const isOnOtherButton = focused.matches("button") && focused !== button;
  if (event.repeat || isOnOtherButton || !(button instanceof HTMLElement)) return;

  // Nobody should press what they cannot see, unless they are typing into its form.
  const { top, bottom } = button.getBoundingClientRect();
  const isTyping = focused.matches("input, select, textarea:not(:placeholder-shown)");
  if (isTyping || (top < innerHeight && bottom > 0)) button.click();
  else button.scrollIntoView({ block: "nearest" });
}

function guardAgainstSlips() {
  const afterDrawing = () => markMovedButtons({ hasDrawn: true });
  const content = { subtree: true, childList: true, characterData: true };
  new MutationObserver(afterDrawing).observe(document.body, content);
  new ResizeObserver(afterDrawing).observe(document.body);
  for (const type of ["scroll", "pointerdown"]) {
    addEventListener(type, () => markMovedButtons({ hasDrawn: false }), { capture: true });
  }
  addEventListener("click", stopClickOnMovedButton, { capture: true });
  addEventListener("keydown", pressShortcutButton);
}
