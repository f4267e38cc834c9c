const box = document.getElementById("search");
for (const section of document.querySelectorAll(".searched")) {
  const items = [...section.querySelectorAll("details")];
  const texts = items.map((item) => item.textContent.toLowerCase());
  box.addEventListener("input", () => {
    const words = box.value.toLowerCase().split(/\s+/);
    items.forEach((item, index) => {
      item.hidden = !words.every((word) => texts[index].includes(word));
    });
    section.querySelector(".shown").textContent = items.filter((item) => !item.hidden).length;
  });
}
