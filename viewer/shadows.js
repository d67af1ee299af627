// Each live light's two shadow maps: one about the scene's detail, and one about all of it.

const SHADOW_MAP_SIDE = 2048;

/**
 * Rows that take `box` to the cube from -1 to 1, along unit `axes`.
 * @type {(box: Box, origin: Vector, axes: Vector[]) => Vector[]}
 */
function fitBox(box, origin, axes) {
    const corners = cornersOf(box).map((corner) => subtract(corner, origin));
    return axes.map((axis) => {
        const along = corners.map((corner) => dot(corner, axis)), low = Math.min(...along), high = Math.max(...along);
        return scale([...axis, -(low + high) / 2], 2 / (high - low + 0.04 * diagonalOf(box)));
    });
}

class ShadowMaps {
    /**
     * @param {GL} gl
     * @param {number} lightCount
     */
    constructor(gl, lightCount) {
        this.gl = gl;
        this.texture = emptyTexture(gl, "DEPTH_COMPONENT24", [SHADOW_MAP_SIDE, SHADOW_MAP_SIDE, 2 * lightCount], 1, true);
        gl.texParameteri(gl.TEXTURE_2D_ARRAY, gl.TEXTURE_COMPARE_MODE, gl.COMPARE_REF_TO_TEXTURE);
        this.framebuffer = gl.createFramebuffer();
        /** @type {{key: string, maps: Vector[][]}[]} */
        this.drawn = [];
    }

    /**
     * Draws a light's maps again, unless its direction and `casterKey` are as before.
     * @param {Box} focus
     * @param {Box} whole
     * @param {Vector[]} towards each light's
     * @param {string} casterKey
     * @param {(camera: Uniforms, toward: Vector) => void} drawCasters
     * @returns {Uniforms}
     */
    update(focus, whole, towards, casterKey, drawCasters) {
        const gl = this.gl, origin = centreOf(focus);
        const lights = towards.map((toward, light) => {
            const key = `${toward} ${casterKey}`, forward = scale(toward, -1), across = axesAbout(forward);
            if (key === this.drawn[light]?.key)
                return this.drawn[light].maps;
            const maps = [focus, whole].map(
                (box) => [...fitBox(box, origin, across), ...fitBox(whole, origin, [forward]), [0, 0, 0, 1]]);
            gl.bindFramebuffer(gl.FRAMEBUFFER, this.framebuffer);
            gl.viewport(0, 0, SHADOW_MAP_SIDE, SHADOW_MAP_SIDE);
            maps.forEach((rows, map) => {
                gl.framebufferTextureLayer(gl.FRAMEBUFFER, gl.DEPTH_ATTACHMENT, this.texture, 0, 2 * light + map);
                gl.clear(gl.DEPTH_BUFFER_BIT);
                drawCasters({eye: origin, to_clip: fromRows(rows)}, toward);
            });
            this.drawn[light] = {key, maps};
            return maps;
        });
        const texelOf = (rows) => 2 / SHADOW_MAP_SIDE / Math.min(norm(rows[0].slice(0, 3)), norm(rows[1].slice(0, 3)));
        return {to_shadow: lights.flat().flatMap(fromRows), shadow_origin: origin, shadow_texels: lights.flat().map(texelOf)};
    }
}
