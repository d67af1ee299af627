// Follows the part of an exported kiln.rs that needs no Bevy. Prints the answer to the query in its arguments as JSON,
// or writes texels to the standard output.
use std::io::Write;

fn anchor_texels(timeline: &Timeline, blend: Blend) -> [Vec<u8>; 2] {
    [blend.before, blend.after].map(|anchor| std::fs::read(format!("{}.texels", timeline.files[anchor])).unwrap())
}

fn main() {
    let words: Vec<String> = std::env::args().collect();
    let number = |index: usize| words[index].parse::<f32>().unwrap();
    let write = |texels: &[u8]| std::io::stdout().write_all(texels).unwrap();
    match words[1].as_str() {
        "blend" => {
            let hours: Vec<f32> = (4..words.len()).map(number).collect();
            let Blend { before, after, share } = blend_at(&hours, |hour| *hour, words[2] == "True", number(3));
            println!("[{before}, {after}, {share}]");
        }
        "lights" => {
            let lights = sun_at(SUN_PATH, number(2)).into_iter().chain(LAMPS.iter().copied());
            println!("{:?}", lights.map(|light| [light.toward, light.irradiance]).collect::<Vec<_>>());
        }
        "texture" => {
            let mut timelines = VOLUMES.iter().map(|volume| &volume.voxels).collect::<Vec<_>>();
            timelines.extend(REFLECTIONS.iter().flat_map(|cubes| [cubes.cubes(true), cubes.cubes(false)].concat()));
            timelines.extend(LIGHTMAPS[0].page);
            let timeline = timelines.iter().find(|timeline| timeline.files[0] == words[2]).unwrap();
            let blend = timeline.at(number(3));
            let [before, after] = anchor_texels(timeline, blend);
            for strip in strips_of([4, 5, 6].map(|index| number(index) as u32), number(7) as u32) {
                write(&strip.blend([&before, &after], blend.share));
            }
        }
        "strips" => {
            let strips = strips_of([2, 3, 4].map(|index| number(index) as u32), number(5) as u32);
            let rows = strips.iter().map(|s| [s.level, s.layer, s.row, s.width, s.height, s.start as u32]);
            println!("{:?}", rows.collect::<Vec<_>>());
        }
        "ambient" => {
            let point = [3, 4, 5].map(number);
            let volume = nearest(VOLUMES, |volume| volume.bounds, point).unwrap();
            let blend = volume.voxels.at(number(2));
            let [before, after] = anchor_texels(&volume.voxels, blend);
            write(&diffuse_cube(volume.lobes([&before, &after], blend.share, point)));
        }
        "finer" => println!("{:?}", VOLUMES.iter().map(|volume| volume.count_finer(VOLUMES)).collect::<Vec<_>>()),
        _ => {
            let binding = binding_number(&words[2]).map(|number| &LIGHTMAPS[0].bindings[number]);
            println!("{:?}", binding.iter().flat_map(|binding| [binding.scale, binding.offset]).collect::<Vec<_>>());
        }
    }
}
