// Shrink a formula that cannot wrap until it fits, but not past what can be read.
const SMALLEST = 0.65;

function fitFormulas() {
  const boxes = [...document.querySelectorAll(".formulas")];
  for (const box of boxes) box.style.fontSize = "";
  const scales = boxes.map((box) => box.clientWidth / box.scrollWidth);
  boxes.forEach((box, i) => {
    if (scales[i] < 1) box.style.fontSize = `${Math.max(SMALLEST, scales[i] - 0.02)}em`;
  });
}

addEventListener("load", () => document.fonts.ready.then(fitFormulas));
addEventListener("resize", fitFormulas);
document.addEventListener("toggle", fitFormulas, true); // a solution is unfolded
document.fonts.addEventListener("loadingdone", fitFormulas);
