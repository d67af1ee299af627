"""What a render or a brickmap may replace, and what it leaves alone."""

import pytest
from PIL import Image
from rendered_files import read_cloud, read_tiff

CHANNEL = 'DisplayChannel "varying color C"'
BAKE = 'bake3d(to, "C", point(s, t, 0), normal 0, "coordsystem", "current", "C", Cs)'
READ = 'texture3d(to, point(s, t, 0), normal 0, "coordsystem", "current", "C", Ci)'
OUT_OF_VIEW = "Translate 50 0 0"


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file() and path.name != "scene.rib"}


def frame(world, options=""):
    return f"FrameBegin 1 Format 4 4 1 {CHANNEL} {options} WorldBegin {world} WorldEnd FrameEnd\n"


def shader(name, body):
    return f'surface {name}(string to = "a.ptc"; float on = 1;) {{ {body}; }}'


def points(studio, name="a.ptc"):
    """An empty cloud holds one point of no radius."""
    return int((read_cloud(studio.folder / name).records["radius"] > 0).sum())


@pytest.fixture
def studio(studio):
    """With a file of each kind, and a shader that says when it runs."""
    studio.write(put=shader("put", BAKE), get=shader("get", READ), loud='surface loud() { printf("shading"); }')
    (studio.folder / "Makefile").write_text("MM = all\n")
    (studio.folder / "notes.tif").write_text("II. Notes\n")
    (studio.folder / ".git").mkdir()
    (studio.folder / ".git/config").write_text("[core]\n")
    displays = " ".join(f'Display "+a.{suffix}" "file" "rgb"' for suffix in ("png", "tif", "exr"))
    made = 'MakeBrickMap "a.ptc" "a.bm" MakeTexture "a.png" "a.tx" "clamp" "clamp"'
    studio.first = frame(f'Surface "put" {studio.square}', displays) + made
    studio.run(studio.first)
    return studio


def refused(studio, text):
    before = contents(studio.folder)
    message = studio.run(text, status=1)
    assert contents(studio.folder) == before and (studio.folder / "scene.rib").read_text() == text
    return message


def writers(studio, name):
    """Each way in which a RIB file writes, by the kind that it makes."""
    loud = f'Surface "loud" {studio.square}'
    return {
        "a.tif": frame(loud, f'Display "{name}" "file" "rgb"'),
        "a.ptc": frame(f'{loud} Surface "put" "to" "{name}" Disk 5 1 360'),
        "a.bm": f'MakeBrickMap "a.ptc" "{name}"',
        "a.tx": f'MakeLatLongEnvironment "a.png" "{name}"',
    }


def test_running_again_replaces_each_kind(studio):
    before = contents(studio.folder)
    studio.run(studio.first.replace("Format 4 4", "Format 5 5").replace("Surface", "Color 1 0 0 Surface"))
    changed = {path.name for path, data in contents(studio.folder).items() if before[path] != data}
    assert changed == {"a.png", "a.tif", "a.exr", "a.ptc", "a.bm", "a.tx"}


@pytest.mark.parametrize("name", ["scene.rib", "put.sl", "Makefile", "notes.tif", "a.tif", "a.ptc", "a.bm", "a.tx"])
def test_a_file_of_another_kind_is_refused_before_any_shading(studio, name):
    for kind, text in writers(studio, name).items():
        if kind != name:
            message = refused(studio, text)
            assert name in message and "shading" not in message


def test_an_image_is_judged_by_its_contents(studio):
    Image.new("RGB", (2, 2)).save(studio.folder / "photo.png", "JPEG")
    (studio.folder / "a.png").rename(studio.folder / "photo.exr")
    for name, kind in ("photo.png", "a PNG image"), ("photo.exr", "an OpenEXR image"):
        assert f"{name}: exists and is not {kind}" in refused(studio, frame("", f'Display "{name}" "file" "rgb"'))


@pytest.mark.parametrize("name", [".git/config", ".git/new", "deep/.svn/new", "link/new", "deep/../.git/new"])
def test_nothing_is_written_in_a_dot_folder(studio, name):
    (studio.folder / "link").symlink_to(".git")
    for text in writers(studio, name).values():
        assert "in the dot folder" in refused(studio, text)
    assert not (studio.folder / "deep").exists()


def test_the_output_folder_and_the_working_folder_may_be_dot_folders(studio, kiln):
    for _ in range(2):
        studio.run(studio.first, "--out", ".cache/frames")
        kiln("brickmap", ".cache/frames/a.ptc", ".cache/frames/b.bm")
        kiln("brickmap", "../a.ptc", "c.bm", cwd=studio.folder / ".cache")
    assert (studio.folder / ".cache/c.bm").read_bytes() == (studio.folder / "a.bm").read_bytes()


@pytest.mark.parametrize("name", ["a.png", "./deep/../a.png", "soft.png", "hard.png"])
def test_a_texture_of_the_run_is_not_replaced(studio, name):
    (studio.folder / "soft.png").symlink_to("a.png")
    (studio.folder / "hard.png").hardlink_to(studio.folder / "a.png")
    painted = f'Surface "paintedplastic" "texturename" "a.png" {studio.square}'
    display = f'Display "{name}" "file" "rgb"'
    made = 'MakeTexture "a.png" "a.tx" "clamp" "clamp"\n'
    for text in frame(painted, display), frame(painted) + frame("", display), made + frame("", display):
        assert "is read by this run" in refused(studio, text)


def test_a_cloud_or_brickmap_of_the_run_is_not_replaced(studio):
    studio.write(first=shader("first", f"{READ}; {BAKE}"), last=shader("last", f"{BAKE}; {READ}"))
    get, put, first, last = (frame(f'Surface "{name}" {studio.square}') for name in ("get", "put", "first", "last"))
    bricks = frame(f'Surface "get" "to" "a.bm" {studio.square}') + 'MakeBrickMap "a.ptc" "a.bm" "maxdepth" 0'
    for text in get + put, first, last, bricks:
        assert "is read by this run" in refused(studio, text)


def test_two_kinds_cannot_share_a_name(studio):
    text = frame(f'Surface "put" "to" "new" {studio.square}', 'Display "new" "file" "rgb"')
    assert "as a TIFF image and as a point cloud" in refused(studio, text)


def test_frames_may_read_and_replace_what_the_run_has_made(studio):
    text = ""
    for grey in 0.25, 0.5:
        text += frame(f'Color {grey} {grey} {grey} Surface "put" {studio.square}')
        text += frame(f'Surface "get" {studio.square}', f'Quantize "rgba" 0 0 0 0 Display "{grey}.tif" "file" "rgb"')
    for _ in range(2):
        studio.run(text)
        for grey in 0.25, 0.5:
            assert read_tiff(studio.folder / f"{grey}.tif") == pytest.approx(grey)


@pytest.mark.parametrize(
    ("body", "world"),
    [
        (BAKE, f"{OUT_OF_VIEW} SQUARE"),
        (BAKE, 'Attribute "visibility" "camera" 0 SQUARE'),
        (BAKE, ""),
        (f"if (s > 2 && on == 1) {BAKE}", "SQUARE"),
        (f"float x = 0; while (x < s) x += 0.1; if (x > 2) {BAKE}", "SQUARE"),
        (f'to = concat("a", format(".%s", "ptc")); {BAKE}', f'"to" "b.ptc" {OUT_OF_VIEW} SQUARE'),
        (BAKE, f'"to" "b.ptc" {OUT_OF_VIEW} SQUARE "constant string to" "a.ptc"'),
    ],
)
def test_a_frame_that_bakes_no_points_empties_its_cloud(studio, body, world):
    studio.write(put=shader("put", body))
    assert points(studio) == 25
    studio.run(frame(f'Surface "put" {world.replace("SQUARE", studio.square)}'))
    assert points(studio) == 0 and "a.ptc: 0 points" in studio.done.stdout
    assert not (studio.folder / "b.ptc").exists()


@pytest.mark.parametrize(
    "body",
    [
        f"if (on == 1) {BAKE}",
        f"if (on == 1) {BAKE}; else {READ}",
        f'printf("%f %f", on, s); if (s > 0.5 && on == 1) {BAKE}',
        f"if (s > 0.5) {{ if (on == 0 || t > 2) return; {BAKE}; }}",
        f"float i; for (i = 0; i < on; i += 1) {BAKE}",
        f"if ({READ} == 2) {BAKE}",
    ],
)
def test_a_frame_that_does_not_mean_to_bake_keeps_the_cloud(studio, body):
    studio.write(put=shader("put", body))
    studio.run(frame(f'Surface "put" "on" 0 {studio.square}'))
    assert points(studio) == 25


def test_a_hidden_object_keeps_the_cloud_of_an_earlier_frame(studio):
    studio.run(frame(f'Surface "put" {studio.square}') + frame(f'Surface "put" {OUT_OF_VIEW} {studio.square}'))
    assert points(studio) == 25


def test_the_brickmap_command_replaces_only_a_brickmap(studio, kiln):
    (studio.folder / "b.ptc").write_bytes((studio.folder / "a.ptc").read_bytes())
    (studio.folder / "link.bm").symlink_to("a.ptc")
    before = contents(studio.folder)
    for name, words in [
        ("b.ptc", "b.ptc: exists and is not a brickmap"),
        ("Makefile", "is not a brickmap"),
        ("link.bm", "would replace its point cloud"),
        (studio.folder / ".git/a.bm", "dot folder .git"),
    ]:
        assert words in kiln("brickmap", "a.ptc", name, status=1).stderr
    assert contents(studio.folder) == before
    kiln("brickmap", "a.ptc", "a.bm", "--radiusscale", 4)
    assert contents(studio.folder) != before


@pytest.mark.parametrize(
    "before, world",
    [
        ("", 'Surface "paintedplastic" "texturename" "a.png" SQUARE'),
        ("", 'Surface "paintedplastic" "texturename" "a.png"'),
        ('Surface "paintedplastic" "texturename" "./a.png"', "SQUARE"),
        ("", 'Surface "paintedplastic" SQUARE "constant string texturename" "a.png"'),
        ("", 'Surface "unread" SQUARE'),
        ("", 'Surface "joined" SQUARE'),
        ('LightSource "slide" 1', "SQUARE"),
    ],
)
def test_a_texture_that_is_named_but_never_read_is_an_input(studio, before, world):
    studio.write(
        unread='surface unread(string maps[2] = {"", "a.png"};) { Ci = 1; }',
        joined='surface joined(string stem = "a";) { if (s > 0.5) Ci = texture(concat(stem, ".png")); }',
        slide='light slide(string map = "a.png";) { Cl = texture(map); }',
    )
    world = f"{OUT_OF_VIEW} {world.replace('SQUARE', studio.square)}"
    assert "a.png is read by this run" in refused(studio, frame(world, f'Display "a.png" "file" "rgb" {before}'))


def test_a_cloud_that_is_read_out_of_view_is_an_input(studio):
    world = f'Surface "put" {studio.square} {OUT_OF_VIEW} Surface "get" {studio.square}'
    assert "a.ptc is read by this run" in refused(studio, frame(world))


def test_one_shader_may_name_the_clouds_of_both_passes_and_run_again(studio):
    body = f"if (on == 1) {BAKE}; else {READ.replace('(to', '(bricks')}"
    studio.write(both=f'surface both(string to = "a.ptc", bricks = "a.bm"; float on = 1;) {{ {body}; }}')
    first, second = (frame(f'Surface "both" "on" {on} {studio.square}') for on in (1, 0))
    for _ in range(2):
        studio.run(f'{first} MakeBrickMap "a.ptc" "a.bm" {second}')
        assert points(studio) > 0


@pytest.mark.parametrize(
    "options, world", [(r'Display "tx\\o.png" "file" "rgb"', ""), ("", r'Surface "put" "to" "tx\\o.ptc"')]
)
def test_a_backslash_in_a_name_to_write_is_refused(studio, options, world):
    assert "holds a backslash" in refused(studio, frame(f"{world} {studio.square}", options))
