// The model and its lightmap.

const LIGHTMAP_VERTEX = /* glsl */ `
#ifndef USE_UV1
attribute vec2 uv1;
#endif
uniform vec4 kilnBinding;
centroid out vec2 vKilnUv; // stays on the chart where a triangle covers part of a pixel
`;

const LIGHTMAP_FRAGMENT = /* glsl */ `
uniform highp sampler2DArray kilnPageBefore, kilnPageAfter;
uniform float kilnPageShare;
centroid in vec2 vKilnUv;

vec4 kilnLayer(int layer) {
  vec3 place = vec3(vKilnUv, layer);
  return mix(textureLod(kilnPageBefore, place, 0.0), textureLod(kilnPageAfter, place, 0.0), kilnPageShare);
}

vec4 kilnBakedIrradiance(vec3 place, vec3 bent, vec3 unbent) {
  vec3 light = kilnLayer(0).rgb;
#if defined(KILN_DIRECTIONAL) && (defined(USE_NORMALMAP) || defined(USE_BUMPMAP))
  // Four coefficients are coarser than the irradiance, so they give only the change that the bending makes.
  mat3x4 slopes = mat3x4(kilnLayer(1), kilnLayer(2), kilnLayer(3));
  light *= min(max(vec4(bent, 1.0) * slopes, 1e-9) / max(vec4(unbent, 1.0) * slopes, 1e-9), 2.0);
#endif
  return vec4(light, 1.0);
}
`;

const ANISOTROPY = 8; // as in Kiln's viewer; with none, cut-out leaves that are seen aslant blur shut

/** @typedef {{ page: number, scale: number[], offset: number[] }} Binding */

/**
 * Returns the model, and the binding of each of its meshes that has one.
 * @type {(url: string, bindings: Binding[]) => Promise<[THREE.Object3D, WeakMap<THREE.Mesh, Binding>]>}
 */
async function loadModel(url, bindings) {
  // A node hands its binding to the meshes of its primitives, but not to child nodes, so every node gets a mark.
  const markNodes = (parser) => ({
    name: 'kiln',
    beforeRoot() {
      for (const node of parser.json.nodes ?? []) {
        node.extras = { kiln_lightmap: -1, ...(typeof node.extras === 'object' ? node.extras : {}) };
      }
      return null;
    },
  });
  const { scene, animations } = await new GLTFLoader().register(markNodes).loadAsync(url);
  const bound = new WeakMap();
  const visit = (object, inherited) => {
    const index = object.userData.kiln_lightmap ?? inherited;
    if (object.isMesh && bindings[index]) bound.set(object, bindings[index]);
    if (object.material?.map) object.material.map.anisotropy = ANISOTROPY;
    for (const child of object.children) visit(child, index);
  };
  visit(scene, -1);
  return [Object.assign(scene, { animations }), bound];
}

class Lightmap {
  /** @type {Map<string, { material: THREE.Material, shading: Shading }>} By the material and the binding. */
  #copies = new Map();
  /** @type {Map<THREE.Material, THREE.Material?>} For each of those copies, what clones take in its place. */
  #unbound = new Map();

  /** @type {(renderer: THREE.WebGLRenderer, base: string, entry: any) => Promise<Lightmap>} */
  static async load(renderer, base, entry) {
    const loadPage = async (hour, page) => {
      const names = [hour.page, hour.directional_r, hour.directional_g, hour.directional_b].filter(Boolean);
      const layers = await Promise.all(names.map((list) => loadImage(base + list[page])));
      const [{ width, height, texels: { length } }] = layers, texels = new Uint16Array(length * layers.length);
      layers.forEach((layer, index) => texels.set(layer.texels, index * length));
      return upload(renderer, new THREE.DataArrayTexture(texels, width, height, layers.length), 'the lightmap');
    };
    const [[model, bindings], ...textures] = await Promise.all([
      loadModel(base + entry.scene, entry.bindings),
      ...entry.hours.map((hour) => Promise.all(hour.page.map((_, page) => loadPage(hour, page)))),
    ]);
    const pages = textures[0].map(() => uniformsOf({ kilnPageBefore: null, kilnPageAfter: null, kilnPageShare: 0 }));
    return Object.assign(new Lightmap(), { entry, model, bindings, textures, pages });
  }

  /**
   * A copy of `material` for the mesh's place in the lightmap, or nothing for a mesh that has none. The clone of a
   * lightmapped mesh has none, and must not share its material.
   * @type {(mesh: THREE.Mesh, material: THREE.Material) => { material: THREE.Material, shading?: Shading } | undefined}
   */
  bind(mesh, material) {
    const binding = this.bindings.get(mesh);
    if (!binding && this.#unbound.has(material)) {
      if (!this.#unbound.get(material)) this.#unbound.set(material, copyMaterial(material));
      return { material: this.#unbound.get(material) };
    }
    if (!binding || !takesLight(material)) return undefined;
    const keyOf = ({ uuid }) => [uuid, binding.page, binding.scale, binding.offset].join();
    if (!this.#copies.has(keyOf(material))) {
      const { direct_sun, hours } = this.entry, place = new THREE.Vector4(...binding.scale, ...binding.offset);
      const shading = {
        defines: { KILN_BAKED: true, KILN_DIRECT_SUN: direct_sun, KILN_DIRECTIONAL: 'directional_r' in hours[0] },
        uniforms: { ...this.pages[binding.page], kilnBinding: { value: place } },
        vertex: LIGHTMAP_VERTEX,
        vertexMain: 'vKilnUv = uv1 * kilnBinding.xy + kilnBinding.zw;',
        fragment: LIGHTMAP_FRAGMENT,
      };
      const copy = { material: copyMaterial(material), shading };
      copy.material.aoMap = null; // the lightmap holds the occlusion
      this.#unbound.set(copy.material, null);
      this.#copies.set(keyOf(material), copy).set(keyOf(copy.material), copy);
    }
    return this.#copies.get(keyOf(material));
  }

  /** @param {number} hour */
  show(hour) {
    const { before, after, share } = blendAt(this.entry.hours, this.entry.wraps, hour);
    this.pages.forEach((uniforms, page) => {
      uniforms.kilnPageBefore.value = this.textures[before][page];
      uniforms.kilnPageAfter.value = this.textures[after][page];
      uniforms.kilnPageShare.value = share;
    });
  }

  dispose() {
    for (const texture of this.textures.flat()) texture.dispose();
  }
}
