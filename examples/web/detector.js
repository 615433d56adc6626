// An exported ridgeguard model on onnxruntime-web. This file is all that a page of your own needs.
import * as ort from "./node_modules/onnxruntime-web/dist/ort.wasm.min.mjs";

const VERDICTS = {1: "live", 0: "spoof", "-1": "undecided"};
const METADATA_PROPS = 14;  // the field's number in ONNX's ModelProto

export async function loadDetector(bytes) {
  const session = await ort.InferenceSession.create(bytes);
  const metadata = readMetadata(bytes);
  if (!metadata.codes) throw new Error("this is not a model from `ridgeguard export`");
  const [codes, advice, sensors] = ["codes", "advice", "sensors"].map(key => JSON.parse(metadata[key]));

  // `pixels` is one print as captured: a Uint8Array of grey levels, row after row.
  async function check({pixels, width, height}) {
    const outputs = await session.run({pixels: new ort.Tensor("uint8", pixels, [height, width])});
    const [verdict, score, code, sensor] =
      ["verdict", "score", "code", "sensor"].map(name => Number(outputs[name].data[0]));
    return {verdict: VERDICTS[verdict], score, code: codes[code], advice: advice[code], sensor: sensors[sensor]};
  }
  return {id: metadata.model, sensors, notices: JSON.parse(metadata.notices ?? "[]"), check};
}

// onnxruntime-web doesn't give a model's metadata, so read it from the file's protocol buffer.
function readMetadata(bytes) {
  const entries = fieldsOf(bytes).filter(field => field.number === METADATA_PROPS);
  const texts = entry => fieldsOf(entry.bytes).map(field => new TextDecoder().decode(field.bytes));
  return Object.fromEntries(entries.map(texts));
}

function fieldsOf(message) {
  const fields = [];
  let at = 0;
  function varint() {
    const byte = message[at++];
    return byte >= 128 ? byte - 128 + 128 * varint() : byte;
  }
  while (at < message.length) {
    const tag = varint(), length = varint();  // at this level, a field is a number or has a length
    if (tag % 8 === 2) fields.push({number: tag >> 3, bytes: message.subarray(at, at += length)});
  }
  return fields;
}
