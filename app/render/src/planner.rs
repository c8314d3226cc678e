//! Decides a frame's passes, and gives them their pipelines and their memory.

use cugraft_error::{Error, ErrorExt, Result};
use cugraft_shaders::{self as shaders, Push};
use cugraft_world::World;

use crate::{
    annotations::Annotations,
    camera::Viewpoint,
    choice::{GraphicsPermit, RasterChoice},
    depth_bias,
    description::{Description, DrawPlan},
    device::DrawDevice,
    effects::{Effects, band_rows},
    executors::{KernelExecutor, VulkanExecutor},
    fit::Tracking,
    passes::{Programs, Schedule, ScheduleInput},
    pyramid::Pyramids,
    request::Request,
    scratch::{Demand, Scratch},
    slot::Table,
    target::Target,
    workload::WorkLimit,
};

/// What a renderer is made for.
#[derive(Clone, Copy)]
pub struct Settings {
    /// The ring's.
    pub slots: usize,
    /// Which rasteriser draws.
    pub raster: RasterChoice,
    /// The picture's, in pixels.
    pub size: [u32; 2],
    /// Whether post steps make the picture, from linear light.
    pub has_post: bool,
    /// Whether the first object of a kind compiles all that any such object may need, so that no later one
    /// waits. Otherwise a pipeline is made when a frame first needs it, which starts sooner. Kernels take too
    /// long to compile ahead, so there it only makes them general.
    pub compiles_ahead: bool,
}

pub(crate) enum Executor {
    Vulkan(VulkanExecutor),
    Kernels(KernelExecutor),
}

/// Its description, programs and schedule are the latest frame's.
pub(crate) struct Planner {
    pub(crate) settings: Settings,
    pub(crate) limit: WorkLimit,
    pub(crate) description: Description,
    pub(crate) annotations: Annotations,
    pub(crate) programs: Programs,
    pub(crate) schedule: Schedule,
    pub(crate) views_in_piece: u32,
    pub(crate) executor: Executor,
    pub(crate) target: Target,
    pub(crate) scratch: Scratch,
    pub(crate) pyramids: Pyramids,
    has_bloom: bool,
    effects: Effects,
}

impl Planner {
    pub(crate) fn new(device: &DrawDevice, description: Description, settings: Settings) -> Result<Self> {
        let permit: Option<GraphicsPermit> =
            settings.raster.choose(device, description.shapes, settings.size)?;
        let is_hardware = permit.is_some();
        Ok(Self {
            settings,
            limit: WorkLimit::of(device, is_hardware),
            description,
            annotations: Annotations::default(),
            programs: Programs {
                has_flat_colours: settings.compiles_ahead,
                has_automatic_ranges: settings.compiles_ahead,
                has_offsets: settings.compiles_ahead && device.vulkan().is_some(),
                tracks_bounds: settings.compiles_ahead,
                is_hardware,
                has_int64_atomics: device.has_int64_atomics(),
                prepare_threads: device.prepare_threads(),
                ..Programs::default()
            },
            schedule: Schedule::default(),
            views_in_piece: 1,
            target: Target::new(device, settings.size, settings.has_post)?,
            executor: match device {
                DrawDevice::Vulkan(device) => Executor::Vulkan(VulkanExecutor::new(device, permit)?),
                DrawDevice::Kernels(kernels) => {
                    Executor::Kernels(KernelExecutor::new(kernels, device.is_cpu()))
                }
            },
            scratch: Scratch::default(),
            pyramids: Pyramids::default(),
            has_bloom: false,
            effects: Effects::default(),
        })
    }

    /// The request's, if that is above 1 and can be had.
    fn enlargement(&self, request: &Request) -> Option<u32> {
        Some(request.enlargement).filter(|&it| it > 1 && request.has_one_sample && !self.programs.is_hardware)
    }

    /// The view's columns and rows.
    pub(crate) fn view_size(&self, request: &Request) -> [u32; 2] {
        self.target.size().map(|side| side.div_ceil(self.enlargement(request).unwrap_or(1)))
    }

    /// Lists the passes for the description, and makes their memory. Returns the work that is known so far.
    pub(crate) fn plan(
        &mut self,
        world: &World,
        view: &Viewpoint,
        request: &Request,
        tracking: Tracking,
    ) -> Result<u64> {
        let size = self.view_size(request);
        let (first_view, view_count) = request.views.filter(|_| view.batch.is_some()).unwrap_or((0, 1));
        let batch_views = view.batch.map_or(1, |batch| batch.count);
        check_worlds(world, batch_views)?;
        self.has_bloom = world.bloom.is_some() && !self.settings.has_post;
        let mut programs = self.programs_for(world, view, request, tracking)?;

        let allows_strips = programs.has_int64_atomics && size == self.target.size();
        self.effects = Effects::of(world, &self.description, size, programs.is_joined, allows_strips);
        let effects = self.effects;
        programs.has_strips = effects.strip_rows(size).is_some();

        let marks = self.annotations.counts();
        let description = &mut self.description;
        depth_bias::assign(description, size[1], request.join.is_some_and(|join| join.has_surface));
        let known_view = view.batch.is_none().then_some(&view.view);
        self.pyramids.plan(self.target.device(), description, known_view, world.up)?;
        let work = self.limit.plan(description, size, &effects, programs.is_hardware);
        // These have room for one view.
        let is_single = programs.is_hardware
            || self.has_bloom
            || description.draws.iter().any(|it| it.pyramid_levels > 0);
        self.views_in_piece = if is_single || view.batch.is_none() {
            1
        } else {
            self.limit.views_in_piece(description, size, &effects, marks, work)
        };
        let views_in_piece = self.views_in_piece.min(view_count);
        description.draws.iter_mut().for_each(|draw| draw.primitive_work *= views_in_piece as f32);

        if !programs.has_int64_atomics && self.has_compute_raster(&programs) {
            let name = self.target.device().name();
            return Err(Error::device(format!(
                "shadows, transparency, tubes, arrows and clip planes need 64-bit atomics, and {name} has none"
            )));
        }
        let mut scratch = self.scratch.clone();
        let Description { media, draws, .. } = &mut self.description;
        scratch.media.lay_out(self.target.device(), media, draws, size, views_in_piece)?;
        scratch.provide(&self.target, self.demand(&programs, views_in_piece))?;
        self.scratch = scratch;
        if let Executor::Vulkan(executor) = &mut self.executor
            && programs != self.programs
            && self.settings.compiles_ahead
            && programs.variants.kinds() != 0
            && !(programs.has_views || programs.has_one_sample || programs.is_joined)
        {
            executor.compile_all(&programs)?;
        }
        self.programs = programs;
        self.schedule.rebuild(ScheduleInput {
            description: &self.description,
            programs: &self.programs,
            size,
            tracking,
            views: (first_view, first_view + view_count),
            views_in_piece,
            batch_views,
            has_centres: request.outputs.has_centres(),
            has_bloom: self.has_bloom,
            effects,
            marks,
            has_post: self.settings.has_post,
            joining: request.join.map_or(0, |join| join.joining),
        });
        Ok(work * u64::from(view_count))
    }

    fn programs_for(
        &self,
        world: &World,
        view: &Viewpoint,
        request: &Request,
        tracking: Tracking,
    ) -> Result<Programs> {
        let Self { description, settings, programs: last, .. } = self;
        let device = self.target.device();
        let are_kernels = device.vulkan().is_none();
        // `Raster::Auto` leaves the graphics pipeline for good once the world has outgrown it.
        let is_hardware = last.is_hardware
            && settings.raster.choose(device, description.shapes, self.target.size())?.is_some();
        // A picture that stands alone takes the kernels that suit it best, whatever came before.
        let remembers = !(are_kernels && request.is_standalone);
        Ok(Programs {
            variants: if remembers {
                last.variants.union(description.variants)
            } else {
                description.variants
            },
            has_flat_colours: last.has_flat_colours || description.has_flat_colours,
            has_automatic_ranges: last.has_automatic_ranges || description.has_automatic_ranges,
            has_offsets: last.has_offsets && remembers || description.has_offsets,
            tracks_bounds: last.tracks_bounds && !are_kernels || tracking != Tracking::Nothing,
            has_strides: description.has_strides,
            has_culling: description.has_culling,
            media: match description.media.features {
                features if features != 0 && request.outputs.has_centres() => {
                    features | shaders::WITH_OUTPUTS
                }
                features => features,
            },
            has_one_sample: request.has_one_sample,
            has_views: view.batch.is_some(),
            is_joined: request.join.is_some(),
            up: world.up,
            sky: world.lighting.sky,
            has_haze: world.lighting.haze.is_some(),
            has_background: world.lighting.background.is_some(),
            has_light_background: world.lighting.has_light_background(),
            has_shadows: world.lighting.has_shadows(),
            has_ground: world.lighting.has_ground,
            has_ambient_occlusion: world.lighting.has_occlusion,
            has_transparency: last.has_transparency && remembers || description.has_transparency,
            has_textures: last.has_textures && remembers || description.texels > 0,
            has_clip_planes: !world.clip_planes.is_empty(),
            has_axes: self.annotations.counts().is_some_and(|marks| marks.has_axes),
            keeps_alpha: request.keeps_alpha && world.lighting.is_background_transparent,
            is_wireframe: world.is_wireframe,
            is_orthographic: view.view.is_orthographic != 0,
            is_linear: settings.has_post || self.has_bloom,
            is_hardware,
            ..*last
        })
    }

    fn demand<'a>(&'a self, programs: &'a Programs, views_in_piece: u32) -> Demand<'a> {
        let hardware = match &self.executor {
            Executor::Vulkan(executor) if programs.is_hardware => executor.hardware.as_ref(),
            _ => None,
        };
        let has_compute_raster = self.has_compute_raster(programs);
        Demand {
            programs,
            views_in_piece,
            has_bloom: self.has_bloom,
            effects: self.effects,
            marks: self.annotations.counts(),
            texels: self.description.texels,
            has_compute_raster,
            hardware,
        }
    }

    fn has_compute_raster(&self, programs: &Programs) -> bool {
        let is_computed = |plan: &DrawPlan| plan.variant.kind.is_solid() && !plan.is_hardware;
        !programs.is_hardware
            || programs.has_strips
            || self.effects.shadow_side.is_some()
            || self.description.plans.iter().any(is_computed)
    }

    /// The memory that the latest frame would need with another target.
    pub(crate) fn scratch_for(&self, target: &Target) -> Result<Scratch> {
        let mut scratch = Scratch::default();
        scratch.media = self.scratch.media.clone();
        scratch.provide(target, self.demand(&self.programs, 1))?;
        Ok(scratch)
    }

    /// Makes the pipelines or the kernels of the preparing passes, and with `draws` those of the others.
    pub(crate) fn compile(&mut self, draws: bool) -> Result<()> {
        let Schedule { prepare, draw, after_post, .. } = &self.schedule;
        let lists = [prepare, draw, after_post];
        let mut lists = lists.into_iter().take(if draws { lists.len() } else { 1 });
        match &mut self.executor {
            Executor::Vulkan(executor) => lists.try_for_each(|passes| executor.compile(passes)),
            Executor::Kernels(executor) => executor.compile(lists.flatten()),
        }
    }

    pub(crate) fn table(&self) -> Table<'_> {
        let [annotations, glyphs] = self.annotations.table();
        Table([
            bytemuck::cast_slice(&self.description.draws),
            bytemuck::cast_slice(&self.description.map_entries),
            bytemuck::cast_slice(self.schedule.batches()),
            annotations,
            glyphs,
            &self.description.media.table,
        ])
    }

    /// The push constants that its memory and its description give.
    pub(crate) fn addresses(&self) -> Push {
        let draw_count = self.description.draws.len() as u32;
        Push {
            draw_count,
            ..self.scratch.addresses(self.description.variants, self.programs.is_joined, &self.effects)
        }
    }

    /// The fields of a frame that say where its results go. Kernels' post steps take the light from the first of
    /// `post_pictures`, and leave the picture in the second.
    pub(crate) fn destinations(
        &self,
        world: &World,
        request: &Request,
        post_pictures: Option<[u64; 2]>,
    ) -> shaders::Frame {
        let (rendered, processed) = post_pictures.map(<(u64, u64)>::from).unzip();
        let Request { outputs, join, .. } = request;
        let join = join.unwrap_or_default();
        let own = self.target.pixels().address();
        let light = self.scratch.light.as_ref().filter(|_| self.has_bloom).map(|light| light.address());
        let bloom = world.bloom.filter(|_| self.has_bloom);
        shaders::Frame {
            pixels: shaders::address(if outputs.pixels != 0 {
                outputs.pixels
            } else {
                processed.unwrap_or(own)
            }),
            pixel_format: if outputs.pixels != 0 { outputs.pixel_format } else { shaders::BGRA },
            light: shaders::address(light.or(rendered).unwrap_or(own)),
            depths: shaders::address(outputs.depths),
            normals: shaders::address(outputs.normals),
            ids: shaders::address(outputs.ids),
            hits: shaders::address(outputs.hits),
            pick_column: outputs.picked[0],
            pick_row: outputs.picked[1],
            keys: shaders::address(join.keys),
            shares: shaders::address(join.shares),
            hull: shaders::address(join.hull),
            veto: shaders::address(request.veto),
            joining: join.joining,
            rank: join.rank,
            picture_columns: self.target.size()[0],
            picture_rows: self.target.size()[1],
            enlargement: self.enlargement(request).unwrap_or(0),
            first_view: request.views.map_or(0, |(first, _)| first),
            band_rows: band_rows(self.view_size(request)),
            mark_words: self.annotations.counts().map_or(0, |marks| marks.words),
            bloom: crate::scratch::address_of(&self.scratch.bloom),
            bloom_levels: bloom.map_or(0, |_| crate::bloom::levels(self.view_size(request)).len() as u32),
            bloom_strength: bloom.map_or(0.0, |bloom| bloom.strength),
            bloom_threshold: bloom.map_or(0.0, |bloom| bloom.threshold),
            ..self.scratch.describe(&self.effects)
        }
    }
}

/// Refuses an object whose poses are for another number of cameras.
fn check_worlds(world: &World, cameras: u32) -> Result<()> {
    let mismatched =
        |object: &'_ cugraft_world::Object| object.instances?.worlds.filter(|it| it.count != cameras);
    let Some((object, worlds)) = world.visible().find_map(|it| Some((it, mismatched(it)?))) else {
        return Ok(());
    };
    let owner = if object.name.is_empty() { String::new() } else { format!(" of `{}`", object.name) };
    let cameras = if cameras == 1 { "is one camera".into() } else { format!("are {cameras} cameras") };
    let worlds = if worlds.count == 1 { "one world".into() } else { format!("{} worlds", worlds.count) };
    Err(Error::input(format!("the `poses`{owner} have {worlds}, and there {cameras}"))
        .with_help("give a batch with a camera for each world"))
}
