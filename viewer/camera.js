// Cameras, and where the first one stands.

/**
 * The point (x, y) of the picture, both from -1 to 1, lies along forward + x * right + y * up. The three need not be
 * square to each other, which allows for a lens shift.
 * @typedef {{eye: Vector, forward: Vector, right: Vector, up: Vector, near: number}} Camera
 */

const NEAR_PLANE_SHARE = 0.003; // of the scene's size, or of so many times the way to the target, as in a room of a town
const TARGET_DISTANCES = 20;
const LEAST_ROOM_SIDE = 3.5;    // metres; anything smaller is looked at from outside

/** @type {(camera: Camera, x: number, y: number) => Vector} */
const rayThrough = (camera, x, y) => add(add(camera.forward, camera.right, x), camera.up, y);

/**
 * `fov` is vertical, in degrees.
 * @type {(eye: Vector, target: Vector, fov: number, aspect: number, size: number) => Camera}
 */
function lookingAt(eye, target, fov, aspect, size) {
    const forward = norm(subtract(target, eye)) ? unit(subtract(target, eye)) : [0, 0, -1];
    const [right, up] = axesAbout(forward), tangent = Math.tan((fov * Math.PI) / 360);
    const near = NEAR_PLANE_SHARE * Math.min(size, TARGET_DISTANCES * norm(subtract(target, eye)) || size);
    return {eye, forward, right: scale(right, tangent * aspect), up: scale(up, tangent), near};
}

/**
 * The plate's frame fills the picture one way, and its overscan may show the other.
 * @type {(plate: any, aspect: number) => Camera}
 */
function plateCamera(plate, aspect) {
    const rows = Math.max(plate.frame[1], plate.frame[0] / aspect);
    return {
        eye: plate.origin,
        forward: rayThrough(plate, ...plate.shift),
        right: scale(plate.right, (rows * aspect) / plate.size[0]),
        up: scale(plate.up, rows / plate.size[1]),
        near: plate.depthNear / 8 || NEAR_PLANE_SHARE,
    };
}

/**
 * A narrow view about one point of the picture.
 * @type {(camera: Camera, x: number, y: number) => Camera}
 */
const pinhole = (camera, x, y) =>
    ({...camera, forward: rayThrough(camera, x, y), right: scale(camera.right, 1e-3), up: scale(camera.up, 1e-3)});

/**
 * With no far plane.
 * @type {(camera: Camera) => Uniforms}
 */
function cameraUniforms({eye, forward, right, up, near}) {
    const volume = dot(cross(right, up), forward);
    const [x, y, depth] =
        [cross(up, forward), cross(forward, right), cross(right, up)].map((row) => scale(row, 1 / volume));
    return {
        eye,
        to_clip: fromRows([[...x, 0], [...y, 0], [...depth, -2 * near], [...depth, 0]]),
        to_ray: [...right, ...up, ...forward]
    };
}

/**
 * The model's camera; or along the length of a room; or all of an object.
 * @type {(focus: any) => {eye: Vector, target: Vector, fov: number}}
 */
function firstView(focus) {
    const centre = centreOf(focus), size = subtract(focus.max, focus.min), reach = diagonalOf(focus);
    if (focus.camera) {
        const {eye, forward, fov} = focus.camera;
        return {eye, target: add(eye, forward, Math.max(dot(subtract(centre, eye), forward), reach / 4)), fov};
    }
    if (Math.max(...size) < LEAST_ROOM_SIDE || !focus.vantage)
        return {eye: add(centre, unit([0.6, 0.45, 1]), 1.3 * reach), target: centre, fov: 45};
    const eye = focus.vantage, axis = size[0] > size[2] ? 0 : 2, target = [centre[0], eye[1], centre[2]];
    target[axis] += (eye[axis] > centre[axis] ? -size[axis] : size[axis]) / 4;
    return {eye, target, fov: 65};
}
