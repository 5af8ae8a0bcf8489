const film = JSON.parse(document.getElementById("film").textContent);
const decode = (text) => Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0));
const short = (number) => Number(number.toPrecision(3));
const create = (tag, properties) => Object.assign(document.createElement(tag), properties);
const [rows, columns] = film.shape;
const flowing = decode(film.flowing);
const slider = document.getElementById("time");
const ramp = film.colours.filter((_, level) => level % 50 === 0).map(([r, g, b]) => `rgb(${r},${g},${b})`);
const pictures = film.pictures.map((bytes) => create("img", { src: `data:image/jpeg;base64,${bytes}`, onload: draw }));

// The canvas has two pixels to one of the page's, so that its text is sharp.
const LEFT = 125, TOP = 20, RIGHT = 30, BOTTOM = 85, TICK = 8, FRAME_MS = 150;
const aspect = Math.abs((film.x[1] - film.x[0]) / (film.y[1] - film.y[0]));
const height = Math.min(800 / aspect, 800), width = height * aspect;
const across = (x) => LEFT + (width * (x - film.x[0])) / (film.x[1] - film.x[0]);
const down = (y) => TOP + (height * (y - film.y[0])) / (film.y[1] - film.y[0]);
const cells = create("canvas", { width: columns, height: rows });

const maps = film.layers.map((layer) => {
  const figure = document.getElementById("maps").appendChild(create("figure"));
  const canvas = figure.appendChild(create("canvas", { width: LEFT + 800 + RIGHT, height: TOP + height + BOTTOM }));
  const scale = create("span", { className: "scale" });
  scale.style.background = `linear-gradient(to right, ${ramp})`;
  figure.appendChild(create("figcaption")).append(`${layer.label}: 0 `, scale, ` ${short(layer.top)}`);
  const context = canvas.getContext("2d");
  drawAxes(context);
  context.rect(LEFT, TOP, width, height);
  context.clip();
  return { context, levels: decode(layer.bytes) };
});

function drawAxes(context) {
  Object.assign(context, { font: "24px system-ui, sans-serif", lineWidth: 2, textAlign: "center" });
  context.strokeRect(LEFT - 1, TOP - 1, width + 2, height + 2);
  for (const x of film.ticks.x) {
    context.fillRect(across(x) - 1, TOP + height, 2, TICK);
    context.fillText(short(x), across(x), TOP + height + 36);
  }
  context.fillText(film.labels.x, LEFT + width / 2, TOP + height + 72);
  context.rotate(-Math.PI / 2);
  context.fillText(film.labels.y, -TOP - height / 2, 24);
  context.resetTransform();
  Object.assign(context, { textAlign: "right", textBaseline: "middle" });
  for (const y of film.ticks.y) {
    context.fillRect(LEFT - TICK, down(y) - 1, TICK, 2);
    context.fillText(short(y), LEFT - 2 * TICK, down(y));
  }
}

function draw() {
  const first = slider.value * rows * columns, picture = pictures[slider.value];
  for (const { context, levels } of maps) {
    const image = context.createImageData(columns, rows);
    for (let cell = 0; cell < rows * columns; cell++) {
      const level = levels[first + cell];
      if (level >= film.colours.length) continue;
      const grey = 205 - 0.3 * level;
      image.data.set(flowing[first + cell] ? film.colours[level] : [grey, grey, grey, picture ? 0 : 255], 4 * cell);
    }
    cells.getContext("2d").putImageData(image, 0, 0);
    context.clearRect(LEFT, TOP, width, height);
    Object.assign(context, { globalAlpha: 1, imageSmoothingEnabled: Boolean(picture) });
    if (picture) {
      const [left, right, top, bottom] = film.picture_edges;
      context.drawImage(picture, across(left), down(top), across(right) - across(left), down(bottom) - down(top));
      context.globalAlpha = 0.65;
    }
    context.drawImage(cells, LEFT, TOP, width, height);
  }
  document.getElementById("clock").textContent = `t = ${short(film.times[slider.value])} ${film.time_unit}`;
}

let playing = 0;
document.getElementById("play").onclick = ({ target }) => {
  const advance = () => { slider.value = (Number(slider.value) + 1) % film.times.length; draw(); };
  playing = playing ? clearInterval(playing) : setInterval(advance, FRAME_MS);
  target.textContent = playing ? "Pause" : "Play";
};
Object.assign(slider, { max: film.times.length - 1, value: film.start, oninput: draw });
draw();
