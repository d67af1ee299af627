"""Small scenes for the detail baker's tests."""

import numpy as np
from gltf_builder import Scene, ground

HEAD = 'scene = "scene.glb"\napp = "test"\nanchors = [12]\nsamples = 1\nmaterials = "materials.toml"\n'


def material(name, *layers, base=(0.5, 0.3, 0.1), roughness=0.6):
    return f"[materials.{name}]\nbase = {list(base)}\nroughness = {roughness}\n" + "".join(
        f"[[materials.{name}.layers]]\n{each}" for each in layers
    )


def layer(kind, *params, frequency=1, amplitude=1):
    params = [*params, *[0] * (12 - len(params))]
    return f'kind = "{kind}"\nfrequency = {frequency}\namplitude = {amplitude}\nseed = 1\nparams = {params}\n'


GRIME = layer("grime", 4, 9, 0.7, 0.6, 0.5, 1, 1, 1, 1.3, 0.6)
CRINKLE = layer("crinkle", 4, 7, 0.3, 0.1)
LIBRARY = (
    material("worn", GRIME, CRINKLE)
    + material("plain")
    + material("inert", layer("value", amplitude=0), layer("plank_wood", 0, 60), layer("none"))
)


def patch(low=(0, 0), high=(1, 1), size=1):
    """A square on the ground whose UVs span a box."""
    square = ground(size)
    return square.but(uvs=np.asarray(square.uvs) * np.subtract(high, low) + low)


def scene_of(**parts):
    """One node a keyword, all in the material "worn"."""
    scene = Scene()
    worn = scene.material(name="worn")
    for name, geometry in parts.items():
        scene.add(name, geometry, worn)
    return scene


def write_scene(folder, scene, table="size = 64\n", library=LIBRARY, top=""):
    folder.mkdir(exist_ok=True)
    scene.write(folder / "scene.glb")
    (folder / "materials.toml").write_text(library)
    (folder / "bake.toml").write_text(f"{HEAD}{top}[detail]\n{table}")
