// The server holds each request for a second, which sets the pace. A hidden tab asks for nothing.

const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

// Only the parts that changed are replaced, so the rest is not drawn again and stays selectable.
function show(html) {
  const next = document.createElement("template");
  next.innerHTML = html;
  for (const part of next.content.querySelectorAll("[id]")) {
    const shown = document.getElementById(part.id);
    if (!shown.isEqualNode(part)) shown.replaceWith(part);
  }
}

async function refresh() {
  const response = await fetch("next");
  if (!response.ok) throw new Error(response.statusText);
  show(await response.text());
}

const lost = document.getElementById("lost");
while (!document.querySelector("[data-ended]")) {
  if (document.hidden) {
    await new Promise((resolve) => document.addEventListener("visibilitychange", resolve, { once: true }));
  }
  try {
    await refresh();
    lost.hidden = true;
  } catch {
    lost.hidden = false;
    await pause(5000);
  }
}
document.title = "bench: ended";
