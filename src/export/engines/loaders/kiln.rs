//! Loads a Kiln export into Bevy 0.19.1. With the export in `assets/baked`:
//!
//! ```ignore
//! #[path = "../assets/baked/kiln.rs"]
//! mod kiln;
//!
//! App::new().add_plugins((DefaultPlugins, kiln::KilnPlugin { folder: "baked", hour: 12.0, nits: 1000.0 })).run();
//! ```
//!
//! `ResMut<kiln::Lights>` dims and recolours the switchable lights.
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

/// The levels of the switchable lights, which start as they were exported.
#[derive(Resource, Default, Deref, DerefMut)]
pub struct Lights(Levels);

/// For each named light, its level times its scale at the hour.
#[derive(Resource, Default, PartialEq)]
struct Weights(Vec<Triple>);

/// Put this on the root of a model that was baked. Its lamps go out, since the export has their light, and it casts
/// shadows as it did in the bake.
#[derive(Component)]
pub struct Baked;

/// Without light probes, as on the web, whatever has no lightmap gets the light at this entity, or else at the camera.
#[derive(Component)]
#[allow(dead_code)]
pub struct Focus;

impl Plugin for KilnPlugin {
    fn build(&self, app: &mut App) {
        let choose_visible = (hide_baked_lamps, choose_lods, choose_volumes);
        let lacks_probes = |textures: Res<Textures>| !textures.has_probes;
        app.insert_resource(*self)
            .insert_resource(GlobalAmbientLight::NONE)
            .insert_resource(Level { min: Vec3::MAX, max: Vec3::MIN })
            .init_resource::<Textures>()
            .init_resource::<Lights>()
            .insert_resource(Weights(Levels::default().weights_at(self.hour)))
            .add_systems(Startup, (spawn_lights, spawn_local_lamps))
            .add_systems(Update, (finish_loading, prepare_meshes, fit_shadows))
            .add_systems(Update, (weigh_lights, (aim_lights, dim_local_lamps, dim_glowing_meshes)).chain())
            .add_systems(Update, (mend_shader, light_cameras).run_if(lacks_probes))
            .add_systems(PostUpdate, choose_visible.before(VisibilitySystems::VisibilityPropagate));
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
    table: Option<Handle<Image>>,
    shown: Handle<Image>,
}

impl Blended {
    fn mixture<'a>(&self, images: &'a Assets<Image>, blend: Blend, weights: &'a [Triple]) -> Option<Mixture<'a>> {
        let at = |anchor: usize| images.get(&self.anchors[anchor])?.data.as_deref();
        let anchors = [at(blend.before)?, at(blend.after)?];
        let table = if self.table.is_some() { Some(self.table_in(images)?) } else { None };
        Some(Mixture { anchors, share: blend.share, table, weights })
    }

    fn table_in<'a>(&self, images: &'a Assets<Image>) -> Option<Table<'a>> {
        let width = images.get(&self.anchors[0])?.width() as usize;
        let bytes = images.get(self.table.as_ref()?)?.data.as_deref()?;
        Some(Table { bytes, blocks: self.timeline.lights?.1, width })
    }
}

#[derive(Resource, Default)]
struct Textures {
    has_probes: bool,
    /// By the name of the first anchor's file.
    blended: HashMap<&'static str, Blended>,
    /// Each with the switchable lights that reach it.
    strips: Vec<(&'static str, Strip, Vec<usize>)>,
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
struct LiveLight(Option<&'static Lamp>);

#[derive(Component)]
struct LocalLight(&'static LocalLamp);

#[derive(Component)]
struct Glowing(Glow);

#[derive(Component)]
struct LevelOfDetail(Lod);

/// Its place in `VOLUMES`.
#[derive(Component)]
struct VolumeNumber(usize);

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
        // A table's bytes are words, and no colours.
        let table = timeline.lights.map(|(file, _)| -> Handle<Image> {
            let as_data = |settings: &mut ImageLoaderSettings| {
                (settings.asset_usage, settings.is_srgb) = (RenderAssetUsages::MAIN_WORLD, false);
            };
            assets.load_builder().with_settings(as_data).load(format!("{}/{file}", kiln.folder))
        });
        let (anchors, shown) = (timeline.files.iter().map(anchor).collect(), images.reserve_handle());
        textures.blended.insert(timeline.files[0], Blended { timeline, anchors, table, shown: shown.clone() });
        shown
    };
    let mut place = |bounds: Bounds| {
        level.include(bounds.center.into(), Vec3::from(bounds.size) / 2.0);
        Transform::from_translation(bounds.center.into()).with_scale(bounds.size.into())
    };
    let intensity = kiln.nits;
    for (number, volume) in VOLUMES.iter().enumerate() {
        let (voxels, transform) = (load(&volume.voxels), place(volume.bounds));
        // Bevy takes a mean weighted by 1 / falloff, so this leaves the finest volume alone where they overlap.
        let falloff = Vec3::splat(100_f32.powi(volume.count_finer(VOLUMES).min(8) as i32));
        if has_probes {
            let light = IrradianceVolume { voxels, intensity, affects_lightmapped_meshes: false };
            commands.spawn((LightProbe { falloff }, light, transform, VolumeNumber(number)));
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
    let lamps = LAMPS.iter().filter(|lamp| lamp.on_probes).map(Some);
    for lamp in SUN_ON_PROBES.then_some(None).into_iter().chain(lamps) {
        let light = DirectionalLight {
            illuminance: kiln.nits,
            shadow_maps_enabled: lamp.map_or(true, |lamp| lamp.shadows),
            affects_lightmapped_mesh_diffuse: lamp.map_or(SUN_ON_LIGHTMAP, |lamp| lamp.on_lightmap),
            ..default()
        };
        commands.spawn((LiveLight(lamp), light, RenderLayers::from_layers(&[0, SHADOW_LAYER])));
    }
}

/// Bevy's lumens are 4π times the candela, of a spot too. The colour holds the candela.
fn spawn_local_lamps(mut commands: Commands, kiln: Res<KilnPlugin>) {
    for lamp in LOCAL_LAMPS {
        let turn = Quat::from_rotation_arc(Vec3::NEG_Z, Vec3::from(lamp.toward).normalize_or(Vec3::NEG_Y));
        let transform = Transform::from_translation(lamp.position.into()).with_rotation(turn);
        let layers = RenderLayers::from_layers(&[0, SHADOW_LAYER]);
        let mut entity = commands.spawn((LocalLight(lamp), transform, layers, Visibility::Hidden));
        let (intensity, range, radius) = (4.0 * std::f32::consts::PI * kiln.nits, lamp.reach, lamp.radius);
        let (shadow_maps_enabled, shadow_map_near_z) = (lamp.shadows, lamp.clearance.max(0.03));
        if lamp.plain.cos_outer > -1.0 {
            let (inner_angle, outer_angle) = (lamp.plain.cos_inner.acos(), lamp.plain.cos_outer.acos());
            let cone = SpotLight { inner_angle, outer_angle, ..default() };
            entity.insert(SpotLight { intensity, range, radius, shadow_maps_enabled, shadow_map_near_z, ..cone });
        } else {
            entity.insert(PointLight { intensity, range, radius, shadow_maps_enabled, shadow_map_near_z, ..default() });
        }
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
    let is_loaded = |texture: &Blended| texture.anchors.iter().chain(&texture.table).all(|file| images.contains(file));
    if *done || !textures.blended.values().all(is_loaded) {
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
        for strip in strips_of(size, layout.mip_level_count) {
            let lights = texture.table_in(&images).map_or(Vec::new(), |table| table.lights_in(strip.texels()));
            strips.push((name, strip, lights));
        }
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
/// level of a changed image. Strips take turns within the budget, except when they are first filled. A switch outdates
/// only the strips that its light reaches.
fn blend_textures(
    kiln: Extract<Res<KilnPlugin>>,
    (textures, weights): (Extract<Res<Textures>>, Extract<Res<Weights>>),
    images: Extract<Res<Assets<Image>>>,
    (gpu_images, queue): (Res<RenderAssets<GpuImage>>, Res<RenderQueue>),
    (mut shown, mut next): (Local<Vec<Option<(Blend, Vec<Triple>)>>>, Local<usize>),
) {
    let (start, first) = (Instant::now(), *next);
    shown.resize(textures.strips.len(), None);
    for index in (first..shown.len()).chain(0..first) {
        let (name, strip, lights) = &textures.strips[index];
        let texture = &textures.blended[*name];
        let blend = texture.timeline.at(kiln.hour);
        let wanted = Some((blend, lights.iter().map(|&light| weights.0[light]).collect()));
        if shown[index] == wanted {
            continue;
        }
        if shown[index].is_some() && start.elapsed() > BLEND_BUDGET {
            *next = index;
            return;
        }
        let Some(target) = gpu_images.get(&texture.shown) else { continue };
        let Some(mixture) = texture.mixture(&images, blend, &weights.0) else { continue };
        let origin = Origin3d { x: 0, y: strip.row, z: strip.layer };
        queue.write_texture(
            TexelCopyTextureInfo { mip_level: strip.level, origin, ..target.texture.as_image_copy() },
            &mixture.texels(strip.texels()),
            TexelCopyBufferLayout { offset: 0, bytes_per_row: Some(4 * strip.width), rows_per_image: None },
            Extent3d { width: strip.width, height: strip.height, depth_or_array_layers: 1 },
        );
        shown[index] = wanted;
    }
}

fn weigh_lights(kiln: Res<KilnPlugin>, lights: Res<Lights>, mut weights: ResMut<Weights>) {
    weights.set_if_neq(Weights(lights.weights_at(kiln.hour)));
}

fn shown_if(is_shown: bool) -> Visibility {
    if is_shown { Visibility::Inherited } else { Visibility::Hidden }
}

fn dim_local_lamps(
    weights: Res<Weights>,
    mut lamps: Query<(Ref<LocalLight>, Option<&mut PointLight>, Option<&mut SpotLight>, &mut Visibility)>,
) {
    for (local, point, spot, mut visibility) in &mut lamps {
        if !weights.is_changed() && !local.is_added() {
            continue;
        }
        let [red, green, blue] = weighed(local.0.plain.intensity, &weights.0, local.0.light);
        visibility.set_if_neq(shown_if(red + green + blue > 0.0));
        if let Some(mut light) = point {
            light.color = Color::linear_rgb(red, green, blue);
        } else if let Some(mut light) = spot {
            light.color = Color::linear_rgb(red, green, blue);
        }
    }
}

fn dim_glowing_meshes(
    (kiln, weights): (Res<KilnPlugin>, Res<Weights>),
    meshes: Query<(Ref<Glowing>, &Surface)>,
    mut materials: ResMut<Assets<StandardMaterial>>,
) {
    for (glowing, surface) in meshes.iter().filter(|(glowing, _)| weights.is_changed() || glowing.is_added()) {
        let Some(mut material) = materials.get_mut(surface) else { continue };
        let [red, green, blue] = weighed(glowing.0.color, &weights.0, glowing.0.light);
        if material.unlit {
            material.base_color = Color::linear_rgba(red, green, blue, material.base_color.alpha());
        } else {
            material.emissive = LinearRgba::rgb(red * kiln.nits, green * kiln.nits, blue * kiln.nits);
        }
    }
}

/// By the nearest camera, and for shadows too.
fn choose_lods(
    cameras: Query<&GlobalTransform, With<Camera3d>>,
    mut meshes: Query<(&LevelOfDetail, &GlobalTransform, &mut Visibility)>,
) {
    for (level, transform, mut visibility) in &mut meshes {
        let center = transform.transform_point(level.0.center.into());
        let distance = cameras.iter().map(|eye| eye.translation().distance(center)).fold(f32::MAX, f32::min);
        visibility.set_if_neq(shown_if(level.0.is_shown_at(distance)));
    }
}

/// Of too many in view, Bevy would keep those with the nearest centres, and might drop the one around the camera.
fn choose_volumes(
    cameras: Query<&GlobalTransform, With<Camera3d>>,
    mut volumes: Query<(&VolumeNumber, &mut Visibility)>,
) {
    let eyes: Vec<Triple> = cameras.iter().map(|eye| eye.translation().to_array()).collect();
    let shown = shown_volumes(VOLUMES, &eyes);
    for (number, mut visibility) in &mut volumes {
        visibility.set_if_neq(shown_if(shown.contains(&number.0)));
    }
}

fn aim_lights(
    (kiln, weights): (Res<KilnPlugin>, Res<Weights>),
    mut lights: Query<(&LiveLight, &mut DirectionalLight, &mut Transform, &mut Visibility)>,
) {
    for (live, mut light, mut transform, mut visibility) in &mut lights {
        let now = live.0.map(|lamp| lamp.shining(&weights.0)).or_else(|| sun_at(SUN_PATH, kiln.hour));
        let now = now.filter(|now| now.irradiance != [0.0; 3]);
        visibility.set_if_neq(shown_if(now.is_some()));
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
        let of_node = node_extras.get(child_of.parent()).map_or("", |extras| extras.value.as_str());
        let of_material = material_extras.get(entity).map_or("", |extras| extras.value.as_str());
        let is_marked = |mark: &str| of_material.contains(mark);
        let binding = binding_number(of_node).and_then(|number| LIGHTMAPS.first()?.bindings.get(number));
        if binding.is_none() && !parents.iter_ancestors(entity).any(|above| baked.contains(above)) {
            continue;
        }
        let Some(mut material) = materials.get_mut(surface) else { continue };
        let mut entity_commands = commands.entity(entity);
        if let Some(lod) = lod_in(of_node) {
            entity_commands.try_insert(LevelOfDetail(lod));
        }
        if let Some(glow) = glow_in(of_material) {
            entity_commands.try_insert(Glowing(glow));
        }
        if is_marked("\"kiln_role\":\"blocker\"") {
            entity_commands.try_insert(RenderLayers::layer(SHADOW_LAYER));
        }
        if let Some(aabb) = aabb.filter(|_| !is_marked("\"kiln_role\":\"sky\"")) {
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
        let is_frosted = is_marked("\"kiln_solid_shadow\"");
        let is_clear = material.specular_transmission * material.base_color.luminance() >= 0.5;
        let has_holes = material.alpha_mode != AlphaMode::Opaque && material.base_color_texture.is_some();
        // Bevy culls back faces from shadow maps too, so a one-sided wall needs a twin there. A twin would lack
        // holes and joints, so meshes with those become two-sided instead.
        if is_marked("\"kiln_shadow\":false") || (is_clear && !is_marked("\"kiln_shadow\":true")) {
            entity_commands.try_insert(NotShadowCaster);
        } else if (is_frosted || (material.cull_mode.is_some() && !has_holes)) && !deformed.contains(entity) {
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
    weights: Res<Weights>,
    cameras: Query<(Entity, &GlobalTransform), With<Camera3d>>,
    focus: Query<&GlobalTransform, With<Focus>>,
) {
    let Some(eye) = focus.iter().chain(cameras.iter().map(|(_, eye)| eye)).next() else { return };
    let point = eye.translation().to_array();
    let reflection = nearest(REFLECTIONS, |reflection| reflection.bounds, point);
    let mut maps = reflection.map(|reflection| reflection.cubes(false).map(|cube| textures.of(cube).shown.clone()));
    if let Some(volume) = nearest(VOLUMES, |volume| volume.bounds, point) {
        let blend = volume.voxels.at(kiln.hour);
        let Some(mixture) = textures.of(&volume.voxels).mixture(&images, blend, &weights.0) else { return };
        let texels = diffuse_cube(volume.lobes(&mixture, point));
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

/// One texture, at each exported hour, and the table of its switchable lights.
struct Timeline {
    wraps: bool,
    hours: &'static [f32],
    files: &'static [&'static str],
    lights: Option<(&'static str, Blocks)>,
}

impl Timeline {
    fn at(&self, hour: f32) -> Blend {
        blend_at(self.hours, |hour| *hour, self.wraps, hour)
    }
}

#[derive(Clone, Copy)]
struct Light { toward: Triple, irradiance: Triple }
struct Sun { hour: f32, light: Light }

/// `light` is a place in `LIGHTS`, or -1.
struct Lamp { light: i32, shadows: bool, on_lightmap: bool, on_probes: bool, shine: Light }

impl Lamp {
    fn shining(&self, weights: &[Triple]) -> Light {
        Light { irradiance: weighed(self.shine.irradiance, weights, self.light), ..self.shine }
    }
}

struct LocalLamp {
    light: i32,
    shadows: bool,
    position: Triple,
    toward: Triple,
    radius: f32,
    reach: f32,
    clearance: f32,
    plain: Plain,
}

/// The point or spot that is nearest to a lamp.
struct Plain { intensity: Triple, cos_inner: f32, cos_outer: f32 }

struct Named { name: &'static str, switchable: bool, level: Triple }
struct Scales { hour: f32, scales: &'static [f32] }

pub struct Levels(Vec<Triple>);

impl Default for Levels {
    fn default() -> Self {
        Levels(LIGHTS.iter().map(|light| light.level).collect())
    }
}

#[allow(dead_code)]
impl Levels {
    /// Dims or recolours a switchable light: its bounces, its direct light and its glowing meshes. `[1.0; 3]` is as it
    /// was baked. Returns false, and changes nothing, if none has that name or the level is not finite.
    pub fn set(&mut self, name: &str, level: Triple) -> bool {
        let place = Self::place_of(name).filter(|_| level.iter().all(|value| value.is_finite()));
        place.map(|place| self.0[place] = level.map(|value| value.max(0.0))).is_some()
    }

    pub fn get(&self, name: &str) -> Option<Triple> {
        Some(self.0[Self::place_of(name)?])
    }

    pub fn names(&self) -> impl Iterator<Item = &'static str> {
        LIGHTS.iter().filter(|light| light.switchable).map(|light| light.name)
    }

    fn place_of(name: &str) -> Option<usize> {
        LIGHTS.iter().position(|light| light.switchable && light.name == name)
    }

    fn weights_at(&self, hour: f32) -> Vec<Triple> {
        if LIGHT_SCALES.is_empty() {
            return Vec::new();
        }
        let Blend { before, after, share } = blend_at(LIGHT_SCALES, |row| row.hour, LIGHT_SCALES_WRAP, hour);
        let scales = LIGHT_SCALES[before].scales.iter().zip(LIGHT_SCALES[after].scales);
        let scales = scales.map(|(from, to)| from + (to - from) * share);
        self.0.iter().zip(scales).map(|(level, scale)| level.map(|value| value * scale)).collect()
    }
}

fn weighed(color: Triple, weights: &[Triple], light: i32) -> Triple {
    let weight = usize::try_from(light).ok().and_then(|light| weights.get(light)).unwrap_or(&[1.0; 3]);
    [0, 1, 2].map(|i| color[i] * weight[i])
}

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
    fn texels(&self) -> std::ops::Range<usize> {
        self.start..self.start + (self.width * self.height) as usize
    }
}

/// Runs of 16 texels through all levels, or the tiles of 8 x 8 of one page.
#[derive(Clone, Copy)]
#[allow(dead_code)]
enum Blocks { Runs, Tiles { page: usize } }

/// Word b says where the records of block b begin. Each is a light, and its texels in that block.
#[derive(Clone, Copy)]
struct Table<'a> { bytes: &'a [u8], blocks: Blocks, width: usize }

impl<'a> Table<'a> {
    fn word(self, index: usize) -> usize {
        u32::from_le_bytes([0, 1, 2, 3].map(|byte| self.bytes[4 * index + byte])) as usize
    }

    /// Each light that reaches a texel, and what it adds there at a weight of 1.
    fn lights_at(self, texel: usize) -> impl Iterator<Item = (usize, Triple)> + 'a {
        let (x, y, across) = (texel % self.width, texel / self.width, (self.width + 7) / 8);
        let (block, place, size) = match self.blocks {
            Blocks::Runs => (texel / 16, texel % 16, 16),
            Blocks::Tiles { page } => ((page * across + y / 8) * across + x / 8, y % 8 * 8 + x % 8, 64),
        };
        let records = (self.word(block)..self.word(block + 1)).step_by(1 + size);
        records.map(move |record| (self.word(record), unpack(&self.bytes[4 * (record + 1 + place)..])))
    }

    fn lights_in(self, texels: std::ops::Range<usize>) -> Vec<usize> {
        let lights = texels.flat_map(|texel| self.lights_at(texel)).map(|(light, _)| light);
        let mut reaches = vec![false; LIGHTS.len()];
        lights.for_each(|light| reaches[light] = true);
        (0..LIGHTS.len()).filter(|&light| reaches[light]).collect()
    }
}

/// A texture at one hour and one set of levels.
struct Mixture<'a> { anchors: [&'a [u8]; 2], share: f32, table: Option<Table<'a>>, weights: &'a [Triple] }

impl Mixture<'_> {
    fn at(&self, texel: usize) -> Triple {
        let [before, after] = self.anchors.map(|anchor| unpack(&anchor[4 * texel..]));
        let add = |sum: Triple, (light, own): (usize, Triple)| {
            [0, 1, 2].map(|i| sum[i] + self.weights[light][i] * own[i])
        };
        let blended = mix(before, after, self.share);
        self.table.map_or(blended, |table| table.lights_at(texel).fold(blended, add))
    }

    fn texels(&self, texels: std::ops::Range<usize>) -> Vec<u8> {
        let mut bytes = self.anchors[0][4 * texels.start..4 * texels.end].to_vec();
        if self.share > 0.0 || self.table.is_some() {
            for (packed, texel) in bytes.chunks_exact_mut(4).zip(texels) {
                packed.copy_from_slice(&pack(self.at(texel)));
            }
        }
        bytes
    }
}

#[derive(Clone, Copy)]
struct Bounds { center: Triple, size: Triple }

impl Bounds {
    /// The square of the distance to it. Such numbers are in the order of their bits.
    fn gap(&self, point: Triple) -> u32 {
        let beyond = |i: usize| ((point[i] - self.center[i]).abs() - self.size[i] / 2.0).max(0.0);
        (0..3).map(|i| beyond(i).powi(2)).sum::<f32>().to_bits()
    }

    fn space(&self) -> u32 {
        (self.size[0] * self.size[1] * self.size[2]).to_bits()
    }
}

/// The smallest that holds the point, or else the closest.
fn nearest<T>(rows: &[T], bounds_of: fn(&T) -> Bounds, point: Triple) -> Option<&T> {
    rows.iter().min_by_key(|row| (bounds_of(row).gap(point), bounds_of(row).space()))
}

const VOLUMES_IN_A_VIEW: usize = 8;

/// The places of those that are nearest to any eye. One that holds another is at least as near, and comes first.
fn shown_volumes(volumes: &[Volume], eyes: &[Triple]) -> Vec<usize> {
    let mut places: Vec<usize> = (0..volumes.len()).collect();
    places.sort_by_key(|&place| {
        let bounds = volumes[place].bounds;
        (eyes.iter().map(|&eye| bounds.gap(eye)).min(), std::cmp::Reverse(bounds.space()))
    });
    places.truncate(VOLUMES_IN_A_VIEW);
    places
}

struct Volume { bounds: Bounds, resolution: [usize; 3], voxels: Timeline }

impl Volume {
    /// Those of one spacing count once.
    fn count_finer(&self, volumes: &[Volume]) -> usize {
        let spacing = |volume: &Volume| volume.bounds.size[0] / volume.resolution[0] as f32;
        let mut finer: Vec<f32> = volumes.iter().map(spacing).filter(|&other| other < 0.99 * spacing(self)).collect();
        finer.sort_by_key(|spacing| spacing.to_bits());
        finer.dedup_by(|wider, closer| 0.99 * *wider <= *closer);
        finer.len()
    }

    /// The light toward +X, -X, +Y, -Y, +Z and -Z, as Bevy's shader would find it.
    fn lobes(&self, voxels: &Mixture, point: Triple) -> [Triple; 6] {
        let (Bounds { center, size }, count) = (self.bounds, self.resolution);
        let along = |axis: usize, value: &dyn Fn(usize) -> Triple| {
            let at = ((point[axis] - center[axis]) / size[axis] + 0.5) * count[axis] as f32 - 0.5;
            let at = at.clamp(0.0, (count[axis] - 1) as f32);
            mix(value(at as usize), value(at.ceil() as usize), at.fract())
        };
        let texel = |side: usize, x: usize, y: usize, z: usize| {
            voxels.at(((2 * (side / 2 * count[2] + z) + side % 2) * count[1] + y) * count[0] + x)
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

struct Pages { scene: &'static str, bindings: &'static [Binding], page: &'static [Timeline] }
struct Binding { page: usize, scale: [f32; 2], offset: [f32; 2] }

/// The number or the list of numbers under a key that Kiln has put in some extras.
fn numbers_in(extras: &str, key: &str) -> Option<Vec<f32>> {
    let (_, rest) = extras.rsplit_once(&format!("\"{key}\":"))?;
    let list = rest.strip_prefix('[').map_or(rest.split([',', '}']).next(), |list| list.split(']').next())?;
    list.split(',').map(|number| number.parse().ok()).collect()
}

/// A node's place among the bindings.
fn binding_number(extras: &str) -> Option<usize> {
    Some(numbers_in(extras, "kiln_lightmap")?[0] as usize)
}

struct Glow { light: i32, color: Triple }

fn glow_in(extras: &str) -> Option<Glow> {
    let color = numbers_in(extras, "kiln_glow")?.try_into().ok()?;
    Some(Glow { light: numbers_in(extras, "kiln_light")?[0] as i32, color })
}

struct Lod { center: Triple, from: f32, to: f32 }

impl Lod {
    fn is_shown_at(&self, distance: f32) -> bool {
        distance >= self.from && distance < self.to
    }
}

fn lod_in(extras: &str) -> Option<Lod> {
    let mark = extras.rsplit_once("\"kiln_lod\":")?.1.split('}').next()?;
    let to = numbers_in(mark, "to").map_or(f32::INFINITY, |to| to[0]);
    Some(Lod { center: numbers_in(mark, "center")?.try_into().ok()?, from: numbers_in(mark, "from")?[0], to })
}
