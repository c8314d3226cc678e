//! Flattens a world into the table of draws that the shaders read. It is made afresh for each frame, in
//! memory that is kept, so nothing need be told of what has changed.

use std::collections::HashMap;

use cugraft_error::{Error, ErrorExt, Result};
use cugraft_shaders::{self as shaders, Draw};
use cugraft_world::{
    ColourEncoding, ColourMap, Geometry, Instances, Object, OffsetScale, Per, Range, Up, World,
};

use crate::{
    addresses::{Addresses, count_flag},
    kinds::{self, Kind, Variant, VariantSet},
    media::Media,
    mipmaps,
    space::{LocalSpace, coordinates_of},
    surroundings::Surroundings,
};

/// Shapes and jobs are counted in 32 bits.
const MAX_SHAPES: u64 = 4_000_000_000;
/// From this many instances on, each counts towards the bounds as a posed box, unless it has more than
/// [`MAX_BOXED_SHAPES`]. That is a little looser than its vertices, and far less work.
const MIN_BOXED_INSTANCES: u32 = 64;
const MAX_BOXED_SHAPES: u64 = 1 << 16;

const _: () = assert!(World::MAX_OBJECTS <= 1 << shaders::DRAW_BITS);

/// A draw is a visible object that has room for a shape. They are in the world's order, but that images come first
/// and media last.
#[derive(Default)]
pub(crate) struct Description {
    pub(crate) draws: Vec<Draw>,
    /// For each draw.
    pub(crate) plans: Vec<DrawPlan>,
    pub(crate) names: DrawNames,
    pub(crate) media: Media,
    /// The draws whose automatic ranges the host wants, and what takes their scalars to the user's values.
    pub(crate) range_values: Vec<(usize, OffsetScale<1>)>,
    /// The volumes whose histograms the host wants, in the order of their results.
    pub(crate) histogram_draws: Vec<u32>,
    /// Each colour map, once.
    pub(crate) map_entries: Vec<[f32; 3]>,
    /// Those of all the visible objects, even empty ones.
    pub(crate) variants: VariantSet,
    /// Whether the host wants the automatic ranges.
    pub(crate) reports_ranges: bool,
    /// Whether any draw has these.
    pub(crate) has_flat_colours: bool,
    pub(crate) has_automatic_ranges: bool,
    pub(crate) has_offsets: bool,
    pub(crate) has_height_colours: bool,
    pub(crate) has_strides: bool,
    pub(crate) has_worlds: bool,
    pub(crate) has_transparency: bool,
    pub(crate) has_culling: bool,
    /// Those of all the draws' mipmaps.
    pub(crate) texels: u64,
    /// The most shapes that the solid draws can have.
    pub(crate) solid_shapes: u64,
    /// Likewise for all the draws.
    pub(crate) shapes: u64,
}

/// What the host needs to know of a draw, to share out its work.
#[derive(Clone, Copy)]
pub(crate) struct DrawPlan {
    pub(crate) variant: Variant,
    /// The most points, spheres or triangles that it can have, in all its instances.
    pub(crate) shapes: u64,
    /// In a compute pass, how many threads or teams share the rows of a point or a sphere.
    pub(crate) rows: u32,
    /// Whether a pass finds what its shapes cover. If not, they are taken at their worst, or are triangles
    /// that the compute rasteriser counts as it queues them.
    pub(crate) is_measured: bool,
    /// The threads that share each of its rods, or each of its spheres in a shadow map.
    pub(crate) lanes: u32,
    /// Whether the graphics pipeline puts it in the visibility buffer.
    pub(crate) is_hardware: bool,
}

/// The draws' names and kinds, with no allocation for each.
#[derive(Clone, Default, PartialEq)]
pub(crate) struct DrawNames {
    text: String,
    /// For each draw, where its name ends.
    ends: Vec<(usize, Kind)>,
}

impl DrawNames {
    pub(crate) fn get(&self, draw: usize) -> Option<(&str, Kind)> {
        let &(end, kind) = self.ends.get(draw)?;
        let start = draw.checked_sub(1).map_or(0, |before| self.ends[before].0);
        Some((&self.text[start..end], kind))
    }

    fn push(&mut self, name: &str, kind: Kind) {
        self.text.push_str(name);
        self.ends.push((self.text.len(), kind));
    }
}

impl Description {
    /// Replaces it by that of `world`, in a picture `height` pixels high.
    pub(crate) fn rebuild(
        &mut self,
        world: &World,
        space: &LocalSpace,
        addresses: Addresses,
        height: u32,
    ) -> Result<()> {
        self.clear();
        let mut maps = MapIndex::default();
        // Of two shapes at one depth the later is seen, and an image must not hide what is plotted on it.
        let is_image = |(_, object): &(u32, &Object)| object.geometry.as_image().is_some();
        let visible = || (0..).zip(&world.objects).filter(|(_, object)| object.is_visible);
        let surroundings = Surroundings { world, space, addresses, height };
        let mut media = Vec::new();
        for (place, object) in visible().filter(is_image).chain(visible().filter(|it| !is_image(it))) {
            if object.geometry.is_medium() {
                media.push((place, object));
            } else {
                self.add(place, object, surroundings, &mut maps)?;
            }
        }
        self.media.clear(self.draws.len());
        media.sort_by_key(|(_, object)| object.geometry.as_volume().is_some());
        for (place, object) in media {
            self.add(place, object, surroundings, &mut maps)?;
        }
        if self.draws.len() > World::MAX_OBJECTS {
            let count = self.draws.len();
            let message = format!("there are {count} objects, and the maximum is {}", World::MAX_OBJECTS);
            return Err(Error::input(message));
        }
        let draw_words = (size_of_val(self.draws.as_slice()) / 4) as u32;
        self.draws.iter_mut().for_each(|draw| draw.map_word += draw_words);
        Ok(())
    }

    /// Adds the draw of the object at this place in the world, unless it is empty.
    fn add<'a>(
        &mut self,
        place: u32,
        object: &'a Object,
        surroundings: Surroundings,
        maps: &mut MapIndex<'a>,
    ) -> Result<()> {
        let Surroundings { world, space, addresses, height } = surroundings;
        check_image_sides(object)?;
        let variant = Variant::of(object);
        self.variants.insert(variant);
        let mut draw = describe(object, variant.kind, addresses, height, world.up);
        draw.id = place;
        (draw.offset, draw.scale) = space.local_from(&coordinates_of(object, world.up));
        // Black adds no light, but on a light background it is the obvious ink.
        if variant.kind == Kind::AdditivePoints
            && draw.tint == [0.0; 3]
            && world.lighting.has_light_background()
        {
            draw.tint = [1.0; 3];
        }
        let in_instance = u64::from(draw.max_primitives) * variant.kind.shapes_in_primitive();
        let shapes = in_instance.saturating_mul(draw.max_instances.into());
        if shapes == 0 || draw.max_vertices == 0 {
            return Ok(());
        }
        self.shapes = self.shapes.saturating_add(shapes);
        if self.shapes > MAX_SHAPES {
            return Err(too_many_shapes(object, self.shapes));
        }
        draw.max_shapes_in_instance = in_instance as u32;
        if variant.kind.is_medium() {
            self.media.add(&mut draw, object, surroundings)?;
        } else {
            draw.is_boxed =
                (draw.max_instances >= MIN_BOXED_INSTANCES && in_instance <= MAX_BOXED_SHAPES).into();
        }
        draw.first_shape = self.solid_shapes as u32;
        if variant.kind.is_solid() {
            self.solid_shapes += shapes;
        }
        if let Some(scalars) = &object.scalars {
            draw.map_word = 3 * maps.find_or_add(&scalars.map, &mut self.map_entries);
            if self.reports_ranges && scalars.range == Range::Automatic {
                draw.reports_range = 1;
                self.range_values.push((self.draws.len(), scalars.values));
            }
        }
        draw.first_texel = self.texels as u32;
        self.texels += mipmaps::texels(&draw);
        if self.texels > u32::MAX.into() {
            return Err(Error::input(format!("with `{}`, the textures have too many texels", object.name)));
        }
        self.has_flat_colours |= draw.has_flat_colours != 0;
        self.has_automatic_ranges |= draw.is_range_automatic != 0;
        self.has_offsets |= draw.offset != [0.0; 3] || draw.scale != 1.0;
        self.has_height_colours |= draw.is_coloured_by_height != 0;
        self.has_worlds |= draw.world_stride != 0;
        self.has_transparency |= draw.is_transparent != 0;
        self.has_culling |= draw.culls_backs != 0;
        self.has_strides |= has_gaps(&draw);
        self.draws.push(draw);
        self.plans.push(DrawPlan {
            variant,
            shapes,
            rows: 1,
            is_measured: false,
            lanes: 1,
            is_hardware: false,
        });
        self.names.push(&object.name, variant.kind);
        Ok(())
    }

    /// Sets each [`Draw::expects_gaps`], by its name.
    pub(crate) fn mark_expected_gaps(&mut self, expects_gaps: &dyn Fn(&str) -> bool) {
        for (index, draw) in self.draws.iter_mut().enumerate() {
            draw.expects_gaps = self.names.get(index).is_some_and(|(name, _)| expects_gaps(name)).into();
        }
    }

    fn clear(&mut self) {
        self.draws.clear();
        self.plans.clear();
        self.names.text.clear();
        self.names.ends.clear();
        self.range_values.clear();
        self.histogram_draws.clear();
        self.map_entries.clear();
        self.variants = VariantSet::default();
        self.has_flat_colours = false;
        self.has_automatic_ranges = false;
        self.has_offsets = false;
        self.has_height_colours = false;
        self.has_strides = false;
        self.has_worlds = false;
        self.has_transparency = false;
        self.has_culling = false;
        self.solid_shapes = 0;
        self.shapes = 0;
        self.texels = 0;
    }
}

/// Whether any of its arrays is not packed, or its positions are only heights.
fn has_gaps(draw: &Draw) -> bool {
    let is_packed = |[row, column]: [u32; 2], words: u32| words == 0 || (row == 4 * words && column == 4);
    let corners = if draw.indices == [0; 2] { 0 } else { kinds::corners_of(draw) };
    !(draw.position_words != 1
        && is_packed(draw.position_strides, draw.position_words)
        && is_packed(draw.index_strides, corners)
        && is_packed(draw.normal_strides, draw.normal_words)
        && is_packed([draw.scalar_stride, 4], (draw.scalars_per != 0).into())
        && is_packed([draw.radius_stride, 4], (draw.radii != [0; 2]).into()))
}

/// The shaders number an image's columns and rows in floats.
fn check_image_sides(object: &Object) -> Result<()> {
    const MAX_SIDE: u32 = 1 << f32::MANTISSA_DIGITS;
    match object.geometry.as_image().map(|image| image.size[0].max(image.size[1])) {
        Some(side) if side > MAX_SIDE => {
            Err(Error::input(format!("an image has a side of {side} cells, and the maximum is {MAX_SIDE}")))
        }
        _ => Ok(()),
    }
}

fn too_many_shapes(object: &Object, shapes: u64) -> Error {
    Error::too_much_work(format!(
        "with `{}`, the picture has room for {shapes} points and triangles, and the maximum is {MAX_SHAPES}",
        object.name
    ))
    .with_help("draw fewer primitives or instances")
}

/// Where each colour map starts among a description's entries.
#[derive(Default)]
struct MapIndex<'a> {
    first: Option<&'a ColourMap>,
    others: HashMap<&'a ColourMap, u32>,
}

impl<'a> MapIndex<'a> {
    fn find_or_add(&mut self, map: &'a ColourMap, entries: &mut Vec<[f32; 3]>) -> u32 {
        let mut add = || {
            entries.extend(map.table());
            (entries.len() - map.table().len()) as u32
        };
        // Most worlds have one map, and so need no hashing.
        let Some(first) = self.first else {
            self.first = Some(map);
            return add();
        };
        if first == map {
            return 0;
        }
        *self.others.entry(map).or_insert_with(add)
    }
}

/// All of a draw but what depends on the other draws.
fn describe(object: &Object, kind: Kind, addresses: Addresses, height: u32, up: Up) -> Draw {
    let placeholder = addresses.or_placeholder(None);
    let material = &object.material;
    let mut draw = Draw {
        kind: kind as u32,
        max_instances: 1,
        positions: placeholder,
        vertex_count: placeholder,
        primitive_count: placeholder,
        instance_count: placeholder,
        poses: placeholder,
        colours: placeholder,
        instance_colours: placeholder,
        scalars: placeholder,
        pyramid: placeholder,
        vectors: placeholder,
        uvs: placeholder,
        texels: placeholder,
        is_coloured_by_height: (!object.has_colours()).into(),
        tint: material.tint(),
        back_tint: material.back_colour.unwrap_or(material.tint()),
        roughness: material.roughness,
        metallic: material.metallic,
        sheen: material.sheen,
        glow: material.glow,
        clearcoat: material.clearcoat,
        is_lit: material.is_lit.into(),
        is_transparent: (material.is_transparent() && kind.is_solid()).into(),
        opacity: material.opacity,
        uses_alpha: material.uses_alpha.into(),
        culls_backs: (material.culls_backs && kind.is_mesh()).into(),
        ..Draw::default()
    };
    kinds::describe(&mut draw, object, addresses, height, up);
    if let Some(instances) = &object.instances {
        describe_instances(&mut draw, instances, addresses);
    }
    describe_colours(&mut draw, object, addresses);
    draw
}

fn describe_instances(draw: &mut Draw, instances: &Instances, addresses: Addresses) {
    draw.poses = addresses.of(instances.poses.buffer);
    draw.pose_words = instances.poses.words;
    draw.max_instances = instances.count.max;
    draw.world_stride = instances.worlds.map_or(0, |worlds| worlds.stride);
    draw.ids = addresses.or_null(instances.ids);
    draw.instance_count = addresses.or_placeholder(instances.count.on_device);
    draw.counts_on_device |= count_flag(instances.count, shaders::COUNTS_INSTANCES);
    if let Some(colours) = instances.colours {
        draw.instance_colours = addresses.of(colours.view.buffer);
        draw.instance_colour_words = colours.view.words;
        draw.instance_colour_encoding = encoding_number(colours.encoding);
    }
}

fn describe_colours(draw: &mut Draw, object: &Object, addresses: Addresses) {
    let per_number = |per| match per {
        Per::Instance => shaders::PER_INSTANCE,
        // An arrow has two of the shaders' vertices.
        Per::Vertex if matches!(object.geometry, Geometry::Arrows(_)) => shaders::PER_FACE,
        Per::Face if !matches!(object.geometry, Geometry::Image(_)) => shaders::PER_FACE,
        Per::Face | Per::Vertex => shaders::PER_VERTEX,
    };
    if let Some(colours) = object.colours {
        draw.colours = addresses.of(colours.view.buffer);
        draw.colours_per = per_number(colours.per);
        draw.colour_words = colours.view.words;
        draw.colour_encoding = encoding_number(colours.encoding);
    }
    if let Some(scalars) = &object.scalars {
        draw.scalars = addresses.of(scalars.buffer);
        draw.scalar_stride = addresses.strides(Some(scalars.buffer), 1)[0];
        draw.scalars_per = per_number(scalars.per);
        draw.map_bins = scalars.map.bins() as u32;
        match scalars.range {
            Range::Given(range) => {
                draw.range = range.map(|end| scalars.values.to_stored([end])[0].clamp(-1e37, 1e37) as f32);
            }
            Range::Automatic => draw.is_range_automatic = 1,
        }
    }
    if let Some(texture) = object.texture {
        draw.uvs = addresses.of(texture.uv.buffer);
        draw.uv_words = texture.uv.words;
        draw.texels = addresses.of(texture.texels.buffer);
        draw.texel_words = texture.texels.words;
        draw.texel_encoding = encoding_number(texture.encoding);
        draw.texture_size = texture.size;
        draw.texture_levels = mipmaps::levels(texture.size);
    }
    let has_flat_values = draw.colours_per.max(draw.scalars_per) > shaders::PER_VERTEX;
    draw.has_flat_colours = (has_flat_values || draw.instance_colour_words != 0).into();
}

fn encoding_number(encoding: ColourEncoding) -> u32 {
    match encoding {
        ColourEncoding::LinearFloats => shaders::LINEAR_FLOATS,
        ColourEncoding::SrgbFloats => shaders::SRGB_FLOATS,
        ColourEncoding::SrgbBytes => shaders::SRGB_BYTES,
    }
}
