// Loads a Kiln export into three.js r188, with WebGLRenderer:
//
//     renderer.shadowMap.enabled = true;
//     const baked = await loadKiln(renderer, 'baked/', 12);
//     scene.add(baked.group);
//     scene.environment = baked.reflections[0]?.texture ?? null;
//
// With a lightmap, the group holds the model too. For a model of your own, call baked.light(model).
import * as THREE from 'three';
import { LightProbeGridWebGL } from 'three/addons/lighting/LightProbeGridWebGL.js';
import { EXRLoader } from 'three/addons/loaders/EXRLoader.js';
import { GLTFLoader } from 'three/addons/loaders/GLTFLoader.js';
import { KTX2Loader } from 'three/addons/loaders/KTX2Loader.js';

const SHADOW_TEXELS = 2048;

const nearest = (entries, hour) => entries.reduce((a, b) => (Math.abs(b.hour - hour) < Math.abs(a.hour - hour) ? b : a));

// three.js adds up every source of diffuse light, and each baked one is already the whole of it.
function dropLight(material, variable, beforeChunk) {
  const include = `#include <${beforeChunk}>`;
  const { onBeforeCompile } = material, key = material.customProgramCacheKey();
  material.onBeforeCompile = (shader, renderer) => {
    onBeforeCompile.call(material, shader, renderer);
    shader.fragmentShader = shader.fragmentShader.replace(include, `${variable} = vec3(0.0);\n${include}`);
  };
  material.customProgramCacheKey = () => key + variable;
  material.needsUpdate = true;
}

function dropEnvironmentDiffuse(model) {
  const materials = new Set();
  model.traverse((object) => [object.material ?? []].flat().forEach((material) => materials.add(material)));
  for (const material of materials) {
    if (material.isMeshStandardMaterial) dropLight(material, 'iblIrradiance', 'lights_fragment_end');
  }
}

function applyLightmap(mesh, page, binding) {
  if (!mesh.material.isMeshStandardMaterial) return;
  mesh.material = mesh.material.clone();
  const map = (mesh.material.lightMap = page.clone());
  map.channel = 1;
  map.repeat.fromArray(binding.scale);
  map.offset.fromArray(binding.offset);
  dropLight(mesh.material, 'irradiance', 'lights_fragment_maps');
}

async function loadModel(url, pages, bindings) {
  const { scene, parser } = await new GLTFLoader().loadAsync(url);
  scene.traverse((object) => {
    // A node of several primitives is a group of meshes, which are no nodes themselves.
    const node = parser.associations.get(object)?.nodes === undefined ? object.parent : object;
    const binding = bindings[object.userData.kiln_lightmap ?? node?.userData.kiln_lightmap];
    if (object.isMesh && binding) applyLightmap(object, pages[binding.page], binding);
  });
  return scene;
}

// What the bake covers: the model and the volumes.
function boundsOf(model, volumes) {
  const box = model ? new THREE.Box3().setFromObject(model) : new THREE.Box3();
  for (const { center, size } of volumes) {
    box.union(new THREE.Box3().setFromCenterAndSize(new THREE.Vector3(...center), new THREE.Vector3(...size)));
  }
  return box.isEmpty() ? new THREE.Sphere(new THREE.Vector3(), 10) : box.getBoundingSphere(new THREE.Sphere());
}

// Outside its shadow camera, three.js lets the sun through every wall.
function makeSun({ toward, irradiance }, { center, radius }) {
  const sun = new THREE.DirectionalLight();
  sun.color.fromArray(irradiance);
  sun.target.position.copy(center);
  sun.position.fromArray(toward).multiplyScalar(4 * radius).add(center);
  sun.castShadow = true;
  Object.assign(sun.shadow.camera, { left: -radius, right: radius, bottom: -radius, top: radius, near: 0, far: 5 * radius });
  sun.shadow.mapSize.setScalar(SHADOW_TEXELS);
  sun.shadow.normalBias = (4 * radius) / SHADOW_TEXELS;
  return sun;
}

// `folder` is the export's URL, with a slash at its end. Each part comes from its exported hour nearest to `hour`.
export async function loadKiln(renderer, folder, hour) {
  const manifest = await new THREE.FileLoader().setResponseType('json').loadAsync(folder + 'manifest.json');
  const ktx2 = new KTX2Loader().detectSupport(renderer);
  const loadTexture = async (name) => {
    const texture = await ktx2.loadAsync(folder + name);
    texture.minFilter = texture.magFilter = THREE.LinearFilter;
    return texture;
  };
  const light = manifest.volumes.length ? dropEnvironmentDiffuse : () => {};
  const baked = { group: new THREE.Group(), reflections: [], model: null, sun: null, light };

  for (const volume of manifest.volumes) {
    const grid = new LightProbeGridWebGL(...volume.size, ...volume.resolution);
    grid.name = volume.name;
    grid.position.fromArray(volume.center);
    grid.priority = volume.resolution[0] / volume.size[0]; // where grids overlap, the finer one wins
    grid.texture = await loadTexture(nearest(volume.hours, hour).harmonics);
    grid.updateBoundingBox();
    baked.group.add(grid);
  }
  for (const reflection of manifest.reflections) {
    const texture = await new EXRLoader().loadAsync(folder + nearest(reflection.hours, hour).panorama_exr);
    texture.mapping = THREE.EquirectangularReflectionMapping;
    baked.reflections.push({ ...reflection, texture });
  }
  for (const lightmap of manifest.lightmaps) {
    const pages = await Promise.all(nearest(lightmap.hours, hour).page.map(loadTexture));
    baked.model = await loadModel(folder + lightmap.scene, pages, lightmap.bindings);
    baked.model.traverse((object) => (object.castShadow = object.receiveShadow = !!object.isMesh));
    dropEnvironmentDiffuse(baked.model);
    baked.group.add(baked.model);
  }
  if (manifest.suns.length) {
    baked.sun = makeSun(nearest(manifest.suns, hour), boundsOf(baked.model, manifest.volumes));
    if (!manifest.lightmaps.some((lightmap) => lightmap.direct_sun)) baked.group.add(baked.sun, baked.sun.target);
  }
  ktx2.dispose();
  return baked;
}
