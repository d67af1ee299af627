// The probe volumes. All of them, at all hours, stand side by side in one 3D texture.

/** A probe's 27 numbers lie four to a texel, in this many blocks of slices. */
const PROBE_BLOCKS = 7;

const VOLUMES_FRAGMENT = /* glsl */ `
uniform highp sampler3D kilnProbes;
uniform vec4 kilnGrids[KILN_VOLUMES];   // the first probe's place, and the spacing; finest first
uniform vec4 kilnCounts[KILN_VOLUMES];  // probes along each axis, and the share of the later hour
uniform vec4 kilnCorners[KILN_VOLUMES]; // x and y of the first texel, for the earlier hour and the later

vec3 kilnClampToVolume(int v, vec3 place) {
  return clamp(place, kilnGrids[v].xyz, kilnGrids[v].xyz + (kilnCounts[v].xyz - 1.0) * kilnGrids[v].w);
}

// Looks half a cell ahead, away from the probes behind the surface.
vec3 kilnVolumeIrradiance(int v, vec3 place, vec3 n) {
  vec3 cell = (kilnClampToVolume(v, place + 0.5 * kilnGrids[v].w * n) - kilnGrids[v].xyz) / kilnGrids[v].w + 0.5;
  vec3 texel = 1.0 / vec3(textureSize(kilnProbes, 0));
  vec4 c[${PROBE_BLOCKS}];
  for (int block = 0; block < ${PROBE_BLOCKS}; block++) {
    float slice = float(block) * kilnCounts[v].z, share = kilnCounts[v].w;
    c[block] = textureLod(kilnProbes, (cell + vec3(kilnCorners[v].xy, slice)) * texel, 0.0);
    if (share > 0.0)
      c[block] = mix(c[block], textureLod(kilnProbes, (cell + vec3(kilnCorners[v].zw, slice)) * texel, 0.0), share);
  }
  // Each harmonic's constant, times its band's share of the clamped cosine.
  vec3 linear = vec3(c[0].w, c[1].xy) * n.y + vec3(c[1].zw, c[2].x) * n.z + c[2].yzw * n.x;
  vec3 products = c[3].xyz * n.x * n.y + vec3(c[3].w, c[4].xy) * n.y * n.z + c[5].yzw * n.x * n.z;
  vec3 zonal = vec3(c[4].zw, c[5].x) * (3.0 * n.z * n.z - 1.0), squares = c[6].xyz * (n.x * n.x - n.y * n.y);
  return max(0.886227 * c[0].xyz + 1.023327 * linear + 0.858086 * (products + 0.5 * squares) + 0.247708 * zonal, 0.0);
}

vec4 kilnBakedIrradiance(vec3 place, vec3 bent, vec3 unbent) {
  // The finest volume here fades, over half a cell, into the next one here or else into the nearest.
  ivec2 chosen = ivec2(-1);
  int nearest = 0;
  float least = 1e30, share = 0.0;
  for (int v = 0; v < KILN_VOLUMES; v++) {
    float cells = distance(place, kilnClampToVolume(v, place)) / kilnGrids[v].w;
    if (cells < 0.5 && chosen.x < 0) {
      chosen.x = v;
      share = 1.0 - 2.0 * cells;
    } else if (cells < 0.5 && chosen.y < 0) {
      chosen.y = v;
    }
    if (cells < least) {
      least = cells;
      nearest = v;
    }
  }
  if (chosen.y < 0) {
    chosen.x = nearest;
    share = 1.0;
  }
  vec3 light = vec3(0.0);
  for (int i = 0; i < (share < 1.0 ? 2 : 1); i++)
    light += (i == 0 ? share : 1.0 - share) * kilnVolumeIrradiance(chosen[i], place, bent);
#ifdef USE_ENVMAP
  return vec4(light, 1.0) * (1.0 - smoothstep(2.0, 4.0, least)); // far outside, the environment takes over
#else
  return vec4(light, 1.0);
#endif
}
`;

/** @type {(volume: any) => number} */
const spacingOf = (volume) => volume.size[0] / volume.resolution[0];

/**
 * Lays boxes out in rows along x. Returns the size of it all, and each volume's corner at each hour.
 * @type {(volumes: any[], widest: number) => { size: number[], corners: number[][][] }}
 */
function packVolumes(volumes, widest) {
  const size = [0, 0, 0];
  let x = 0, y = 0;
  const corners = volumes.map(({ resolution: [width, height, depth], hours }) => hours.map(() => {
    if (x + width > widest) [x, y] = [0, size[1]];
    x += width;
    [x, y + height, PROBE_BLOCKS * depth].forEach((end, axis) => (size[axis] = Math.max(size[axis], end)));
    return [x - width, y];
  }));
  return { size, corners };
}

class Volumes {
  /** @type {(renderer: THREE.WebGLRenderer, base: string, entries: any[]) => Promise<Volumes>} */
  static async load(renderer, base, entries) {
    const gl = renderer.getContext(), volumes = [...entries].sort((a, b) => spacingOf(a) - spacingOf(b));
    const { size, corners } = packVolumes(volumes, gl.getParameter(gl.MAX_3D_TEXTURE_SIZE));
    const texels = new Uint16Array(4 * size[0] * size[1] * size[2]);
    const place = ({ texels: source, width, height }, [x, y]) => {
      for (let row = 0; 4 * row * width < source.length; row++) {
        const to = (Math.floor(row / height) * size[1] + y + (row % height)) * size[0] + x;
        texels.set(source.subarray(4 * row * width, 4 * (row + 1) * width), 4 * to);
      }
    };
    await Promise.all(volumes.flatMap(({ hours }, v) =>
      hours.map(async (hour, h) => place(await loadImage(base + hour.harmonics), corners[v][h]))));

    const firstProbe = (volume) =>
      volume.center.map((middle, axis) => middle - (volume.size[axis] - spacingOf(volume)) / 2);
    const uniforms = uniformsOf({
      kilnProbes: upload(renderer, new THREE.Data3DTexture(texels, ...size), 'the probe volumes'),
      kilnGrids: volumes.map((volume) => new THREE.Vector4(...firstProbe(volume), spacingOf(volume))),
      kilnCounts: volumes.map((volume) => new THREE.Vector4(...volume.resolution, 0)),
      kilnCorners: volumes.map(() => new THREE.Vector4()),
    });
    const defines = { KILN_BAKED: true, KILN_VOLUMES: volumes.length };
    const shading = { defines, uniforms, fragment: VOLUMES_FRAGMENT };
    return Object.assign(new Volumes(), { volumes, corners, shading });
  }

  /** @param {number} hour */
  show(hour) {
    const { kilnCounts, kilnCorners } = this.shading.uniforms;
    this.volumes.forEach(({ hours, wraps }, v) => {
      const { before, after, share } = blendAt(hours, wraps, hour);
      kilnCounts.value[v].w = share;
      kilnCorners.value[v].set(...this.corners[v][before], ...this.corners[v][after]);
    });
  }

  dispose() {
    this.shading.uniforms.kilnProbes.value.dispose();
  }
}
