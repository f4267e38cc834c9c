const box = document.getElementById("search");
const items = [...document.querySelectorAll(".rejection")];
const texts = items.map((item) => item.textContent.toLowerCase());
box.addEventListener("input", () => {
  const words = box.value.toLowerCase().split(/\s+/);
  items.forEach((item, index) => {
    item.hidden = !words.every((word) => texts[index].includes(word));
  });
  document.getElementById("shown").textContent = items.filter((item) => !item.hidden).length;
});
