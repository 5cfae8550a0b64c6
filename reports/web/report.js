"use strict";

/** Lights the path of the record that a radio button stands for. */
function light(choice) {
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
  reveal(timeline);
}

/** Scrolls a timeline, and not the page, to where the path matters most. */
function reveal(timeline) {
  const step = timeline.querySelector(".turn")?.closest(".step") ?? timeline.querySelector(".lit");
  if (!step) return;
  const top = step.getBoundingClientRect().top - timeline.getBoundingClientRect().top;
  if (top < 0.15 * timeline.clientHeight || top > 0.85 * timeline.clientHeight) {
    timeline.scrollTop += top - 0.6 * timeline.clientHeight;
  }
}

/** Chooses the next record whose path has a step on it. */
function chooseThrough(step) {
  const card = step.closest(".violation");
  const index = String([...card.querySelectorAll(".step")].indexOf(step));
  const choices = [...card.querySelectorAll("input")].filter((choice) => choice.dataset.path.split(" ").includes(index));
  choices[(choices.findIndex((choice) => choice.checked) + 1) % choices.length]?.click();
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

/** A violation opens with its first record chosen. */
function begin(card) {
  const choice = card.querySelector("input:checked") ?? card.querySelector("input");
  if (card.open && choice) {
    choice.checked = true;
    light(choice);
  }
}

for (const card of document.querySelectorAll(".violation")) {
  card.addEventListener("toggle", () => begin(card));
  card.addEventListener("change", (event) => light(event.target));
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
