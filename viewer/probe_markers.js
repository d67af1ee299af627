// Which of an adaptive volume's probes to show, and where. src/runtime/probe_texture.c gives the layout that is read.

/** @typedef {{centre: Vector, side: number, cell: number, link: number}} Voxel */
/** @typedef {{normal: Vector, distance: number}} Plane in sides from a voxel's middle; the normal points into a zone */

const Link = {
    ZONE: 1,
    BRICK: 2,
    CUT: 3
};
const CellArray = {
    BRICKS: 2,
    CUTS: 3,
    ZONES: 4,
    ROOTS: 5
};
const MOST_MARKED_VOXELS = 2500, MARKER_TABLE_SIZE = [2048, 8];
const MARKER_RADIUS = 0.05; // in sides of its voxel

/** @type {(number: number) => Vector} */
const voxelCorner = (number) => [0, 1, 2].map((axis) => ((number >> axis) & 1) - 0.5);

/**
 * A place near a voxel's corner that lies within the planes, or null.
 * @type {(corner: Vector, planes: Plane[]) => Vector | null}
 */
function placeInZone(corner, planes) {
    let place = corner;
    for (let tries = 0; tries < 8; tries++) {
        const crossed = planes.find(({normal, distance}) => dot(normal, place) < distance);
        if (!crossed) return place;
        const short = crossed.distance + MARKER_RADIUS - dot(crossed.normal, place);
        place = add(place, crossed.normal, short).map((along) => clamp(along, -0.5, 0.5));
    }
    return null;
}

class ProbeMarkers {
    /**
     * @param {GL} gl
     * @param {any} probes
     */
    constructor(gl, {table, counts}) {
        this.gl = gl;
        this.words = new Uint32Array(counts.includes(0) ? readBlob(table.texels) : 0);
        /** Two texels a marker: its centre and radius, and its cell and probe. */
        this.texture = emptyTexture(gl, "RGBA32UI", MARKER_TABLE_SIZE, 1, false);
    }

    /**
     * The first word of one of a cell's arrays.
     * @type {(volume: number, cell: number, array: number) => number}
     */
    arrayOf(volume, cell, array) { return 4 * this.words[4 * (this.words[16 * volume + 17] + 3 * cell) + array]; }

    /**
     * The voxels that look largest from the eye, the largest first.
     * @type {(volume: number, eye: Vector) => Voxel[]}
     */
    largestVoxels(volume, eye) {
        const {words} = this, [x, y, z, side] = new Float32Array(words.buffer, 4 * (16 * volume + 12), 4);
        const voxels = [], looks = ({centre, side}) => side / Math.max(norm(subtract(centre, eye)), side);
        let waiting = [{centre: add([x, y, z], [1, 1, 1], side / 2), side, cell: -1, link: Link.BRICK}];
        for (let least = 1; waiting.length && voxels.length < MOST_MARKED_VOXELS; least *= 0.9) {
            const open = waiting;
            for (waiting = []; open.length;) {
                const voxel = open.pop(), {centre, side, cell, link} = voxel, place = link >>> 2;
                if (looks(voxel) < least) {
                    waiting.push(voxel);
                } else if ((link & 3) === Link.BRICK) {
                    const bricks =
                        cell < 0 ? 4 * words[16 * volume + 16] : this.arrayOf(volume, cell, CellArray.BRICKS);
                    words.subarray(bricks + 8 * place, bricks + 8 * place + 8).forEach((link, i) => {
                        if (link)
                            open.push({centre: add(centre, voxelCorner(i), side / 2), side: side / 2, cell, link});
                    });
                } else if (cell < 0) {
                    const roots = this.arrayOf(volume, place >> 14, CellArray.ROOTS);
                    open.push({centre, side, cell: place >> 14, link: words[roots + (place & 0x3fff)]});
                } else {
                    voxels.push(voxel);
                }
            }
        }
        return voxels.slice(0, MOST_MARKED_VOXELS);
    }

    /**
     * Each of a voxel's zones, as its eight probes and the planes around it.
     * @type {(volume: number, cell: number, link: number, planes: Plane[]) => {probes: Uint16Array, planes: Plane[]}[]}
     */
    zonesOf(volume, cell, link, planes) {
        const {words} = this, isCut = (link & 3) === Link.CUT;
        const first = this.arrayOf(volume, cell, isCut ? CellArray.CUTS : CellArray.ZONES) + 4 * (link >>> 2);
        if (!isCut) return link ? [{probes: new Uint16Array(words.buffer, 4 * first, 8), planes}] : [];
        const [x, y, distance] = new Int16Array(words.buffer, 4 * first, 3);
        const across = [x, y, 32767 - Math.abs(x) - Math.abs(y)];
        return [-1, 1].flatMap((sign, i) => {
            const plane = {normal: scale(unit(across), sign), distance: (sign * distance) / norm(across)};
            return this.zonesOf(volume, cell, words[first + 2 + i], [...planes, plane]);
        });
    }

    /**
     * Fills the texture, and returns how many markers it holds. A probe whose corner is behind a wall is shown on the
     * side that it lights.
     * @type {(volume: number, eye: Vector) => number}
     */
    choose(volume, eye) {
        const {gl} = this, [width, height] = MARKER_TABLE_SIZE;
        const words = new Uint32Array(4 * width * height), floats = new Float32Array(words.buffer), shown = new Set();
        for (const {centre, side, cell, link} of this.largestVoxels(volume, eye))
            for (const {probes, planes} of this.zonesOf(volume, cell, link, []))
                probes.forEach((probe, corner) => {
                    const key = cell * 65536 + probe, at = 8 * shown.size;
                    const place = !shown.has(key) && at < words.length && placeInZone(voxelCorner(corner), planes);
                    if (!place) return;
                    shown.add(key);
                    floats.set([...add(centre, place, side), MARKER_RADIUS * side], at);
                    words.set([cell, probe], at + 4);
                });
        gl.bindTexture(gl.TEXTURE_2D, this.texture);
        gl.texSubImage2D(gl.TEXTURE_2D, 0, 0, 0, width, height, gl.RGBA_INTEGER, gl.UNSIGNED_INT, words);
        return shown.size;
    }
}
