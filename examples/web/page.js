import {loadDetector} from "./detector.js";

const [model, state, prints, results] = ["model", "state", "prints", "results"].map(id => document.getElementById(id));
let detector;

async function readPrint(file) {
  const bytes = new Uint8Array(await file.arrayBuffer());
  const start = String.fromCharCode(...bytes.subarray(0, 1000));
  const pgm = /^P5(?:\s|#.*\n)+(\d+)(?:\s|#.*\n)+(\d+)(?:\s|#.*\n)+255\s/.exec(start);
  if (!pgm) return readImage(file);
  const width = Number(pgm[1]), height = Number(pgm[2]);
  const pixels = bytes.slice(pgm[0].length, pgm[0].length + width * height);
  if (pixels.length < width * height) throw new Error("the file is cut short");
  return {pixels, width, height};
}

async function readImage(file) {
  const image = await createImageBitmap(file, {colorSpaceConversion: "none"});
  const {width, height} = image, canvas = new OffscreenCanvas(width, height).getContext("2d");
  canvas.drawImage(image, 0, 0);
  const rgba = canvas.getImageData(0, 0, width, height).data;
  const pixels = Uint8Array.from({length: width * height}, (_, index) => {
    const [red, green, blue, alpha] = rgba.subarray(4 * index, 4 * index + 4);
    if (red !== green || red !== blue || alpha !== 255) throw new Error("the image is not plain grey");
    return red;
  });
  return {pixels, width, height};
}

model.addEventListener("change", async () => {
  prints.disabled = true;
  state.textContent = "Loading…";
  try {
    detector = await loadDetector(new Uint8Array(await model.files[0].arrayBuffer()));
    state.textContent = [`Model ${detector.id} knows ${detector.sensors.join(", ")}.`, ...detector.notices].join(" ");
    prints.disabled = false;
  } catch (error) {
    state.textContent = `The model can't be loaded: ${error.message}`;
  }
});

prints.addEventListener("change", async () => {
  const files = [...prints.files];
  prints.value = "";
  for (const file of files) {
    const {verdict, score, code, sensor, advice} =
      await readPrint(file).then(detector.check).catch(error => ({verdict: "error", advice: error.message}));
    // Rounded down, so that a spoof never reads 0.5000.
    const shown = Number.isFinite(score) ? (Math.floor(score * 1e4) / 1e4).toFixed(4) : "";
    const row = results.insertRow();
    for (const text of [file.name, verdict, shown, code, sensor, advice]) row.insertCell().textContent = text ?? "";
  }
});
