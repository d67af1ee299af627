//! Loads a Kiln export into Bevy 0.19. With the export in `assets/baked`:
//!
//! ```ignore
//! #[path = "../assets/baked/kiln.rs"]
//! mod kiln;
//!
//! App::new().add_plugins((DefaultPlugins, kiln::KilnPlugin { folder: "baked", hour: 12.0, nits: 1000.0 })).run();
//! ```
//!
//! With a lightmap, it spawns the model too.

use bevy::{
    light::{EnvironmentMapLight, GlobalAmbientLight, IrradianceVolume, LightProbe},
    pbr::Lightmap,
    prelude::*,
};

#[derive(Resource, Clone, Copy)]
pub struct KilnPlugin {
    /// The export, as seen from the assets folder.
    pub folder: &'static str,
    /// Each part comes from its exported hour that is nearest to this one.
    pub hour: f32,
    /// What a baked radiance of 1 is in cd/m². At 1000, a camera's default exposure shows it as 1.
    pub nits: f32,
}

impl Plugin for KilnPlugin {
    fn build(&self, app: &mut App) {
        app.insert_resource(*self)
            .insert_resource(GlobalAmbientLight::NONE)
            .add_systems(Startup, spawn_light)
            .add_systems(Update, attach_lightmaps);
    }
}

impl KilnPlugin {
    fn path(&self, file: &str) -> String {
        format!("{}/{file}", self.folder)
    }

    fn nearest<'a, T>(&self, rows: &'a [T], hour_of: fn(&T) -> f32) -> Option<&'a T> {
        let gap = |row: &T| (hour_of(row) - self.hour).abs();
        rows.iter().min_by(|a, b| gap(a).total_cmp(&gap(b)))
    }
}

fn unit_cube_at(center: [f32; 3], size: [f32; 3]) -> Transform {
    Transform::from_translation(center.into()).with_scale(size.into())
}

fn spawn_light(mut commands: Commands, assets: Res<AssetServer>, kiln: Res<KilnPlugin>) {
    for volume in VOLUMES {
        let Some(at) = kiln.nearest(volume.hours, |row| row.hour) else { continue };
        commands.spawn((
            LightProbe::new(),
            IrradianceVolume {
                voxels: assets.load(kiln.path(at.voxels)),
                intensity: kiln.nits,
                affects_lightmapped_meshes: false,
            },
            unit_cube_at(volume.center, volume.size),
        ));
    }
    for reflection in REFLECTIONS {
        let Some(at) = kiln.nearest(reflection.hours, |row| row.hour) else { continue };
        commands.spawn((
            LightProbe { falloff: (2.0 * reflection.fade / Vec3::from(reflection.size)).min(Vec3::ONE) },
            EnvironmentMapLight {
                diffuse_map: assets.load(kiln.path(at.diffuse)),
                specular_map: assets.load(kiln.path(at.specular)),
                intensity: kiln.nits,
                affects_lightmapped_mesh_diffuse: false,
                ..default()
            },
            unit_cube_at(reflection.center, reflection.size),
        ));
    }
    for lightmap in LIGHTMAPS {
        commands.spawn(WorldAssetRoot(assets.load(GltfAssetLabel::Scene(0).from_asset(kiln.path(lightmap.scene)))));
    }
    if let Some(sun) = kiln.nearest(SUNS, |row| row.hour) {
        let [red, green, blue] = sun.irradiance;
        commands.spawn((
            DirectionalLight {
                color: Color::linear_rgb(red, green, blue),
                illuminance: kiln.nits,
                shadow_maps_enabled: true,
                affects_lightmapped_mesh_diffuse: !LIGHTMAPS.iter().any(|lightmap| lightmap.direct_sun),
                ..default()
            },
            Transform::from_rotation(Quat::from_rotation_arc(Vec3::Z, sun.toward.into())),
        ));
    }
}

/// Kiln writes a node's place among the bindings as the last of its extras.
fn binding_of(extras: &GltfExtras) -> Option<&'static Binding> {
    let (_, number) = extras.value.rsplit_once("\"kiln_lightmap\":")?;
    LIGHTMAPS.first()?.bindings.get(number.trim_end_matches('}').parse::<usize>().ok()?)
}

fn attach_lightmaps(
    mut commands: Commands,
    assets: Res<AssetServer>,
    kiln: Res<KilnPlugin>,
    mut materials: ResMut<Assets<StandardMaterial>>,
    primitives: Query<(Entity, &ChildOf, &MeshMaterial3d<StandardMaterial>), Added<MeshMaterial3d<StandardMaterial>>>,
    nodes: Query<&GltfExtras>,
) {
    let Some(at) = LIGHTMAPS.first().and_then(|lightmap| kiln.nearest(lightmap.hours, |row| row.hour)) else { return };
    for (entity, child_of, material) in &primitives {
        let Some(binding) = nodes.get(child_of.parent()).ok().and_then(binding_of) else { continue };
        if let Some(mut material) = materials.get_mut(material) {
            material.lightmap_exposure = kiln.nits;
        }
        let corner = Vec2::from(binding.offset);
        commands.entity(entity).insert(Lightmap {
            image: assets.load(kiln.path(at.page[binding.page])),
            uv_rect: Rect::from_corners(corner, corner + Vec2::from(binding.scale)),
            bicubic_sampling: false,
        });
    }
}

struct Volume { center: [f32; 3], size: [f32; 3], hours: &'static [VolumeHour] }
struct VolumeHour { hour: f32, voxels: &'static str }
struct Reflection { center: [f32; 3], size: [f32; 3], fade: f32, hours: &'static [ReflectionHour] }
struct ReflectionHour { hour: f32, diffuse: &'static str, specular: &'static str }
struct Pages { scene: &'static str, direct_sun: bool, bindings: &'static [Binding], hours: &'static [PagesHour] }
struct PagesHour { hour: f32, page: &'static [&'static str] }
struct Binding { page: usize, scale: [f32; 2], offset: [f32; 2] }
struct Sun { hour: f32, toward: [f32; 3], irradiance: [f32; 3] }
