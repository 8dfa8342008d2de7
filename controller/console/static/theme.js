// Follows the system's light or dark theme until someone chooses. It runs before the first paint.
"use strict";

document.documentElement.style.colorScheme = localStorage.theme ?? "";

addEventListener("click", (event) => {
  if (event.target.id !== "theme") return;
  const dark = localStorage.theme ? localStorage.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  document.documentElement.style.colorScheme = localStorage.theme = dark ? "light" : "dark";
  globalThis.drawFigures?.();
});
