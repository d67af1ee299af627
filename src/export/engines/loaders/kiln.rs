//! Loads a Kiln export into Bevy 0.19.1. With the export in `assets/baked`:
//!
//! ```ignore
//! #[path = "../assets/baked/kiln.rs"]
//! mod kiln;
//!
//! App::new().add_plugins((DefaultPlugins, kiln::KilnPlugin { folder: "baked", hour: 12.0, nits: 1000.0 })).run();
//! ```
//!
//! With a lightmap, it spawns the model too. It is written from Bevy's source, and has not been run in Bevy.

use bevy::{
    asset::RenderAssetUsages,
    camera::primitives::Aabb,
    camera::visibility::{RenderLayers, VisibilitySystems},
    gltf::GltfMaterialExtras,
    image::{ImageLoaderSettings, ImageSampler},
    light::{CascadeShadowConfig, CascadeShadowConfigBuilder, IrradianceVolume, NotShadowCaster},
    mesh::{morph::MeshMorphWeights, skinning::SkinnedMesh},
    pbr::Lightmap,
    platform::time::Instant,
    prelude::*,
    render::render_resource::{
        Extent3d, Origin3d, TexelCopyBufferLayout, TexelCopyTextureInfo, TextureDimension, TextureFormat,
        TextureViewDescriptor, TextureViewDimension, WgpuFeatures,
    },
    render::renderer::{RenderDevice, RenderQueue},
    render::{render_asset::RenderAssets, texture::GpuImage, Extract, RenderApp},
    shader::Source,
};
use std::{collections::HashMap, time::Duration};

/// The time that a frame may spend on blending textures.
const BLEND_BUDGET: Duration = Duration::from_millis(1);
/// The render layer of meshes that only cast shadows.
const SHADOW_LAYER: usize = 31;

/// It is a resource too: set the hour through `ResMut<KilnPlugin>`.
#[derive(Resource, Clone, Copy)]
pub struct KilnPlugin {
    /// The export, as seen from the assets folder.
    pub folder: &'static str,
    /// The light is blended between the exported hours around this one. It may change every frame.
    pub hour: f32,
    /// What a baked radiance of 1 is in cd/m². At 1000, a camera's default exposure shows it as 1.
    pub nits: f32,
}

/// Put this on the root of a model that was baked. Its lamps go out, since the bake has their light, and it casts
/// shadows as it did in the bake.
#[derive(Component)]
pub struct Baked;

/// Without light probes, as on the web, whatever has no lightmap gets the light at this entity, or else at the camera.
#[derive(Component)]
#[allow(dead_code)]
pub struct Focus;

impl Plugin for KilnPlugin {
    fn build(&self, app: &mut App) {
        let lacks_probes = |textures: Res<Textures>| !textures.has_probes;
        app.insert_resource(*self)
            .insert_resource(GlobalAmbientLight::NONE)
            .insert_resource(Level { min: Vec3::MAX, max: Vec3::MIN })
            .init_resource::<Textures>()
            .add_systems(Startup, spawn_lights)
            .add_systems(Update, (finish_loading, prepare_meshes, aim_lights, fit_shadows))
            .add_systems(Update, (mend_shader, light_cameras).run_if(lacks_probes))
            .add_systems(PostUpdate, hide_baked_lamps.before(VisibilitySystems::VisibilityPropagate));
    }

    fn finish(&self, app: &mut App) {
        if let Some(render_app) = app.get_sub_app_mut(RenderApp) {
            render_app.add_systems(ExtractSchedule, blend_textures);
        }
    }
}

/// The anchors stay in main memory, and the GPU has only their blend.
struct Blended {
    timeline: &'static Timeline,
    anchors: Vec<Handle<Image>>,
    shown: Handle<Image>,
}

impl Blended {
    fn texels<'a>(&self, images: &'a Assets<Image>, blend: Blend) -> Option<[&'a [u8]; 2]> {
        let at = |anchor: usize| images.get(&self.anchors[anchor])?.data.as_deref();
        Some([at(blend.before)?, at(blend.after)?])
    }
}

#[derive(Resource, Default)]
struct Textures {
    has_probes: bool,
    /// By the name of the first anchor's file.
    blended: HashMap<&'static str, Blended>,
    strips: Vec<(&'static str, Strip)>,
    ambient_cube: Handle<Image>,
    shadow_material: Handle<StandardMaterial>,
}

impl Textures {
    fn of(&self, timeline: &Timeline) -> &Blended {
        &self.blended[timeline.files[0]]
    }
}

#[derive(Resource)]
struct Level {
    min: Vec3,
    max: Vec3,
}

impl Level {
    fn include(&mut self, center: Vec3, reach: Vec3) {
        (self.min, self.max) = (self.min.min(center - reach), self.max.max(center + reach));
    }
}

/// One of `LAMPS`, or else the sun.
#[derive(Component)]
struct LiveLight(Option<Light>);

fn spawn_lights(
    mut commands: Commands,
    (kiln, assets, device): (Res<KilnPlugin>, Res<AssetServer>, Option<Res<RenderDevice>>),
    (images, mut materials): (Res<Assets<Image>>, ResMut<Assets<StandardMaterial>>),
    (mut textures, mut level): (ResMut<Textures>, ResMut<Level>),
) {
    let needs = WgpuFeatures::TEXTURE_BINDING_ARRAY
        | WgpuFeatures::SAMPLED_TEXTURE_AND_STORAGE_BUFFER_ARRAY_NON_UNIFORM_INDEXING;
    let has_probes = !cfg!(target_arch = "wasm32") && device.is_some_and(|device| device.features().contains(needs));
    textures.has_probes = has_probes;
    textures.ambient_cube = images.reserve_handle();
    textures.shadow_material = materials.add(StandardMaterial { cull_mode: None, ..default() });
    let mut load = |timeline: &'static Timeline| {
        let anchor = |file: &&str| -> Handle<Image> {
            let on_cpu = |settings: &mut ImageLoaderSettings| settings.asset_usage = RenderAssetUsages::MAIN_WORLD;
            assets.load_builder().with_settings(on_cpu).load(format!("{}/{file}", kiln.folder))
        };
        let (anchors, shown) = (timeline.files.iter().map(anchor).collect(), images.reserve_handle());
        textures.blended.insert(timeline.files[0], Blended { timeline, anchors, shown: shown.clone() });
        shown
    };
    let mut place = |bounds: Bounds| {
        level.include(bounds.center.into(), Vec3::from(bounds.size) / 2.0);
        Transform::from_translation(bounds.center.into()).with_scale(bounds.size.into())
    };
    let intensity = kiln.nits;
    for volume in VOLUMES {
        let (voxels, transform) = (load(&volume.voxels), place(volume.bounds));
        // Bevy takes a mean weighted by 1 / falloff, so this leaves the finest volume alone where they overlap.
        let falloff = Vec3::splat(100_f32.powi(volume.count_finer(VOLUMES).min(8) as i32));
        if has_probes {
            let light = IrradianceVolume { voxels, intensity, affects_lightmapped_meshes: false };
            commands.spawn((LightProbe { falloff }, light, transform));
        }
    }
    for reflection in REFLECTIONS {
        let (mut transform, cubes) = (place(reflection.bounds), reflection.cubes(has_probes));
        let (diffuse_map, specular_map) = (load(cubes[0]), load(cubes[1]));
        transform.scale *= 1.002; // a wall that lies on the box would have no weight
        if has_probes {
            let falloff = reflection.fade / transform.scale;
            commands.spawn((LightProbe { falloff }, environment(diffuse_map, specular_map, intensity), transform));
        }
    }
    for page in LIGHTMAPS.iter().flat_map(|lightmap| lightmap.page) {
        load(page);
    }
    for lamp in std::iter::once(None).chain(LAMPS.iter().copied().map(Some)) {
        let light = DirectionalLight {
            illuminance: kiln.nits,
            shadow_maps_enabled: true,
            affects_lightmapped_mesh_diffuse: !LIGHTMAPS.iter().any(|lightmap| lightmap.direct_sun),
            ..default()
        };
        commands.spawn((LiveLight(lamp), light, RenderLayers::from_layers(&[0, SHADOW_LAYER])));
    }
}

fn environment(diffuse_map: Handle<Image>, specular_map: Handle<Image>, intensity: f32) -> EnvironmentMapLight {
    EnvironmentMapLight { diffuse_map, specular_map, intensity, affects_lightmapped_mesh_diffuse: false, ..default() }
}

/// The model waits for the textures, since a missing lightmap is drawn white.
fn finish_loading(
    mut commands: Commands,
    (kiln, assets): (Res<KilnPlugin>, Res<AssetServer>),
    (mut textures, mut images): (ResMut<Textures>, ResMut<Assets<Image>>),
    mut done: Local<bool>,
) {
    if *done || !textures.blended.values().flat_map(|texture| &texture.anchors).all(|anchor| images.contains(anchor)) {
        return;
    }
    *done = true;
    let Textures { blended, strips, has_probes, .. } = &mut *textures;
    for (&name, texture) in blended.iter() {
        let Some(anchor) = images.get(&texture.anchors[0]) else { continue };
        let layout = anchor.texture_descriptor.clone();
        if layout.dimension == TextureDimension::D3 && !*has_probes {
            continue;
        }
        let size = [layout.size.width, layout.size.height, layout.size.depth_or_array_layers];
        strips.extend(strips_of(size, layout.mip_level_count).into_iter().map(|strip| (name, strip)));
        let empty = Image {
            texture_descriptor: layout,
            texture_view_descriptor: anchor.texture_view_descriptor.clone(),
            sampler: ImageSampler::linear(),
            ..Image::default_uninit()
        };
        images.insert(&texture.shown, empty).expect("the handle is held");
    }
    for lightmap in LIGHTMAPS {
        let scene = GltfAssetLabel::Scene(0).from_asset(format!("{}/{}", kiln.folder, lightmap.scene));
        commands.spawn((WorldAssetRoot(assets.load(scene)), Baked));
    }
}

/// Writes into the textures in place, since Bevy never looks again at a mesh's lightmap, and updates only the first
/// level of a changed image. Strips take turns within the budget, except when they are first filled.
fn blend_textures(
    kiln: Extract<Res<KilnPlugin>>,
    textures: Extract<Res<Textures>>,
    images: Extract<Res<Assets<Image>>>,
    (gpu_images, queue): (Res<RenderAssets<GpuImage>>, Res<RenderQueue>),
    (mut shown, mut next): (Local<Vec<Option<Blend>>>, Local<usize>),
) {
    let (start, first) = (Instant::now(), *next);
    shown.resize(textures.strips.len(), None);
    for index in (first..shown.len()).chain(0..first) {
        let (name, strip) = &textures.strips[index];
        let texture = &textures.blended[*name];
        let blend = texture.timeline.at(kiln.hour);
        if shown[index] == Some(blend) {
            continue;
        }
        if shown[index].is_some() && start.elapsed() > BLEND_BUDGET {
            *next = index;
            return;
        }
        let (Some(target), Some(anchors)) = (gpu_images.get(&texture.shown), texture.texels(&images, blend)) else {
            continue;
        };
        let origin = Origin3d { x: 0, y: strip.row, z: strip.layer };
        queue.write_texture(
            TexelCopyTextureInfo { mip_level: strip.level, origin, ..target.texture.as_image_copy() },
            &strip.blend(anchors, blend.share),
            TexelCopyBufferLayout { offset: 0, bytes_per_row: Some(4 * strip.width), rows_per_image: None },
            Extent3d { width: strip.width, height: strip.height, depth_or_array_layers: 1 },
        );
        shown[index] = Some(blend);
    }
}

fn aim_lights(
    kiln: Res<KilnPlugin>,
    mut lights: Query<(&LiveLight, &mut DirectionalLight, &mut Transform, &mut Visibility)>,
) {
    for (live, mut light, mut transform, mut visibility) in &mut lights {
        let now = live.0.or_else(|| sun_at(SUN_PATH, kiln.hour)).filter(|now| now.irradiance != [0.0; 3]);
        visibility.set_if_neq(if now.is_some() { Visibility::Inherited } else { Visibility::Hidden });
        if let Some(Light { toward, irradiance: [red, green, blue] }) = now {
            light.color = Color::linear_rgb(red, green, blue);
            transform.rotation = Quat::from_rotation_arc(Vec3::Z, Vec3::from(toward).normalize_or(Vec3::Y));
        }
    }
}

/// Beyond the last cascade nothing is in shadow, so it must reach the level's far corner. Steps keep shadows steady.
fn fit_shadows(
    level: Res<Level>,
    cameras: Query<(&GlobalTransform, &Projection), With<Camera3d>>,
    mut configs: Query<&mut CascadeShadowConfig, With<LiveLight>>,
    mut reach: Local<f32>,
) {
    let to_far_corner = |eye: Vec3| (eye - level.min).abs().max((eye - level.max).abs()).length();
    let distances = cameras.iter().map(|(eye, lens)| to_far_corner(eye.translation()).min(lens.far()));
    let needed = distances.fold(16.0, f32::max).min(1e6);
    if needed > *reach || needed < *reach / 2.0 {
        *reach = 1.25 * needed;
        let (maximum_distance, first_cascade_far_bound) = (*reach, (*reach / 8.0).min(10.0));
        for mut config in &mut configs {
            *config = CascadeShadowConfigBuilder { maximum_distance, first_cascade_far_bound, ..default() }.build();
        }
    }
}

fn hide_baked_lamps(
    mut commands: Commands,
    lamps: Query<Entity, Or<(Added<PointLight>, Added<SpotLight>, Added<DirectionalLight>)>>,
    (parents, baked): (Query<&ChildOf>, Query<(), With<Baked>>),
) {
    for lamp in lamps.iter().filter(|&lamp| parents.iter_ancestors(lamp).any(|above| baked.contains(above))) {
        commands.entity(lamp).try_insert(Visibility::Hidden);
    }
}

type Surface = MeshMaterial3d<StandardMaterial>;

fn prepare_meshes(
    mut commands: Commands,
    (kiln, textures): (Res<KilnPlugin>, Res<Textures>),
    (mut level, mut materials): (ResMut<Level>, ResMut<Assets<StandardMaterial>>),
    added: Query<(Entity, &ChildOf, &Mesh3d, &Surface, Option<&Aabb>, &GlobalTransform), Added<Surface>>,
    (parents, baked): (Query<&ChildOf>, Query<(), With<Baked>>),
    (node_extras, material_extras): (Query<&GltfExtras>, Query<&GltfMaterialExtras>),
    deformed: Query<(), Or<(With<SkinnedMesh>, With<MeshMorphWeights>)>>,
) {
    for (entity, child_of, mesh, surface, aabb, transform) in &added {
        let number = node_extras.get(child_of.parent()).ok().and_then(|extras| binding_number(&extras.value));
        let binding = number.and_then(|number| LIGHTMAPS.first()?.bindings.get(number));
        if binding.is_none() && !parents.iter_ancestors(entity).any(|above| baked.contains(above)) {
            continue;
        }
        let Some(mut material) = materials.get_mut(surface) else { continue };
        let mut entity_commands = commands.entity(entity);
        if let Some(aabb) = aabb {
            let radius = transform.radius_vec3a(aabb.half_extents);
            level.include(transform.transform_point(aabb.center.into()), Vec3::splat(radius));
        }
        if let Some(binding) = binding {
            let corner = Vec2::from(binding.offset);
            material.lightmap_exposure = kiln.nits;
            entity_commands.try_insert(Lightmap {
                image: textures.of(&LIGHTMAPS[0].page[binding.page]).shown.clone(),
                uv_rect: Rect::from_corners(corner, corner + Vec2::from(binding.scale)),
                bicubic_sampling: false,
            });
        }
        if material.emissive_exposure_weight == 0.0 {
            material.emissive *= kiln.nits;
            material.emissive_exposure_weight = 1.0;
        }
        let is_marked = |mark: &str| material_extras.get(entity).is_ok_and(|extras| extras.value.contains(mark));
        let is_clear = material.specular_transmission * material.base_color.luminance() >= 0.5;
        let has_holes = material.alpha_mode != AlphaMode::Opaque && material.base_color_texture.is_some();
        // Bevy culls back faces from shadow maps too, so a one-sided wall needs a twin there. A twin would lack
        // holes and joints, so meshes with those become two-sided instead.
        if is_marked("\"kiln_shadow\":false") || (is_clear && !is_marked("\"kiln_shadow\":true")) {
            entity_commands.try_insert(NotShadowCaster);
        } else if material.cull_mode.is_some() && !has_holes && !deformed.contains(entity) {
            let both_sides = MeshMaterial3d(textures.shadow_material.clone());
            entity_commands.with_child((mesh.clone(), both_sides, RenderLayers::layer(SHADOW_LAYER)));
        } else if material.cull_mode.is_some() {
            material.cull_mode = None;
            material.double_sided = true;
        }
    }
}

/// Without light probes, Bevy has only a camera's environment map.
fn light_cameras(
    mut commands: Commands,
    (kiln, textures, mut images): (Res<KilnPlugin>, Res<Textures>, ResMut<Assets<Image>>),
    cameras: Query<(Entity, &GlobalTransform), With<Camera3d>>,
    focus: Query<&GlobalTransform, With<Focus>>,
) {
    let Some(eye) = focus.iter().chain(cameras.iter().map(|(_, eye)| eye)).next() else { return };
    let point = eye.translation().to_array();
    let reflection = nearest(REFLECTIONS, |reflection| reflection.bounds, point);
    let mut maps = reflection.map(|reflection| reflection.cubes(false).map(|cube| textures.of(cube).shown.clone()));
    if let Some(volume) = nearest(VOLUMES, |volume| volume.bounds, point) {
        let blend = volume.voxels.at(kiln.hour);
        let Some(anchors) = textures.of(&volume.voxels).texels(&images, blend) else { return };
        let texels = diffuse_cube(volume.lobes(anchors, blend.share, point));
        let size = Extent3d { width: DIFFUSE_SIDE, height: DIFFUSE_SIDE, depth_or_array_layers: 6 };
        let mut cube = Image::new(size, TextureDimension::D2, texels, TextureFormat::Rgb9e5Ufloat, default());
        let dimension = Some(TextureViewDimension::Cube);
        cube.texture_view_descriptor = Some(TextureViewDescriptor { dimension, ..default() });
        cube.sampler = ImageSampler::linear();
        images.insert(&textures.ambient_cube, cube).expect("the handle is held");
        let diffuse = textures.ambient_cube.clone();
        maps = Some([diffuse.clone(), maps.map_or(diffuse, |[_, specular]| specular)]);
    }
    let Some([diffuse, specular]) = maps else { return };
    for (camera, _) in &cameras {
        commands.entity(camera).try_insert(environment(diffuse.clone(), specular.clone(), kiln.nits));
    }
}

/// For a lightmapped mesh under such a map, Bevy's shader takes an integer for a boolean, which WGSL forbids.
fn mend_shader(mut events: MessageReader<AssetEvent<Shader>>, mut shaders: ResMut<Assets<Shader>>) {
    const FLAG: &str = "light_probes.view_environment_map_affects_lightmapped_mesh_diffuse";
    let (wrong, right) = (format!("{FLAG};"), format!("{FLAG} != 0u;"));
    for event in events.read() {
        let AssetEvent::Added { id } = event else { continue };
        let Some(mut shader) = shaders.get_mut(*id) else { continue };
        let mended = match &shader.source {
            Source::Wgsl(text) if text.contains(&wrong) => text.replace(&wrong, &right),
            _ => continue,
        };
        shader.source = Source::Wgsl(mended.into());
    }
}

// The rest of this file uses nothing of Bevy.

type Triple = [f32; 3];

fn mix(from: Triple, to: Triple, share: f32) -> Triple {
    let at = |i: usize| from[i] + (to[i] - from[i]) * share;
    [at(0), at(1), at(2)]
}

#[derive(Clone, Copy, PartialEq)]
struct Blend { before: usize, after: usize, share: f32 }

/// Rows that wrap blend from the last to the first across midnight; others hold their ends. There is at least one.
fn blend_at<T>(rows: &[T], hour_of: fn(&T) -> f32, wraps: bool, hour: f32) -> Blend {
    let first = hour_of(&rows[0]);
    let hour = if wraps { first + (hour - first).rem_euclid(24.0) } else { hour };
    let before = rows.partition_point(|row| hour_of(row) <= hour).max(1) - 1;
    let (after, from) = ((before + 1) % rows.len(), hour_of(&rows[before]));
    let to = if after > 0 { hour_of(&rows[after]) } else { first + 24.0 };
    if hour > from && to > from && after != before && (after > 0 || wraps) {
        Blend { before, after, share: (hour - from) / (to - from) }
    } else {
        Blend { before, after: before, share: 0.0 }
    }
}

/// One texture, at each exported hour.
struct Timeline { wraps: bool, hours: &'static [f32], files: &'static [&'static str] }

impl Timeline {
    fn at(&self, hour: f32) -> Blend {
        blend_at(self.hours, |hour| *hour, self.wraps, hour)
    }
}

#[derive(Clone, Copy)]
struct Light { toward: Triple, irradiance: Triple }
struct Sun { hour: f32, light: Light }

fn sun_at(path: &[Sun], hour: f32) -> Option<Light> {
    let wraps = path.last()?.hour - path[0].hour >= 24.0;
    let Blend { before, after, share } = blend_at(path, |sun| sun.hour, wraps, hour);
    let (from, to) = (path[before].light, path[after].light);
    Some(Light { toward: mix(from.toward, to.toward, share), irradiance: mix(from.irradiance, to.irradiance, share) })
}

/// Texels are RGB9E5.
fn unpack(texel: &[u8]) -> Triple {
    let bits = u32::from_le_bytes([texel[0], texel[1], texel[2], texel[3]]);
    let unit = f32::from_bits(((bits >> 27) + 103) << 23);
    [(bits & 511) as f32 * unit, ((bits >> 9) & 511) as f32 * unit, ((bits >> 18) & 511) as f32 * unit]
}

fn pack([red, green, blue]: Triple) -> [u8; 4] {
    let exponent = ((red.max(green).max(blue).to_bits() + 0x4000) >> 23).clamp(111, 142) - 111;
    let round = |value: f32| ((value * f32::from_bits((151 - exponent) << 23) + 0.5) as u32).min(511);
    (round(red) | (round(green) << 9) | (round(blue) << 18) | (exponent << 27)).to_le_bytes()
}

/// Some rows of one face or slice of one level. `start` counts the texels before them.
struct Strip { level: u32, layer: u32, row: u32, width: u32, height: u32, start: usize }

fn strips_of([width, height, layers]: [u32; 3], levels: u32) -> Vec<Strip> {
    let (mut strips, mut start) = (Vec::new(), 0);
    for (level, layer) in (0..levels).flat_map(|level| (0..layers).map(move |layer| (level, layer))) {
        let (width, rows) = ((width >> level).max(1), (height >> level).max(1));
        let step = (16384 / width).max(1);
        for row in (0..rows).step_by(step as usize) {
            let height = step.min(rows - row);
            strips.push(Strip { level, layer, row, width, height, start });
            start += (width * height) as usize;
        }
    }
    strips
}

impl Strip {
    fn blend(&self, [before, after]: [&[u8]; 2], share: f32) -> Vec<u8> {
        let bytes = 4 * self.start..4 * (self.start + (self.width * self.height) as usize);
        let mut texels = before[bytes.clone()].to_vec();
        if share > 0.0 {
            for (texel, other) in texels.chunks_exact_mut(4).zip(after[bytes].chunks_exact(4)) {
                let mixed = pack(mix(unpack(texel), unpack(other), share));
                texel.copy_from_slice(&mixed);
            }
        }
        texels
    }
}

#[derive(Clone, Copy)]
struct Bounds { center: Triple, size: Triple }

/// The smallest that holds the point, or else the closest.
fn nearest<T>(rows: &[T], bounds_of: fn(&T) -> Bounds, point: Triple) -> Option<&T> {
    rows.iter().min_by_key(|row| {
        let Bounds { center, size } = bounds_of(row);
        let gap: f32 = (0..3).map(|i| ((point[i] - center[i]).abs() - size[i] / 2.0).max(0.0).powi(2)).sum();
        (gap.to_bits(), (size[0] * size[1] * size[2]).to_bits())
    })
}

struct Volume { bounds: Bounds, resolution: [usize; 3], voxels: Timeline }

impl Volume {
    fn count_finer(&self, volumes: &[Volume]) -> usize {
        let spacing = |volume: &Volume| volume.bounds.size[0] / volume.resolution[0] as f32;
        volumes.iter().filter(|other| spacing(other) < 0.99 * spacing(self)).count()
    }

    /// The light toward +X, -X, +Y, -Y, +Z and -Z, as Bevy's shader would find it.
    fn lobes(&self, [before, after]: [&[u8]; 2], share: f32, point: Triple) -> [Triple; 6] {
        let (Bounds { center, size }, count) = (self.bounds, self.resolution);
        let along = |axis: usize, value: &dyn Fn(usize) -> Triple| {
            let at = ((point[axis] - center[axis]) / size[axis] + 0.5) * count[axis] as f32 - 0.5;
            let at = at.clamp(0.0, (count[axis] - 1) as f32);
            mix(value(at as usize), value(at.ceil() as usize), at.fract())
        };
        let texel = |side: usize, x: usize, y: usize, z: usize| {
            let byte = 4 * (((2 * (side / 2 * count[2] + z) + side % 2) * count[1] + y) * count[0] + x);
            mix(unpack(&before[byte..]), unpack(&after[byte..]), share)
        };
        std::array::from_fn(|side| along(2, &|z| along(1, &|y| along(0, &|x| texel(side, x, y, z)))))
    }
}

const DIFFUSE_SIDE: u32 = 16;

/// Bevy reads a cube with z negated.
fn diffuse_cube(lobes: [Triple; 6]) -> Vec<u8> {
    let across = |index: u32| (2 * (index % DIFFUSE_SIDE) + 1) as f32 / DIFFUSE_SIDE as f32 - 1.0;
    let texel = |index: u32| {
        let (u, v) = (across(index), across(index / DIFFUSE_SIDE));
        let faces = [[1.0, -v, u], [-1.0, -v, -u], [u, 1.0, -v], [u, -1.0, v], [u, -v, -1.0], [-u, -v, 1.0]];
        let normal: Triple = faces[(index / DIFFUSE_SIDE / DIFFUSE_SIDE) as usize];
        let term = |axis: usize, c: usize| normal[axis].powi(2) * lobes[2 * axis + (normal[axis] < 0.0) as usize][c];
        pack([0, 1, 2].map(|c| (term(0, c) + term(1, c) + term(2, c)) / (1.0 + u * u + v * v)))
    };
    (0..6 * DIFFUSE_SIDE * DIFFUSE_SIDE).flat_map(texel).collect()
}

struct Reflection {
    bounds: Bounds,
    fade: f32,
    diffuse: Timeline,
    specular: Timeline,
    distant_diffuse: Timeline,
    distant_specular: Timeline,
}

impl Reflection {
    /// For a probe's box, or else for a camera, which looks them up by direction alone.
    fn cubes(&self, for_box: bool) -> [&Timeline; 2] {
        if for_box { [&self.diffuse, &self.specular] } else { [&self.distant_diffuse, &self.distant_specular] }
    }
}

struct Pages { scene: &'static str, direct_sun: bool, bindings: &'static [Binding], page: &'static [Timeline] }
struct Binding { page: usize, scale: [f32; 2], offset: [f32; 2] }

/// Kiln writes a node's place among the bindings into its extras.
fn binding_number(extras: &str) -> Option<usize> {
    let (_, rest) = extras.rsplit_once("\"kiln_lightmap\":")?;
    rest.split([',', '}']).next()?.parse().ok()
}
