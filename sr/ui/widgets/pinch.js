// Follows the fingers on an element, and reports when two of them move apart or together.

/**
 * @typedef {object} Pinch
 * @property {number} factor How much further apart the fingers are than at the last report.
 * @property {number} clientX The point between them.
 * @property {number} clientY
 */

/**
 * @param {HTMLElement} element
 * @param {{onStart: () => void, onPinch: (pinch: Pinch) => void}} listeners
 * @returns {() => boolean} Tells whether a pinch has begun, and not all of its fingers are lifted yet.
 */
export function watchPinch(element, { onStart, onPinch }) {
  let distance = 0;
  let isPinching = false;

  /** @param {TouchEvent} event */
  function measure(event) {
    const [first, second] = event.touches;
    return {
      distance: Math.hypot(first.clientX - second.clientX, first.clientY - second.clientY),
      clientX: (first.clientX + second.clientX) / 2,
      clientY: (first.clientY + second.clientY) / 2,
    };
  }

  /** @param {TouchEvent} event */
  function start(event) {
    if (event.touches.length !== 2) return;
    event.preventDefault(); // or the browser would zoom the whole page
    isPinching = true;
    distance = measure(event).distance;
    onStart();
  }

  /** @param {TouchEvent} event */
  function move(event) {
    if (!isPinching || event.touches.length !== 2) return;
    event.preventDefault();
    const now = measure(event);
    if (distance > 0) onPinch({ factor: now.distance / distance, clientX: now.clientX, clientY: now.clientY });
    distance = now.distance;
  }

  /** @param {TouchEvent} event */
  function end(event) {
    if (event.touches.length === 0) isPinching = false;
  }

  element.addEventListener("touchstart", start, { passive: false });
  element.addEventListener("touchmove", move, { passive: false });
  element.addEventListener("touchend", end);
  element.addEventListener("touchcancel", end);
  return () => isPinching;
}
