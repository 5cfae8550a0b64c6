"use strict";

const rowHeight = 28;

/** Lights the path of the record that a radio button stands for, and returns its timeline. */
function light(choice) {
  choice.checked = true;
  const timeline = choice.closest(".violation").querySelector(".timeline");
  const path = choice.dataset.path.split(" ");
  timeline.querySelector(".turn")?.remove();
  timeline.querySelectorAll(".step").forEach((step, index) => {
    step.classList.toggle("lit", path.includes(String(index)));
    if (String(index) === choice.dataset.turn) {
      const tag = document.createElement("strong");
      tag.className = "turn";
      tag.textContent = timeline.dataset.turn;
      step.querySelector("p").append(tag);
    }
  });
  timeline.classList.add("tracing");
  return timeline;
}

/** Scrolls a timeline, and not the page, to the start of the path, or on until its turn shows. */
function reveal(timeline) {
  const start = timeline.querySelector(".lit");
  if (!start) return;
  const turn = timeline.querySelector(".turn") ?? start;
  const box = timeline.getBoundingClientRect();
  const below = timeline.querySelector(".heads").getBoundingClientRect().bottom + 2 * rowHeight;
  timeline.scrollTop += Math.max(start.getBoundingClientRect().top - below, turn.getBoundingClientRect().bottom - box.bottom + 3 * rowHeight);
}

/** Chooses the next record whose path has a step on it. */
function chooseThrough(step) {
  const card = step.closest(".violation");
  const index = String([...card.querySelectorAll(".step")].indexOf(step));
  const choices = [...card.querySelectorAll("input")].filter((choice) => choice.dataset.path.split(" ").includes(index));
  const next = choices[(choices.findIndex((choice) => choice.checked) + 1) % choices.length];
  if (next) light(next);
}

/** Selects the command too, for a browser that keeps its clipboard from the page. */
async function copy(button) {
  const command = button.previousElementSibling;
  getSelection().selectAllChildren(command);
  try {
    await navigator.clipboard.writeText(command.textContent);
    button.textContent = "Copied";
  } catch {
    button.textContent = "Selected";
  }
  setTimeout(() => (button.textContent = "Copy"), 2000);
}

function unfold(hash) {
  const target = document.getElementById(hash.slice(1));
  if (target instanceof HTMLDetailsElement) target.open = true;
}

/**
 * A violation opens with its first record chosen. The bulk of a folded card waits in a noscript
 * element, which a browser skips as text: that keeps a large report quick to open.
 */
function begin(card) {
  if (!card.open) return;
  const waiting = card.querySelector("noscript");
  if (waiting) waiting.outerHTML = waiting.textContent;
  const choice = card.querySelector("input:checked") ?? card.querySelector("input");
  if (choice) reveal(light(choice));
}

for (const card of document.querySelectorAll("details")) {
  card.addEventListener("toggle", () => begin(card));
  card.addEventListener("change", (event) => reveal(light(event.target)));
  begin(card);
}
addEventListener("click", ({ target }) => {
  const [link, button, step] = ["a", ".replay button", ".step"].map((selector) => target.closest(selector));
  if (link) unfold(link.hash);
  if (button) copy(button);
  if (step && getSelection().isCollapsed) chooseThrough(step);
});
addEventListener("hashchange", () => unfold(location.hash));
unfold(location.hash);
