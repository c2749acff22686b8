// Gradio's own controls, put right for the keyboard.
{
  const listen = (type, selector, listener) =>
    document.addEventListener(type, (event) => event.target.matches?.(selector) && listener(event, event.target), true);
  // A slider reports a release only for the pointer.
  const release = (input) => input.dispatchEvent(new PointerEvent("pointerup", { bubbles: true }));
  listen("keyup", "input[type=range]", (event, input) => /^(Arrow|Page|Home|End)/.test(event.key) && release(input));

  // A number counts when it is whole, and then within its range: the 8 of 85 is nobody's setting.
  const NUMBER = "input[type=number]";
  listen("input", NUMBER, (event) => event.isTrusted && event.stopPropagation());
  listen("change", NUMBER, (event, input) => {
    input.value = sr.clamp(Number(input.value), Number(input.min || -Infinity), Number(input.max || Infinity));
    input.dispatchEvent(new Event("input", { bubbles: true }));
    release(input);
  });

  listen("keydown", "input[aria-expanded]", (event) => {
    if (event.key !== "Tab" && event.key !== "Shift") return;
    event.stopPropagation(); // a menu opens on any key, even the one that leaves it, and then never closes
    // A long menu scrolls, which makes it a stop for Tab.
    document.querySelectorAll("[role=listbox]:not(input)").forEach((menu) => (menu.tabIndex = -1));
  });
}
