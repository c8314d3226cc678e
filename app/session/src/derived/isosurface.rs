//! Marching cubes, for a field whose size, bounds and level are known only at run time.
//!
//! The kernels count the vertices and triangles, the host reads the counts and grows the outputs, and only
//! then are the vertices and triangles written. So a mesh is never cut short for lack of room. A recorded frame
//! cannot wait, so there a kernel refuses the frame if its mesh does not fit.

use cugraft_error::{Error, ErrorExt, Result};
use cugraft_interop::{Block, Visibility};
use cugraft_world::{BufferHandle, BufferView, Count, Geometry, Indices, Triangles, Vertices};

use super::deriver::{Deriver, Program, THREADS};
use crate::{overflow::Overflow, store::BufferStore};

const DERIVE_CASES: &str = "marching_cubes::derive_cases";
const FIND_SIGNS: &str = "marching_cubes::find_signs";
const FIND_RANGE: &str = "marching_cubes::find_range";
const COUNT: &str = "marching_cubes::count";
const FOLD_TILES: &str = "prefix::fold_tiles<cugraft::prefix::Sum<unsigned>>";
const JOIN_TILES: &str = "prefix::join_tiles<cugraft::prefix::Sum<unsigned>>";
const SCAN: &str = "prefix::scan_exactly<unsigned>";
const PLACE_VERTICES: &str = "marching_cubes::place_vertices";
const JOIN_TRIANGLES: &str = "marching_cubes::join_triangles";
const SAMPLE_FIELD: &str = "marching_cubes::sample_field";
const CHECK_ROOM: &str = "marching_cubes::check_room";
const PROGRAM: Program = Program {
    name: "isosurface",
    files: &["marching_cubes", "prefix"],
    kernels: &[
        DERIVE_CASES,
        FIND_SIGNS,
        COUNT,
        FOLD_TILES,
        JOIN_TILES,
        SCAN,
        PLACE_VERTICES,
        JOIN_TRIANGLES,
        FIND_RANGE,
        CHECK_ROOM,
        SAMPLE_FIELD,
    ],
};

/// The values that one block scans. It is `TILE` in `prefix.cu`.
const TILE: u64 = 4096;

/// A thread takes a run of so many samples along x.
const RUN: u64 = 32;

const MAX_RUNS: u64 = 1 << 26;
const MAX_SIDE: u32 = 65_535;
/// Those for a field in which x changes fastest, and then those for z.
const CASES: u64 = 512;
/// The fewest vertices and triangles that a recorded frame has room for.
const MIN_ROOM: u64 = 65_536;
/// The most threads that look for a field's range. Each ends with two atomics on the same words.
const MAX_RANGE_THREADS: u64 = 1 << 15;

/// Samples on a regular grid, and the level at which their surface lies.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Field {
    /// A stored buffer of floats, in which x changes fastest.
    pub buffer: BufferHandle,
    /// Likewise a second field, which gives the vertices their scalars.
    pub scalars: Option<BufferHandle>,
    /// The samples along x, y and z.
    pub size: [u32; 3],
    /// Where the first sample is.
    pub low: [f32; 3],
    /// Where the last sample is.
    pub high: [f32; 3],
    /// A sample below it is inside.
    pub level: f32,
}

/// A field that has no surface.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct BlankField {
    /// As [`Field::level`].
    pub level: f64,
    /// Its least and greatest finite samples, if it has any.
    pub range: Option<[f64; 2]>,
}

/// The buffers of one object's isosurface. They keep their handles from one extraction to the next.
#[derive(Default)]
pub struct Isosurface {
    positions: Option<BufferHandle>,
    normals: Option<BufferHandle>,
    indices: Option<BufferHandle>,
    /// A float for each vertex, if a field has had [`Field::scalars`].
    pub scalars: Option<BufferHandle>,
    /// For a recorded frame: the triangles, as the device has counted them.
    count: Option<BufferHandle>,
    /// The last field, if it had no surface.
    pub blank: Option<BlankField>,
}

/// The kernels' intermediate results. But for the block, each is an address in it.
struct Scratch {
    /// It starts with five words: the vertices, the triangles, 1 if either sum has overflowed, and the two
    /// keys of `find_range`.
    block: Block,
    gaps: u64,
    signs: u64,
    crossings: u64,
    first_vertex: u64,
    first_triangle: u64,
    tiles: u64,
}

impl Isosurface {
    /// Replaces the mesh with the field's surface, after every frame so far and before the next. It waits for
    /// the counts, but not for the mesh. Where the field never crosses the level, both counts are 0.
    ///
    /// After an error the buffers may have moved, so an earlier result must not be drawn again.
    pub fn extract(&mut self, deriver: &mut Deriver, field: &Field) -> Result<Triangles> {
        field.check()?;
        let given = field;
        let borrowed = deriver.store.borrowed(field.buffer);
        let is_transposed = borrowed.is_some_and(|it| it.is_transposed);
        let field = &if is_transposed { field.transposed() } else { *field };
        field.check()?;
        let [x, y, z] = field.size.map(u64::from);
        let samples = deriver.input("the field", field.buffer, 4 * x * y * z)?;
        let cases = case_table(deriver)? + u64::from(is_transposed) * 8 * CASES / 2;
        let scratch = Scratch::new(deriver, field.runs())?;
        count(deriver, field, samples, cases, &scratch)?;
        self.blank = None;
        let overflow = deriver.kernels.overflow.clone();
        let [vertex_count, triangle_count] = match &overflow {
            Some(overflow) => self.check_room(deriver, &scratch, overflow)?,
            None => read_totals(deriver, &scratch)?,
        };
        if triangle_count == 0 && overflow.is_none() {
            let range = find_range(deriver, samples, x * y * z, &scratch)?;
            self.blank =
                Some(BlankField { level: field.level.into(), range: range.map(|it| it.map(f64::from)) });
        }

        let vertices = u64::from(vertex_count);
        let triangles = u64::from(triangle_count);
        if deriver.kernels.keeps_headroom && borrowed.is_none() && overflow.is_none() {
            if deriver.kernels.veto.is_none() {
                deriver.kernels.veto = Some(deriver.ring.suballocate(4, Visibility::KernelsOnly)?);
            }
            let room = |count: u64| 12 * (count + count / 2).max(MIN_ROOM);
            deriver.reserve(&mut self.count, 4, Visibility::Vulkan)?;
            deriver.reserve(&mut self.positions, room(vertices), Visibility::Vulkan)?;
            deriver.reserve(&mut self.normals, room(vertices), Visibility::Vulkan)?;
            deriver.reserve(&mut self.indices, room(triangles), Visibility::Vulkan)?;
            if field.scalars.is_some() {
                let positions = self.positions.map_or(0, |it| deriver.store.capacity(it));
                deriver.reserve(&mut self.scalars, positions / 3, Visibility::Vulkan)?;
            }
        }
        let positions = deriver.reserve(&mut self.positions, 12 * vertices, Visibility::Vulkan)?;
        let normals = deriver.reserve(&mut self.normals, 12 * vertices, Visibility::Vulkan)?;
        let indices = deriver.reserve(&mut self.indices, 12 * triangles, Visibility::Vulkan)?;
        if triangles > 0 {
            let Scratch { gaps, signs, crossings, first_vertex, first_triangle, .. } = scratch;
            let [to_positions, to_normals, to_indices] =
                [positions, normals, indices].map(|handle| deriver.store.block(handle).address());
            let bounds = [field.low, field.high].map(|corner| corner.map(word_of));
            let place = [
                &[to_positions, to_normals, vertices, first_vertex, crossings, samples][..],
                &[x, y, z, word_of(field.level)],
                bounds.as_flattened(),
                &[is_transposed.into()],
            ];
            let join = [
                &[to_indices, triangles, first_triangle, first_vertex, crossings, signs, gaps, cases][..],
                &[x, y, z],
                bounds.as_flattened(),
            ];
            // SAFETY: each kernel is told how much its output holds, and the rest is as it was for the
            // counts.
            unsafe {
                deriver.launch(&PROGRAM, PLACE_VERTICES, field.runs(), &place.concat())?;
                deriver.launch(&PROGRAM, JOIN_TRIANGLES, field.runs(), &join.concat())?;
            }
        }
        self.sample_scalars(deriver, given, positions, vertices, &scratch)?;
        Ok(Triangles {
            uses_all_vertices: overflow.is_none(),
            vertices: Vertices {
                positions: BufferView { buffer: positions, words: 3 },
                len: Count::fixed(vertex_count),
                indices: Indices::List(indices),
                primitives: Count { max: triangle_count, on_device: overflow.and(self.count) },
            },
            normals: Some(BufferView { buffer: normals, words: 3 }),
        })
    }

    /// Gives the room for so many vertices the second field's values, if there is one.
    fn sample_scalars(
        &mut self,
        deriver: &mut Deriver,
        field: &Field,
        positions: BufferHandle,
        vertices: u64,
        scratch: &Scratch,
    ) -> Result<()> {
        let Some(second) = field.scalars else { return Ok(()) };
        let [x, y, z] = field.size.map(u64::from);
        let samples = deriver.input("the scalars", second, 4 * x * y * z)?;
        let scalars = deriver.reserve(&mut self.scalars, 4 * vertices, Visibility::Vulkan)?;
        if vertices == 0 {
            return Ok(());
        }
        let [scalars, positions] = [scalars, positions].map(|handle| deriver.store.block(handle).address());
        let bounds = [field.low, field.high].map(|corner| corner.map(word_of));
        let own = [scalars, positions, vertices, scratch.block.address(), samples, x, y, z];
        // SAFETY: the two outputs have room for so many vertices, and the field's buffer has been checked.
        unsafe { deriver.launch(&PROGRAM, SAMPLE_FIELD, vertices, &[&own, bounds.as_flattened()].concat()) }
    }

    /// Has the device refuse the frame if the mesh does not fit. Returns the vertices and triangles that do.
    fn check_room(
        &mut self,
        deriver: &mut Deriver,
        scratch: &Scratch,
        overflow: &Overflow,
    ) -> Result<[u32; 2]> {
        let count = deriver.reserve(&mut self.count, 4, Visibility::Vulkan)?;
        let room = |buffer: Option<BufferHandle>| buffer.map_or(0, |it| deriver.store.capacity(it) / 12);
        let vertices = room(self.positions).min(room(self.normals)).min(Geometry::MAX_VERTICES);
        let triangles = room(self.indices).min(Geometry::MAX_VERTICES / 3);
        let blocks = [deriver.store.block(count), &overflow.veto, &overflow.report, &scratch.block];
        let arguments = [&blocks.map(Block::address)[..], &[vertices, triangles]].concat();
        // SAFETY: each of those has the words that the kernel uses.
        unsafe { deriver.launch(&PROGRAM, CHECK_ROOM, 1, &arguments) }?;
        Ok([vertices as u32, triangles as u32])
    }

    /// Frees its buffers.
    pub fn free(self, store: &mut BufferStore) {
        [self.positions, self.normals, self.indices, self.scalars, self.count]
            .into_iter()
            .flatten()
            .for_each(|it| store.free(it));
    }
}

impl Field {
    /// With x and z in each other's places.
    fn transposed(mut self) -> Self {
        self.size.reverse();
        self.low.reverse();
        self.high.reverse();
        self
    }

    fn runs(&self) -> u64 {
        runs_in(self.size)
    }

    /// Fails if no field can have so many samples.
    pub fn check_size(size: [u32; 3]) -> Result<()> {
        let [x, y, z] = size;
        if !size.iter().all(|side| (2..=MAX_SIDE).contains(side)) {
            return Err(Error::input(format!(
                "a field has 2 to {MAX_SIDE} samples along each axis, and this one has {x}×{y}×{z}"
            )));
        }
        if runs_in(size) > MAX_RUNS {
            return Err(Error::input(format!(
                "a field has at most 2³¹ samples, with its rows rounded up to {RUN}, \
                 and this one has {x}×{y}×{z}"
            )));
        }
        Ok(())
    }

    fn check(&self) -> Result<()> {
        let Self { size, low, high, level, .. } = self;
        Self::check_size(*size)?;
        if !low.iter().zip(high).all(|(low, high)| (high - low).is_finite() && high != low) {
            return Err(Error::input(format!(
                "a field's bounds must be finite and differ on each axis, and these are {low:?} and {high:?}"
            )));
        }
        if !level.is_finite() {
            return Err(Error::input(format!(
                "an isosurface's level must be finite, and this one is {level}"
            )));
        }
        Ok(())
    }
}

impl Scratch {
    fn new(deriver: &mut Deriver, runs: u64) -> Result<Self> {
        let mut end = 0;
        let mut take = |words: u64| {
            let offset = end;
            end += (4 * words).next_multiple_of(256);
            offset
        };
        let [_totals, gaps, signs, crossings, first_vertex, first_triangle, tiles] =
            [5, runs + 1, runs, 3 * runs, runs, runs, runs.div_ceil(TILE)].map(&mut take);
        // The totals and the gaps start as zeros.
        let block = deriver.scratch(end, signs)?;
        let start = block.address();
        Ok(Self {
            block,
            gaps: start + gaps,
            signs: start + signs,
            crossings: start + crossings,
            first_vertex: start + first_vertex,
            first_triangle: start + first_triangle,
            tiles: start + tiles,
        })
    }
}

fn runs_in(size: [u32; 3]) -> u64 {
    let [x, y, z] = size.map(u64::from);
    x.div_ceil(RUN) * y * z
}

fn word_of(value: f32) -> u64 {
    value.to_bits().into()
}

/// The address of the session's table of cases, which the first call fills.
fn case_table(deriver: &mut Deriver) -> Result<u64> {
    if let Some(table) = &deriver.kernels.case_table {
        return Ok(table.address());
    }
    let table = deriver.ring.suballocate(8 * CASES, Visibility::KernelsOnly)?;
    // SAFETY: the table has room for that many cases.
    unsafe { deriver.launch(&PROGRAM, DERIVE_CASES, CASES, &[table.address(), CASES]) }?;
    Ok(deriver.kernels.case_table.insert(table).address())
}

/// Finds each run's first vertex and first triangle, and the totals of the two.
fn count(deriver: &mut Deriver, field: &Field, samples: u64, cases: u64, scratch: &Scratch) -> Result<()> {
    let Scratch { gaps, signs, crossings, first_vertex, first_triangle, tiles, .. } = *scratch;
    let [vertex_total, triangle_total, overflow] = [0, 4, 8].map(|offset| scratch.block.address() + offset);
    let [x, y, z] = field.size.map(u64::from);
    let runs = field.runs();
    let tile_count = runs.div_ceil(TILE);
    let tile_threads = tile_count * u64::from(THREADS);
    // SAFETY: the field's buffer has been checked, and the scratch memory is laid out for so many runs.
    unsafe {
        deriver.launch(&PROGRAM, FIND_SIGNS, runs, &[signs, gaps, samples, x, y, z, word_of(field.level)])?;
        let arguments = [first_vertex, first_triangle, crossings, signs, gaps, cases, x, y, z];
        deriver.launch(&PROGRAM, COUNT, runs, &arguments)?;
        for (counts, total) in [(first_vertex, vertex_total), (first_triangle, triangle_total)] {
            deriver.launch(&PROGRAM, FOLD_TILES, tile_threads, &[tiles, counts, runs])?;
            deriver.launch(&PROGRAM, JOIN_TILES, THREADS.into(), &[tiles, tile_count, total])?;
            deriver.launch(&PROGRAM, SCAN, tile_threads, &[overflow, counts, counts, runs, tiles, runs])?;
        }
    }
    Ok(())
}

/// Waits for the vertices and the triangles that have been counted.
fn read_totals(deriver: &mut Deriver, scratch: &Scratch) -> Result<[u32; 2]> {
    // This wait can be interrupted, and the read is then short.
    deriver.ring.finish()?;
    let mut totals = [0u32; 3];
    // SAFETY: only the ring's kernels write scratch memory.
    unsafe { scratch.block.read(bytemuck::cast_slice_mut(&mut totals)) }?;
    let [vertices, triangles, has_overflowed] = totals;
    if has_overflowed != 0 || u64::from(vertices).max(3 * u64::from(triangles)) > Geometry::MAX_VERTICES {
        return Err(Error::input(format!(
            "the isosurface has more than an object can: {} vertices, and a third as many triangles",
            Geometry::MAX_VERTICES
        ))
        .with_help("smooth the field, or take fewer of its samples"));
    }
    Ok([vertices, triangles])
}

/// Waits for the least and the greatest of `count` samples, without those that are not finite.
fn find_range(
    deriver: &mut Deriver,
    samples: u64,
    count: u64,
    scratch: &Scratch,
) -> Result<Option<[f32; 2]>> {
    let keys = scratch.block.address() + 12;
    // SAFETY: the field's buffer has been checked, and the scratch memory has the two words.
    unsafe { deriver.launch(&PROGRAM, FIND_RANGE, count.min(MAX_RANGE_THREADS), &[keys, samples, count]) }?;
    deriver.ring.finish()?;
    let mut words = [0u32; 5];
    // SAFETY: only the ring's kernels write scratch memory.
    unsafe { scratch.block.read(bytemuck::cast_slice_mut(&mut words)) }?;
    let [.., inverted_low, high] = words;
    let from_key = |key: u32| f32::from_bits(if key >> 31 == 1 { key ^ 1 << 31 } else { !key });
    Ok((high != 0).then(|| [!inverted_low, high].map(from_key)))
}
