// Reflections. Prefiltering is linear, so each hour is prefiltered once, and the results are blended texel by texel.
// three.js keeps a prefiltered map as a cube with mips, or in older releases as one flat image.

const BLEND_VERTEX = 'void main() { gl_Position = vec4(position.xy, 0.0, 1.0); }';

const BLEND_FRAGMENT = /* glsl */ `
uniform SAMPLER before, after;
uniform float share;
uniform int face, level;

vec4 texelHere(sampler2D image) { return texelFetch(image, ivec2(gl_FragCoord.xy), 0); }

vec4 texelHere(samplerCube cube) {
  vec2 p = 2.0 * gl_FragCoord.xy / vec2(textureSize(cube, level)) - 1.0;
  float side = face % 2 == 0 ? 1.0 : -1.0;
  vec3 toward = face < 2 ? vec3(side, -p.y, -side * p.x)
              : face < 4 ? vec3(p.x, side, side * p.y) : vec3(side * p.x, -p.y, side);
  return textureLod(cube, toward, float(level));
}

void main() { gl_FragColor = mix(texelHere(before), texelHere(after), share); }
`;

/** Also has its manifest entry's `name`, `position`, `center`, `size`, `fade` and `priority`. */
class Reflection {
  #renderer;
  #maps;
  #blended;
  #screen;
  #camera = new THREE.OrthographicCamera();
  #hour = 0;
  #drawn = '';
  #isUsed = false;

  /** @type {(renderer: THREE.WebGLRenderer, base: string, entry: any) => Promise<Reflection>} */
  static async load(renderer, base, entry) {
    const panoramas = await Promise.all(entry.hours.map((hour) => loadImage(base + hour.panorama)));
    return new Reflection(renderer, entry, panoramas);
  }

  /**
   * @param {THREE.WebGLRenderer} renderer
   * @param {any} entry
   * @param {HalfImage[]} panoramas
   */
  constructor(renderer, entry, panoramas) {
    Object.assign(this, entry);
    const generator = new THREE.PMREMGenerator((this.#renderer = renderer));
    const prefilter = ({ texels, width, height }) => {
      const panorama = Object.assign(new THREE.DataTexture(texels, width, height), {
        mapping: THREE.EquirectangularReflectionMapping,
        wrapS: THREE.RepeatWrapping,
        flipY: true,
      });
      const map = generator.fromEquirectangular(upload(renderer, panorama, entry.name));
      panorama.dispose();
      return map;
    };
    this.#maps = panoramas.map(prefilter);
    // Only the generator knows how to make a map that three.js takes as prefiltered.
    this.#blended = panoramas.length > 1 ? prefilter(panoramas[0]) : this.#maps[0];
    generator.dispose();
    this.#screen = new THREE.Mesh(new THREE.PlaneGeometry(2, 2), new THREE.ShaderMaterial({
      defines: { SAMPLER: this.#blended.texture.isCubeTexture ? 'samplerCube' : 'sampler2D' },
      uniforms: uniformsOf({ before: null, after: null, share: 0, face: 0, level: 0 }),
      vertexShader: BLEND_VERTEX,
      fragmentShader: BLEND_FRAGMENT,
      depthTest: false,
    }));
    this.#screen.frustumCulled = false;
    this.#blend(); // compiles the shader
  }

  /**
   * For `scene.environment` or a material's `envMap`. Once asked for, it follows the hour.
   * @returns {THREE.Texture}
   */
  get texture() {
    this.#isUsed = true;
    this.#blend();
    return this.#blended.texture;
  }

  /** @param {number} hour */
  show(hour) {
    this.#hour = hour;
    if (this.#isUsed) this.#blend();
  }

  #blend() {
    const { before, after, share } = blendAt(this.hours, this.wraps, this.#hour), key = `${before} ${share}`;
    if (this.#maps.length === 1 || key === this.#drawn) return;
    this.#drawn = key;
    const renderer = this.#renderer, target = this.#blended, { uniforms } = this.#screen.material;
    uniforms.before.value = this.#maps[before].texture;
    uniforms.after.value = this.#maps[after].texture;
    uniforms.share.value = share;
    const earlier = [renderer.getRenderTarget(), renderer.getActiveCubeFace(), renderer.getActiveMipmapLevel()];
    const wasXr = renderer.xr.enabled;
    renderer.xr.enabled = false;
    for (let level = Math.max(target.texture.mipmaps.length, 1) - 1; level >= 0; level--) {
      target.viewport.set(0, 0, target.width >> level, target.height >> level);
      for (let face = 0; face < (target.texture.isCubeTexture ? 6 : 1); face++) {
        uniforms.face.value = face;
        uniforms.level.value = level;
        renderer.setRenderTarget(target, face, level);
        renderer.render(this.#screen, this.#camera);
      }
    }
    renderer.xr.enabled = wasXr;
    renderer.setRenderTarget(...earlier);
  }

  dispose() {
    for (const owned of [...this.#maps, this.#blended, this.#screen.geometry, this.#screen.material]) owned.dispose();
  }
}
