// The sun and the directional lamps, whose direct light is drawn live.
//
// Each is a DirectionalLight whose shadow map lies about the camera. In a level too wide for that map, a black twin
// casts the shadow of all of it, and our materials hand the light over to it where the first map ends.

const SHADOW_TEXELS = 2048;
const NEAR_SHADOW_RADIUS = 12; // metres
const MOST_TWINS = 2; // each takes one of a material's 16 textures

const LIVE_FRAGMENT = /* glsl */ `
struct KilnLight {
  vec3 toward, color;
  mat4 near, far; // from the world to each shadow map
  vec2 lifts;     // how far from a surface each map is read; 0 for one that is not drawn
};
#if KILN_LIGHTS > 0
uniform KilnLight kilnLights[KILN_LIGHTS];
#endif

// Knows our lights by their direction, and those that share one by their order. Returns where to read the shadow map,
// or zero to leave that to three.js, whose own offset goes to the wrong side of a back face.
vec4 kilnAdjust(inout IncidentLight light, inout int seen, vec3 world, vec3 face) {
#if KILN_LIGHTS > 0
  bool isTwin = light.color == vec3(0.0);
  for (int k = 0; k < KILN_LIGHTS; k++) {
    vec3 toward = kilnLights[k].toward;
    vec2 lifts = kilnLights[k].lifts;
    int bit = 1 << (2 * k + int(isTwin));
    if (distance(light.direction, normalize(mat3(viewMatrix) * toward)) > 1e-4 || (seen & bit) != 0)
      continue;
#ifdef KILN_DIRECT_SUN
    light.color = vec3(0.0);
    light.visible = false;
#else
    if (lifts[int(isTwin)] == 0.0)
      continue;
    vec3 away = face + 0.25 * toward;
    vec4 near = kilnLights[k].near * vec4(world + lifts.x * away, 1.0);
    vec2 offCentre = abs(near.xy - 0.5);
    float farShare = lifts.y > 0.0 ? smoothstep(0.45, 0.49, max(offCentre.x, offCentre.y)) : 0.0;
    light.color = isTwin ? farShare * kilnLights[k].color : (1.0 - farShare) * light.color;
    light.visible = light.color != vec3(0.0);
    seen |= bit;
    return isTwin ? kilnLights[k].far * vec4(world + lifts.y * away, 1.0) : near;
#endif
  }
#endif
  return vec4(0.0);
}
`;

/** @type {() => THREE.DirectionalLight} */
function shadowingLight() {
  const light = new THREE.DirectionalLight(0);
  light.castShadow = true;
  light.shadow.mapSize.setScalar(SHADOW_TEXELS);
  return light;
}

/**
 * Centres a light's shadow map on `view`, deep enough for all of `whole`. Everything is in the world's frame.
 * @type {(light: THREE.DirectionalLight, toward: THREE.Vector3, view: THREE.Sphere, whole: THREE.Sphere) => void}
 */
function aimShadow(light, toward, { center, radius }, whole) {
  const { camera, mapSize } = light.shadow, texel = (2 * radius) / Math.min(mapSize.x, mapSize.y);
  if (light.shadow.map && !mapSize.equals({ x: light.shadow.map.width, y: light.shadow.map.height })) {
    light.shadow.map.dispose(); // older releases never resize it
    light.shadow.map = null;
  }
  camera.up.set(0, 1, 0);
  if (Math.abs(toward.y) > 0.999) camera.up.set(0, 0, 1);
  // Moving by whole texels keeps shadows' edges still while the camera moves.
  const axes = new THREE.Matrix4().lookAt(toward, new THREE.Vector3(), camera.up);
  const middle = center.clone().sub(whole.center).applyMatrix4(axes.clone().transpose()).divideScalar(texel).round();
  middle.multiplyScalar(texel).setZ(0).applyMatrix4(axes).add(whole.center);
  for (const [object, along] of [[light, 2 * whole.radius], [light.target, 0]]) {
    object.position.copy(middle).addScaledVector(toward, along);
    object.parent?.worldToLocal(object.position);
    object.updateMatrixWorld();
  }
  Object.assign(camera, { left: -radius, right: radius, bottom: -radius, top: radius, near: 0, far: 6 * whole.radius });
  camera.updateProjectionMatrix();
  light.shadow.normalBias = 2 * texel;
}

class LiveLights {
  /** Holds the lights. three.js shows an LOD the camera before it draws shadows, which it does for nothing else. */
  node = new THREE.LOD();
  #bounds = new THREE.Box3();
  #uncovered = new Set();
  #path;
  #wraps;
  #sun;
  #sources;

  /**
   * @param {THREE.WebGLRenderer} renderer
   * @param {any} manifest
   */
  constructor(renderer, { sun_path, lamps, shadows, volumes, reflections, lightmaps }) {
    const sourceOf = ({ toward, irradiance }) => {
      const [light, twin] = [shadowingLight(), shadowingLight()];
      light.color.fromArray(irradiance);
      const uniform = {
        toward: new THREE.Vector3(0, 1, 0),
        color: new THREE.Color(),
        near: light.shadow.matrix,
        far: twin.shadow.matrix,
        lifts: new THREE.Vector2(),
      };
      return { light, twin, uniform, toward: new THREE.Vector3(...toward) };
    };
    const shines = ({ irradiance }) => Math.max(...irradiance) > 0;
    /** @type {Object<string, boolean>} */
    this.shadows = shadows;
    this.#path = sun_path;
    this.#wraps = [...volumes, ...reflections, ...lightmaps].some((entry) => entry.wraps);
    this.#sun = sun_path.length ? sourceOf(sun_path[0]) : null;
    // The sun is last, so that by night, when it is as black as a twin, it takes no lamp's turn.
    this.#sources = [...lamps.filter(shines).map(sourceOf), ...(sun_path.some(shines) ? [this.#sun] : [])];
    for (const { light, twin } of this.#sources) this.node.add(light, light.target, twin, twin.target);
    for (const { center, size } of volumes) {
      const box = new THREE.Box3().setFromCenterAndSize(new THREE.Vector3(...center), new THREE.Vector3(...size));
      this.#bounds.union(box);
    }
    if (this.#sources.length) renderer.shadowMap.enabled = true; // or the sun would shine through every wall
    this.node.layers.enableAll();
    this.node.update = (camera) => this.#follow(camera);
    /** @type {Shading} */
    this.shading = {
      defines: { KILN_LIGHTS: this.#sources.length },
      uniforms: uniformsOf({
        kilnLights: this.#sources.map(({ uniform }) => uniform),
        kilnFromWorld: new THREE.Matrix4(),
      }),
      fragment: LIVE_FRAGMENT,
    };
  }

  /** @returns {THREE.DirectionalLight?} */
  get sun() {
    return this.#sun?.light ?? null;
  }

  /** @type {(light: THREE.Light) => boolean} */
  owns(light) {
    return this.#sources.some((source) => source.light === light || source.twin === light);
  }

  /**
   * Has the shadows reach over a model, where it stands in its first frame.
   * @param {THREE.Object3D} model
   */
  cover(model) {
    this.#uncovered.add(model);
  }

  /** @param {number} hour */
  show(hour) {
    if (!this.#sun) return;
    const { before, after, share } = blendAt(this.#path, this.#wraps, hour), { light, toward } = this.#sun;
    const mixed = (key) => this.#path[before][key].map((from, i) => from + share * (this.#path[after][key][i] - from));
    light.color.fromArray(mixed('irradiance'));
    toward.fromArray(mixed('toward')).normalize();
    light.position.copy(light.target.position).add(toward);
  }

  /** @param {THREE.Camera} camera */
  #follow(camera) {
    const toWorld = this.node.matrixWorld, fromWorld = this.shading.uniforms.kilnFromWorld.value.copy(toWorld).invert();
    for (const model of this.#uncovered) {
      if (!model.parent && !model.isScene) continue;
      this.#bounds.union(new THREE.Box3().setFromObject(model).applyMatrix4(fromWorld));
      this.#uncovered.delete(model);
    }
    const radius = NEAR_SHADOW_RADIUS * toWorld.getMaxScaleOnAxis();
    const ahead = new THREE.Sphere(new THREE.Vector3(0, 0, -0.5 * radius).applyMatrix4(camera.matrixWorld), radius);
    const whole = ahead.clone();
    if (!this.#bounds.isEmpty()) this.#bounds.getBoundingSphere(whole).applyMatrix4(toWorld);
    this.#sources.forEach(({ light, twin, uniform, toward }, index) => {
      const casts = light.visible && light.castShadow;
      twin.visible = casts && whole.radius > radius && index >= this.#sources.length - MOST_TWINS;
      twin.layers.mask = light.layers.mask;
      uniform.toward.copy(toward).transformDirection(toWorld);
      uniform.color.copy(light.color).multiplyScalar(light.intensity);
      aimShadow(light, uniform.toward, twin.visible ? ahead : whole, whole);
      aimShadow(twin, uniform.toward, whole, whole);
      uniform.lifts.set(casts ? light.shadow.normalBias : 0, twin.visible ? twin.shadow.normalBias : 0);
    });
  }

  dispose() {
    for (const { light, twin } of this.#sources) [light, twin].forEach((owned) => owned.dispose());
  }
}
