// The server holds each request for a while, which sets the pace. A hidden tab asks for nothing.

const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

// Changing only the nodes that differ spares the browser, which may share its CPUs with the fuzzers.
function patch(shown, next) {
  if (shown.isEqualNode(next)) return;
  const sameShape = shown.nodeName === next.nodeName && shown.childNodes.length === next.childNodes.length &&
    shown.attributes?.length === next.attributes?.length &&
    [...(next.attributes ?? [])].every(({ name }) => shown.hasAttribute(name));
  if (!sameShape) return shown.replaceWith(next);
  shown.nodeValue = next.nodeValue;
  for (const { name, value } of next.attributes ?? []) {
    if (shown.getAttribute(name) !== value) shown.setAttribute(name, value);
  }
  [...next.childNodes].forEach((child, i) => patch(shown.childNodes[i], child));
}

async function refresh() {
  const response = await fetch("next");
  if (!response.ok) throw new Error(response.statusText);
  const next = document.createElement("template");
  next.innerHTML = await response.text();
  patch(document.querySelector("main"), next.content.querySelector("main"));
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
