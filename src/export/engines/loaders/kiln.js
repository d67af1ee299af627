// Loads a Kiln export into three.js r157 or later, with WebGLRenderer:
//
//     const baked = await loadKiln(renderer, 'baked/', 12);
//     scene.add(baked.group);
//     scene.environment = baked.reflections[0]?.texture ?? null;
//     baked.hour = 17.5; // as often as every frame
//
// With a lightmap, the group holds the model too. For a model of your own, call baked.light(model).
import * as THREE from 'three';
import { GLTFLoader } from 'three/addons/loaders/GLTFLoader.js';

#include "three/hours.js"
#include "three/images.js"
#include "three/lightmap.js"
#include "three/ambient.js"
#include "three/reflections.js"
#include "three/live_lights.js"
#include "three/materials.js"
#include "three/shadows.js"
// The bake as a whole.

const OLDEST_REVISION = 157;

/** @param {THREE.WebGLRenderer} renderer */
function requireSupport(renderer) {
  if (!(parseInt(THREE.REVISION) >= OLDEST_REVISION)) {
    throw new Error(`kiln.js needs three.js r${OLDEST_REVISION} or later, but this is r${THREE.REVISION}.`);
  }
  if (!renderer?.isWebGLRenderer || !renderer.capabilities.isWebGL2) {
    throw new Error('kiln.js needs a WebGLRenderer on WebGL 2.');
  }
  requireShaderHooks();
}

class Baked {
  /** Add this to the scene. The bake's light moves and turns with it. */
  group = new THREE.Group();
  #hour = 12;
  #parts;
  #hourly;

  /** @param {{ lightmap: Lightmap?, ambient: Ambient, reflections: Reflection[], live: LiveLights }} parts */
  constructor(parts) {
    const { lightmap, ambient, reflections, live } = (this.#parts = parts);
    this.#hourly = [lightmap, ambient, ...reflections, live].filter(Boolean);
    /** @type {THREE.Object3D?} The lightmapped model. */
    this.model = lightmap?.model ?? null;
    this.reflections = reflections;
    /** @type {THREE.DirectionalLight?} Its colour and position follow the hour. */
    this.sun = live.sun;
    this.group.add(live.node);
    if (this.model) this.group.add(this.model);
  }

  get hour() {
    return this.#hour;
  }

  /** @param {number} hour */
  set hour(hour) {
    if (!Number.isFinite(hour)) throw new Error(`kiln.js: the hour must be a number, but it is ${hour}.`);
    this.#hour = hour;
    for (const part of this.#hourly) part.show(hour);
  }

  /**
   * Has a model take the bake's light, and cast and receive the sun's shadows. Its own lamps are turned off, since the
   * bake holds their light. Call this again after giving it new meshes or materials.
   * @type {(model: THREE.Object3D) => void}
   */
  light = (model) => {
    const { lightmap, ambient, live } = this.#parts;
    model.traverse((object) => {
      const isLamp = object.isPointLight || object.isSpotLight || object.isDirectionalLight;
      if (isLamp && !live.owns(object)) object.layers.disableAll(); // hiding it would hide its children
      if (!object.isMesh) return;
      const materials = [object.material].flat().map((material) => {
        const bound = lightmap?.bind(object, material);
        lightMaterial(bound?.material ?? material, [live.shading, bound?.shading ?? ambient.shading]);
        return bound?.material ?? material;
      });
      object.material = Array.isArray(object.material) ? materials : materials[0];
      castShadows(object, live.shadows);
    });
    live.cover(model);
  };

  /** Frees the bake's light on the GPU, and takes the group out of its scene. */
  dispose() {
    this.group.removeFromParent();
    for (const part of this.#hourly) part.dispose();
  }
}

/**
 * `folder` is the export's URL. Every exported hour goes to the GPU now, so that changing the hour later is cheap.
 * @type {(renderer: THREE.WebGLRenderer, folder: string | URL, hour?: number) => Promise<Baked>}
 */
export async function loadKiln(renderer, folder, hour = 12) {
  requireSupport(renderer);
  const base = String(folder).replace(/[^/]$/, '$&/');
  const manifest = await new THREE.FileLoader().setResponseType('json').loadAsync(base + 'manifest.json');
  if (manifest?.target !== 'three' || !('sky' in manifest)) {
    throw new Error(`kiln.js: ${base} is not what "kiln export --for three" writes; export it again.`);
  }
  const [lightmap, ambient, reflections] = await Promise.all([
    manifest.lightmaps.length ? Lightmap.load(renderer, base, manifest.lightmaps[0]) : null,
    Ambient.load(renderer, base, manifest),
    Promise.all(manifest.reflections.map((entry) => Reflection.load(renderer, base, entry))),
  ]);
  const baked = new Baked({ lightmap, ambient, reflections, live: new LiveLights(renderer, manifest) });
  if (baked.model) baked.light(baked.model);
  baked.hour = hour;
  return baked;
}
