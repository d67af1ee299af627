"""Whole levels, drawn by Godot and by the viewer."""

import pytest
from engine_measure import ALLOWED_ERROR, HEIGHT, WIDTH, error_by_eighth, example_room, game_level
from godot import Shot, Stage


@pytest.mark.parametrize("name", ["room", "level"])
def test_godot_draws_the_viewers_diffuse_light(godot_project, name, kiln_path, tmp_path, request):
    project = godot_project(shadow_size=4096)
    level = example_room() if name == "room" else game_level(request.getfixturevalue("test_data"))
    source = level.export(kiln_path, tmp_path / "scene", "godot")
    shots = [Shot(view.eye, view.target, view.hour, view.fov, (WIDTH, HEIGHT)) for view in level.views]
    project.load([Stage(name, project.add(source / "baked", "baked"), shots, "script", diffuse_only=True)])
    pairs = zip(project.draw()[name], level.viewer_pictures(kiln_path, source), strict=True)
    errors = {view.name: float(error_by_eighth(*pair).max()) for view, pair in zip(level.views, pairs, strict=True)}
    print(errors)
    assert max(errors.values()) < ALLOWED_ERROR
