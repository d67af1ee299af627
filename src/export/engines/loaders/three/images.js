// The export's images: KTX2 files of RGBA half floats, with one level and no supercompression.

/** @typedef {{ texels: Uint16Array, width: number, height: number }} HalfImage */

const KTX2 = { format: 12, width: 20, height: 24, supercompression: 44, levelAt: 80, levelBytes: 88, headerBytes: 104 };
const VK_RGBA16F = 97;

/** @type {(url: string) => Promise<ArrayBuffer>} */
const loadBytes = (url) => new THREE.FileLoader().setResponseType('arraybuffer').loadAsync(url);

/** @type {(url: string) => Error} */
const damaged = (url) => new Error(`kiln.js: ${url} is cut short, or is not the texture that was exported.`);

/** @type {(url: string) => Promise<HalfImage>} */
async function loadImage(url) {
  const file = await loadBytes(url);
  const word = (at) => new DataView(file).getUint32(at, true);
  const hasHeader = file.byteLength >= KTX2.headerBytes;
  const isPlain = hasHeader && word(KTX2.format) === VK_RGBA16F && !word(KTX2.supercompression);
  if (!isPlain || word(KTX2.levelAt) + word(KTX2.levelBytes) > file.byteLength) throw damaged(url);
  const texels = new Uint16Array(file, word(KTX2.levelAt), word(KTX2.levelBytes) / 2);
  return { texels, width: word(KTX2.width), height: word(KTX2.height) };
}

/**
 * Sends a data texture to the GPU now, rather than in the first frame that shows it. 16-bit texels are half floats.
 * @type {<T extends THREE.Texture>(renderer: THREE.WebGLRenderer, texture: T, what: string) => T}
 */
function upload(renderer, texture, what) {
  const gl = renderer.getContext(), { width, height, depth = 1 } = texture.image;
  const limit = gl.getParameter(gl.MAX_TEXTURE_SIZE);
  if (Math.max(width, height, depth) > limit) {
    throw new Error(`kiln.js: ${what} would take ${width} x ${height} x ${depth} texels; this GPU allows ${limit}.`);
  }
  if (texture.image.data instanceof Uint16Array) {
    texture.type = THREE.HalfFloatType;
    texture.minFilter = texture.magFilter = THREE.LinearFilter;
  }
  texture.needsUpdate = true;
  renderer.initTexture(texture);
  return texture;
}
