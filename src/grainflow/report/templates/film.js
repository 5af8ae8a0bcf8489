const film = JSON.parse(document.getElementById("film").textContent);
const decode = (text) => Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0));
const short = (number) => Number(number.toPrecision(3));
const [rows, columns] = film.shape;
const flowing = decode(film.flowing);
const slider = document.getElementById("time");
const ramp = film.colours.filter((_, level) => level % 50 === 0).map(([r, g, b]) => `rgb(${r},${g},${b})`);

const maps = film.layers.map((layer) => {
  const figure = document.getElementById("maps").appendChild(document.createElement("figure"));
  const canvas = figure.appendChild(document.createElement("canvas"));
  Object.assign(canvas, { width: columns, height: rows });
  canvas.style.aspectRatio = Math.abs((film.x[1] - film.x[0]) / (film.y[1] - film.y[0]));
  const scale = Object.assign(document.createElement("span"), { className: "scale" });
  scale.style.background = `linear-gradient(to right, ${ramp})`;
  figure.appendChild(document.createElement("figcaption")).append(`${layer.label}: 0 `, scale, ` ${short(layer.top)}`);
  return { context: canvas.getContext("2d"), levels: decode(layer.bytes) };
});

function draw() {
  const first = slider.value * rows * columns;
  for (const { context, levels } of maps) {
    const image = context.createImageData(columns, rows);
    for (let cell = 0; cell < rows * columns; cell++) {
      const level = levels[first + cell];
      if (level >= film.colours.length) continue;
      const grey = 205 - 0.3 * level;
      image.data.set(flowing[first + cell] ? film.colours[level] : [grey, grey, grey, 255], 4 * cell);
    }
    context.putImageData(image, 0, 0);
  }
  document.getElementById("clock").textContent = `t = ${short(film.times[slider.value])} ${film.units.time}`;
}

document.getElementById("extent").textContent =
  `Left to right, x = ${film.x.map(short).join(" to ")}; top to bottom, y = ${film.y.map(short).join(" to ")} ${film.units.length}`.trim() + ".";
Object.assign(slider, { max: film.times.length - 1, value: film.start, oninput: draw });
draw();
