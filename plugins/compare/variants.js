// Filters the cases. The address holds the filter, so that it survives a reload and can be shared.
const controls = { q: document.getElementById("search"), show: document.getElementById("show") };
const rows = [...document.querySelectorAll("#cases tbody tr")];
const texts = rows.map((row) => row.textContent.toLowerCase());

function filter() {
  const words = controls.q.value.toLowerCase().replaceAll('"', " ").split(/\s+/);
  rows.forEach((row, index) => {
    const chosen = !controls.show.value || row.dataset.tags.split(" ").includes(controls.show.value);
    row.hidden = !(chosen && words.every((word) => texts[index].includes(word)));
  });
  document.getElementById("count").textContent = rows.filter((row) => !row.hidden).length;
}

const saved = new URLSearchParams(location.hash.slice(1));
for (const [name, control] of Object.entries(controls)) {
  control.value = saved.get(name) ?? "";
  control.addEventListener("input", () => {
    history.replaceState(null, "", "#" + new URLSearchParams({ q: controls.q.value, show: controls.show.value }));
    filter();
  });
}
filter();
