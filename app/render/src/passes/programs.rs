//! Chooses each shader's specialisation constants. A shader is given only those that it reads, so that a
//! change to any other makes no new pipeline.

use cugraft_shaders::{self as shaders, SpecializationConstants as Constants};
use cugraft_world::{Sky, Up};

use super::pass::{Program, Shader, reads_colours};
use crate::kinds::{Kind, Variant, VariantSet};

/// All that decides a frame's pipelines. No count and no colour is part of it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Programs {
    /// Every variant that has been drawn. It only grows, so removing an object compiles nothing.
    pub(crate) variants: VariantSet,
    /// These six only ever turn on, too.
    pub(crate) has_textures: bool,
    pub(crate) has_transparency: bool,
    pub(crate) has_flat_colours: bool,
    pub(crate) has_automatic_ranges: bool,
    pub(crate) has_offsets: bool,
    pub(crate) tracks_bounds: bool,
    pub(crate) has_strides: bool,
    pub(crate) has_culling: bool,
    /// As [`Constants::media`].
    pub(crate) media: u32,
    pub(crate) has_one_sample: bool,
    /// Whether the views are a batch's.
    pub(crate) has_views: bool,
    /// Whether other processes draw parts of the picture.
    pub(crate) is_joined: bool,
    pub(crate) up: Up,
    pub(crate) sky: Sky,
    pub(crate) has_haze: bool,
    pub(crate) has_background: bool,
    pub(crate) has_light_background: bool,
    pub(crate) has_shadows: bool,
    pub(crate) has_ground: bool,
    pub(crate) has_ambient_occlusion: bool,
    pub(crate) has_clip_planes: bool,
    pub(crate) has_axes: bool,
    pub(crate) has_strips: bool,
    pub(crate) keeps_alpha: bool,
    /// What the rasterisers fill, such as [`shaders::TO_VISIBILITY`].
    pub(crate) destination: u32,
    pub(crate) is_wireframe: bool,
    pub(crate) is_orthographic: bool,
    /// Whether shading leaves linear light, for bloom or for post steps.
    pub(crate) is_linear: bool,
    /// Whether solid draws go through the graphics pipeline.
    pub(crate) is_hardware: bool,
    pub(crate) has_int64_atomics: bool,
    /// The threads in the preparing pass.
    pub(crate) prepare_threads: u32,
}

impl Programs {
    /// For the rasterisers that fill a shadow map.
    pub(super) fn for_shadow_map(&self) -> Self {
        Self {
            destination: shaders::TO_SHADOW_MAP,
            has_one_sample: true,
            is_orthographic: true,
            tracks_bounds: false,
            has_strips: false,
            ..*self
        }
    }

    /// Whether its rasterisers read colours.
    pub(super) fn reads_colours(&self) -> bool {
        reads_colours(self.destination, self.has_transparency)
    }

    /// The constants of a pass that takes draws of one variant.
    pub(crate) fn constants_for(&self, variant: Variant) -> Constants {
        Constants { kinds: variant.kind as u32, has_instances: variant.is_instanced.into(), ..self.camera() }
    }

    /// For a shader that takes draws of one variant.
    pub(super) fn for_variant(&self, shader: Shader, variant: Variant) -> Program {
        let is_watching =
            matches!(shader, Shader::SmallTriangles | Shader::Spheres | Shader::Rods | Shader::SolidPoints)
                || shader == self.additive_shader();
        let tracks_bounds = (is_watching && self.tracks_bounds).into();
        let mut constants = Constants { tracks_bounds, ..self.constants_for(variant) };
        if matches!(shader, Shader::Survey | Shader::Pyramid) {
            constants.has_one_sample = 0;
            constants.has_clip_planes = 0;
            constants.has_strips = 0;
        }
        let is_additive = shader == self.additive_shader();
        constants.has_transparency |= u32::from(is_additive && self.has_transparency);
        constants.media = if is_additive { self.media_in_blends() } else { 0 };
        if shader == Shader::ProjectSplats {
            constants = Constants { has_one_sample: 0, has_strips: 0, has_culling: 0, ..constants };
        }
        let reads_colours = matches!(shader, Shader::Pyramid | Shader::ProjectSplats)
            || is_additive
            || is_watching && self.reads_colours();
        Program { shader, constants: if reads_colours { self.with_colours(constants) } else { constants } }
    }

    /// For [`Shader::SmallTriangles`], which reads its draw for each triangle, and so gains from knowing that
    /// it has only one.
    pub(super) fn small_triangles(&self, variant: Variant, lanes: u32, is_batched: bool) -> Program {
        let takes_one_draw = (!is_batched).into();
        let Program { shader, constants } = self.for_variant(Shader::SmallTriangles, variant);
        Program { shader, constants: Constants { lanes, takes_one_draw, ..constants } }
    }

    /// For [`Shader::Spheres`] or [`Shader::Rods`].
    pub(super) fn ray_caster(&self, variant: Variant, lanes: u32) -> Program {
        let shader = if variant.kind.is_rod() { Shader::Rods } else { Shader::Spheres };
        let Program { shader, constants } = self.for_variant(shader, variant);
        Program { shader, constants: Constants { lanes, ..constants } }
    }

    pub(super) fn mipmap(&self) -> Program {
        Program { shader: Shader::Mipmap, constants: Constants::default() }
    }

    pub(super) fn clear(&self) -> Program {
        let Constants { destination, has_transparency, has_views, .. } = self.camera();
        let constants = Constants { destination, has_transparency, has_views, ..Constants::default() };
        Program { shader: Shader::Clear, constants }
    }

    pub(super) fn distances(&self) -> Program {
        let constants = Constants {
            kinds: self.variants.kinds() & (shaders::POINTS | shaders::LINES),
            has_ground: self.has_ground.into(),
            has_shadows: self.has_shadows.into(),
            has_strips: self.has_strips.into(),
            ..self.rays()
        };
        Program { shader: Shader::Distances, constants }
    }

    pub(super) fn aim_light(&self) -> Program {
        Program { shader: Shader::AimLight, constants: Constants { sky: self.sky as u32, ..self.rays() } }
    }

    pub(super) fn occlusion(&self) -> Program {
        let constants = Constants {
            has_shadows: self.has_shadows.into(),
            has_ambient_occlusion: self.has_ambient_occlusion.into(),
            has_transparency: (self.has_shadows && self.has_transparency).into(),
            ..if self.has_shadows && self.media & shaders::WITH_LIGHT != 0 {
                Constants { media: shaders::WITH_LIGHT, ..self.volumes() }
            } else {
                self.rays()
            }
        };
        Program { shader: Shader::Occlusion, constants }
    }

    pub(super) fn blend(&self) -> Program {
        Program {
            shader: Shader::Blend,
            constants: Constants { destination: shaders::TO_LAYERS, ..self.surfaces() },
        }
    }

    pub(super) fn probe_volume(&self) -> Program {
        Program { shader: Shader::ProbeVolume, ..self.occupancy() }
    }

    pub(super) fn scan_volume(&self) -> Program {
        let constants = Constants { media: self.media & shaders::WITH_COLOURS, ..Constants::default() };
        Program { shader: Shader::ScanVolume, constants }
    }

    pub(super) fn occupancy(&self) -> Program {
        let constants = Constants { media: self.media & shaders::WITH_CUT_BINS, ..Constants::default() };
        Program { shader: Shader::Occupancy, constants }
    }

    pub(super) fn light_volume(&self) -> Program {
        let constants = Constants {
            sky: self.sky as u32,
            media: self.media & (shaders::WITH_NEAREST | shaders::WITH_CUT_BINS),
            has_shadows: self.has_shadows.into(),
            has_transparency: (self.has_shadows && self.has_transparency).into(),
            ..self.volumes()
        };
        Program { shader: Shader::LightVolume, constants }
    }

    pub(super) fn histogram(&self) -> Program {
        Program { shader: Shader::Histogram, constants: Constants::default() }
    }

    /// For a stage of the splats' sort.
    pub(super) fn for_sort(&self, shader: Shader) -> Program {
        Program { shader, constants: self.views() }
    }

    pub(super) fn composite(&self, has_layers: bool) -> Program {
        let constants = Constants {
            // It asks only whether there is anything solid.
            kinds: if self.variants.has_solid() { shaders::TRIANGLES } else { 0 },
            media: self.media,
            has_transparency: has_layers.into(),
            has_additive_points: self.variants.has(Kind::AdditivePoints).into(),
            has_strips: self.has_strips.into(),
            has_strides: 1,
            ..self.volumes()
        };
        Program { shader: Shader::Composite, constants }
    }

    /// What placing any volume reads.
    fn volumes(&self) -> Constants {
        Constants {
            has_instances: self.variants.has_instanced_media().into(),
            up: self.up as u32,
            has_clip_planes: self.has_clip_planes.into(),
            ..self.rays()
        }
    }

    /// For a pass that asks only whether there are media, and whether they include splats.
    fn media_in_blends(&self) -> u32 {
        match self.media {
            0 => 0,
            media if media & shaders::WITH_SPLATS != 0 => shaders::WITH_SPLATS,
            _ => shaders::WITH_EMISSION,
        }
    }

    pub(super) fn refit(&self) -> Program {
        Program { shader: Shader::Refit, constants: Constants::default() }
    }

    pub(super) fn prepare(&self) -> Program {
        let constants = Constants {
            kinds: shaders::ALL_KINDS,
            lanes: self.prepare_threads,
            has_instances: 1,
            has_offsets: 1,
            has_strides: self.has_strides.into(),
            up: self.up as u32,
            ..Constants::default()
        };
        Program { shader: Shader::Prepare, constants }
    }

    pub(super) fn scalar_range(&self) -> Program {
        let constants = Constants {
            kinds: shaders::ALL_KINDS,
            has_strides: self.has_strides.into(),
            ..Constants::default()
        };
        Program { shader: Shader::ScalarRange, constants }
    }

    pub(super) fn large_triangles(&self) -> Program {
        let constants = Constants { has_transparency: self.has_transparency.into(), ..self.any_solid_draw() };
        let constants = if self.reads_colours() { self.with_colours(constants) } else { constants };
        Program { shader: Shader::LargeTriangles, constants }
    }

    pub(super) fn farthest(&self) -> Program {
        Program { shader: Shader::Farthest, constants: self.samples() }
    }

    pub(super) fn additive_shader(&self) -> Shader {
        if self.has_int64_atomics { Shader::AdditivePoints } else { Shader::AdditivePoints32 }
    }

    pub(super) fn join(&self) -> Program {
        Program { shader: Shader::Join, constants: self.samples() }
    }

    pub(super) fn outputs(&self) -> Program {
        Program {
            shader: Shader::Outputs,
            constants: Constants { media: self.media & shaders::WITH_OUTPUTS, ..self.any_solid_draw() },
        }
    }

    /// `stage` is such as [`shaders::BLOOM_EXTRACT`].
    pub(super) fn bloom(&self, stage: u32) -> Program {
        Program { shader: Shader::Bloom, constants: Constants { lanes: stage, ..Constants::default() } }
    }

    pub(super) fn develop(&self) -> Program {
        let constants = Constants {
            sky: self.sky as u32,
            is_linear: 1,
            has_light_background: self.has_light_background.into(),
            ..self.samples()
        };
        Program { shader: Shader::Develop, constants }
    }

    pub(super) fn shade(&self) -> Program {
        let constants = Constants {
            is_joined: self.is_joined.into(),
            has_additive_points: self.variants.has(Kind::AdditivePoints).into(),
            // Its checks look at additive points too.
            has_instances: self.variants.has_instances().into(),
            has_ground: self.has_ground.into(),
            has_ambient_occlusion: self.has_ambient_occlusion.into(),
            has_axes: self.has_axes.into(),
            keeps_alpha: self.keeps_alpha.into(),
            ..self.surfaces()
        };
        Program { shader: Shader::Shade, constants }
    }

    pub(super) fn legends(&self) -> Program {
        Program { shader: Shader::Legends, constants: self.views() }
    }

    pub(super) fn axes(&self) -> Program {
        let constants =
            Constants { up: self.up as u32, is_orthographic: self.is_orthographic.into(), ..self.views() };
        Program { shader: Shader::Axes, constants }
    }

    pub(super) fn labels(&self) -> Program {
        let constants = Constants {
            kinds: shaders::POINTS | shaders::ADDITIVE_POINTS | shaders::SPHERES | shaders::ARROWS,
            has_instances: 1,
            has_offsets: 1,
            has_strides: 1,
            has_clip_planes: self.has_clip_planes.into(),
            ..self.axes().constants
        };
        Program { shader: Shader::Labels, constants }
    }

    pub(super) fn bin_marks(&self) -> Program {
        Program { shader: Shader::BinMarks, constants: self.views() }
    }

    pub(super) fn paint_marks(&self) -> Program {
        Program { shader: Shader::PaintMarks, constants: self.views() }
    }

    /// What lighting any solid draw reads.
    fn surfaces(&self) -> Constants {
        self.with_colours(Constants {
            sky: self.sky as u32,
            is_linear: self.is_linear.into(),
            has_haze: self.has_haze.into(),
            has_background: self.has_background.into(),
            has_light_background: self.has_light_background.into(),
            is_wireframe: self.is_wireframe.into(),
            has_shadows: self.has_shadows.into(),
            has_transparency: self.has_transparency.into(),
            media: self.media_in_blends(),
            ..self.any_solid_draw()
        })
    }

    /// Every program that draws of its variants can need, whatever their counts and number, but for the media's own.
    pub(crate) fn all(&self) -> Vec<Program> {
        let mut all = vec![self.prepare(), self.refit(), self.scalar_range(), self.shade()];
        if self.has_ambient_occlusion && self.variants.has_solid() {
            all.extend([self.distances(), self.occlusion()]);
        }
        for variant in self.variants.iter().filter(|variant| !variant.kind.is_medium()) {
            let program = |shader| self.for_variant(shader, variant);
            all.push(program(Shader::Survey));
            if self.is_hardware || !variant.kind.has_triangles() {
                all.push(program(Shader::Measure));
            }
            if variant.kind == Kind::Image {
                all.push(program(Shader::Pyramid));
            }
            match variant.kind {
                Kind::AdditivePoints => all.push(program(self.additive_shader())),
                kind if kind.is_rod() => all.push(self.ray_caster(variant, shaders::SPHERE_THREADS)),
                _ if self.is_hardware => {}
                Kind::Points => all.extend([program(Shader::SolidPoints), self.farthest()]),
                Kind::Spheres => all.push(self.ray_caster(variant, shaders::SPHERE_THREADS)),
                kind => {
                    for is_batched in [false, true] {
                        all.extend([1, 4].map(|lanes| self.small_triangles(variant, lanes, is_batched)));
                    }
                    all.push(self.large_triangles());
                    if variant.is_instanced && kind.is_mesh() {
                        all.push(program(Shader::InstancedTriangles));
                    }
                }
            }
        }
        all
    }

    fn with_colours(&self, constants: Constants) -> Constants {
        Constants {
            has_flat_colours: self.has_flat_colours.into(),
            has_automatic_ranges: self.has_automatic_ranges.into(),
            has_textures: self.has_textures.into(),
            ..constants
        }
    }

    fn camera(&self) -> Constants {
        Constants {
            has_offsets: self.has_offsets.into(),
            up: self.up as u32,
            has_strides: self.has_strides.into(),
            has_clip_planes: self.has_clip_planes.into(),
            has_strips: self.has_strips.into(),
            has_culling: self.has_culling.into(),
            destination: self.destination,
            // It decides the size of a shadow map's texels.
            has_transparency: (self.has_transparency && self.destination == shaders::TO_SHADOW_MAP).into(),
            ..self.rays()
        }
    }

    fn rays(&self) -> Constants {
        Constants { is_orthographic: self.is_orthographic.into(), ..self.samples() }
    }

    fn samples(&self) -> Constants {
        Constants { has_one_sample: self.has_one_sample.into(), ..self.views() }
    }

    fn views(&self) -> Constants {
        Constants { has_views: self.has_views.into(), ..Constants::default() }
    }

    fn any_solid_draw(&self) -> Constants {
        let solid = self.variants.solid();
        Constants { kinds: solid.kinds(), has_instances: solid.has_instances().into(), ..self.camera() }
    }
}
