// Each kind of bake on the GPU, as the uniforms that do not change with the hour. docs/shaders.md lists the formats.

/**
 * A kiln_probe_texture or a kiln_light_texture.
 * @type {(gl: GL, table: any) => WebGLTexture}
 */
const uploadTable = (gl, {size, texels}) => blobTexture(gl, "RGBA32UI", size, texels);

/** @type {(gl: GL, probes: any) => Uniforms} */
const uploadProbes = (gl, {table, directSun}) => ({probes: uploadTable(gl, table), probes_have_sun: directSun});

/** @type {(gl: GL, lightmap: any) => Uniforms} */
function uploadLightmap(gl, {size, pageCount, anchors, irradiance, directional, directSun, masks, maskCount}) {
    const layers = pageCount * anchors.length, hasDirectional = directional !== null;
    return {
        lightmap: blobTexture(gl, "RGB9_E5", [size, size, layers], irradiance, {linear: true}),
        lightmap_directional:
            hasDirectional ? blobTexture(gl, "RGBA16F", [size, size, 3 * layers], directional, {linear: true}) : null,
        lightmap_masks: maskCount ? blobTexture(gl, "RGBA8", [size, size, maskCount], masks, {linear: true}) : null,
        has_directional: hasDirectional,
        lightmap_has_sun: directSun,
        binding: {page_count: pageCount},
    };
}

/**
 * One for each page.
 * @type {(gl: GL, detail: any) => Uniforms[]}
 */
function uploadDetail(gl, {maps, levelCount}) {
    const uploadPage = (_, page) => ({
        detail_base: imageTexture(gl, maps[3 * page], true),
        detail_normal: imageTexture(gl, maps[3 * page + 1], false),
        detail_roughness: imageTexture(gl, maps[3 * page + 2], false),
        detail: {level_count: levelCount},
    });
    return Array.from({length: maps.length / 3}, uploadPage);
}

/** @type {(gl: GL, prop: any) => Uniforms} */
const uploadProp = (gl, {center, radius, framesPerSide, hemisphere, size, anchors, geometry, radiance}) => ({
    prop: {center, radius, frames_per_side: framesPerSide, hemisphere},
    prop_geometry: blobTexture(gl, "RGBA32F", [size, size], geometry),
    prop_radiance: blobTexture(gl, "RGBA16F", [size, size, anchors.length], radiance),
});

/** @type {(gl: GL, plate: any) => Uniforms} */
const uploadPlate = (gl, {forward, right, up, shift, depthNear, layerCount, size, anchors, light, depths, normals}) =>
    ({
        plate: {forward, right, up, shift, depth_near: depthNear, layer_count: layerCount},
        plate_light: blobTexture(gl, "RGB9_E5", [...size, layerCount * anchors.length], light),
        plate_depths: blobTexture(gl, depthNear ? "R16UI" : "R32UI", size, depths),
        plate_normals: normals === null ? emptyTexture(gl, "R32UI", [1, 1], 1, false)
                                        : blobTexture(gl, "R32UI", size, normals),
    });

/** @type {(gl: GL, sky: any) => Uniforms} */
function uploadSky(gl, sky) {
    const texture = blobTexture(gl, "RGB9_E5", sky.size, sky.texels, {linear: true});
    gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_WRAP_S, gl.REPEAT);
    return {sky_map: texture, sky_lobes: sky.lobes};
}
