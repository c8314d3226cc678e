//! Cameras on the device. Their numbers are kept as doubles, and a kernel makes the passes' views of those.

use cugraft_error::Result;
use cugraft_formats::Number;
use cugraft_interop::{Argument, Kernels, Ring, Step, Visibility};
use cugraft_kernels::{Request, Sources};
use cugraft_render::{
    camera::{FAR, NEAR},
    request::Batch,
    space::LocalSpace,
};
use cugraft_shaders::View;
use cugraft_world::{BufferHandle, Up};

use super::description::{Checked, Form};
use crate::{
    arrays::Transfers,
    context::Context,
    store::{BufferStore, Contents, Fill},
};

const THREADS: u32 = 64;

/// What a batch's views depend on, besides its numbers.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Placement {
    pub(crate) space: LocalSpace,
    pub(crate) up: Up,
    pub(crate) size: [u32; 2],
}

pub(crate) struct CameraBatch {
    pub(crate) kernels: Kernels,
    /// The arrays, one after another.
    numbers: BufferHandle,
    /// Their size.
    bytes: u64,
    views: BufferHandle,
    /// For each array: where it starts in bytes, and the doubles from one camera's part to the next. `None` for one
    /// that was not given.
    parts: [Option<(u64, u64)>; 4],
    /// For each array that came from the host, its numbers, which need no copy while they stay the same.
    host_numbers: [Option<Vec<f64>>; 4],
    /// Whether the poses have their last row.
    has_last_row: bool,
    form: Form,
    count: Option<usize>,
    /// What `views` were made for.
    placement: Option<Placement>,
}

impl CameraBatch {
    /// One that has no cameras yet.
    pub(crate) fn new(context: &Context, ring: &mut Ring, store: &mut BufferStore) -> Result<Self> {
        let mut request = Request::new();
        request.kernel("cugraft::cameras::make_views", THREADS);
        let text = cugraft_assets::CAMERAS.replace("struct View;", View::DEFINITION);
        Ok(Self {
            kernels: context.load(&Sources::from_text("cugraft/cameras.cu", &text), &request)?,
            numbers: store.allocate(ring, 8, Visibility::KernelsOnly, Fill::Unset)?,
            views: store.allocate(ring, size_of::<View>() as u64, Visibility::Vulkan, Fill::Unset)?,
            bytes: 0,
            parts: [None; 4],
            host_numbers: Default::default(),
            has_last_row: false,
            form: Form::Aimed { is_orthographic: false },
            count: None,
            placement: None,
        })
    }

    /// Whether these cameras differ from its own only in arrays on the GPU.
    pub(crate) fn needs_only_kernels_for(&self, cameras: &Checked) -> bool {
        self.parts == layout_of(cameras)
            && self.count == cameras.count
            && self.has_last_row == has_last_row(cameras)
            && self.host_numbers == host_numbers_of(cameras)
    }

    pub(crate) fn is_in_graph(&self, store: &BufferStore) -> bool {
        store.is_in_graph(self.numbers)
    }

    /// Copies the cameras' arrays. If that fails, it has no cameras that may be drawn.
    pub(crate) fn set(
        &mut self,
        context: &Context,
        ring: &mut Ring,
        store: &mut BufferStore,
        transfers: &mut Transfers,
        cameras: &Checked,
    ) -> Result<()> {
        let has_host_numbers = self.needs_only_kernels_for(cameras);
        let bytes = cameras.parts.iter().flatten().map(|part| 8 * part.source.count()).sum();
        store.reserve(ring, self.numbers, bytes, Contents::Discard)?;
        store.reserve(
            ring,
            self.views,
            (cameras.count.unwrap_or(1) * size_of::<View>()) as u64,
            Contents::Discard,
        )?;
        self.bytes = bytes;
        self.parts = layout_of(cameras);
        self.host_numbers = host_numbers_of(cameras);
        for ((place, part), on_host) in self.parts.into_iter().zip(cameras.parts).zip(&self.host_numbers) {
            let Some(((offset, _), part)) =
                place.zip(part).filter(|_| on_host.is_none() || !has_host_numbers)
            else {
                continue;
            };
            let to = Argument::Word(store.block(self.numbers).address() + offset);
            // SAFETY: the buffer has room for all the arrays.
            unsafe { transfers.convert(context, ring, &part.source.clone().saturating(), to, Number::F64) }?;
        }
        self.has_last_row = has_last_row(cameras);
        self.form = cameras.form;
        self.count = cameras.count;
        self.placement = None;
        Ok(())
    }

    /// The bits of its arrays' doubles.
    ///
    /// # Safety
    ///
    /// The ring has finished.
    pub(crate) unsafe fn read_numbers(&self, store: &BufferStore) -> Result<Vec<u32>> {
        let mut words = vec![0; self.bytes as usize / 4];
        // SAFETY: the caller's promise.
        unsafe { store.block(self.numbers).read(bytemuck::cast_slice_mut(&mut words)) }?;
        Ok(words)
    }

    pub(crate) fn free(self, store: &mut BufferStore) {
        store.free(self.numbers);
        store.free(self.views);
    }

    /// The length of its first axis, if it has one.
    pub(crate) fn count(&self) -> Option<usize> {
        self.count
    }

    pub(crate) fn batch(&self) -> Batch {
        let is_orthographic = self.form == Form::Aimed { is_orthographic: true };
        Batch { views: self.views, count: self.count.unwrap_or(1) as u32, is_orthographic }
    }

    /// Makes the views, unless it has them for this placement.
    pub(crate) fn update(
        &mut self,
        ring: &mut Ring,
        store: &BufferStore,
        placement: Placement,
    ) -> Result<()> {
        // A graph may have written others since.
        if self.placement == Some(placement) && !ring.is_recording() && !self.is_in_graph(store) {
            return Ok(());
        }
        let Placement { space, up, size } = placement;
        let numbers = store.block(self.numbers).address();
        let arrays =
            self.parts.map(|part| part.map_or([numbers, 0], |(offset, stride)| [numbers + offset, stride]));
        let (is_calibrated, convention) = match self.form {
            Form::Calibrated(convention) => (true, convention),
            Form::Aimed { .. } => (false, Default::default()),
        };
        let Batch { count, is_orthographic, .. } = self.batch();
        let given = self.parts.iter().rev().fold(0, |bits, part| bits << 1 | u64::from(part.is_some()));
        let switches = [
            is_calibrated,
            convention.is_camera_to_world,
            convention.is_opengl,
            self.has_last_row,
            is_orthographic,
        ];
        let [x, y, z] = space.coordinates().offset;
        let reals = [x, y, z, space.unit(), NEAR, FAR, size[0].into(), size[1].into()];
        // The first two words say that no argument comes from a parameter block.
        let words = [0, 0, store.block(self.views).address(), count.into(), given, up as u64].into_iter();
        let words =
            words.chain(arrays.concat()).chain(switches.map(u64::from)).chain(reals.map(f64::to_bits));
        let step = Step::new("make the cameras' views", 0, [count.div_ceil(THREADS), 1, 1], [THREADS, 1, 1]);
        // SAFETY: the kernel reads what `set` has copied, and writes the views that it has made room for.
        unsafe { ring.launch_between(&self.kernels, &step.with_arguments(words.map(Argument::Word))) }?;
        self.placement = Some(placement);
        Ok(())
    }
}

/// As [`CameraBatch::parts`].
fn layout_of(cameras: &Checked) -> [Option<(u64, u64)>; 4] {
    let mut end = 0;
    cameras.parts.map(|part| {
        let part = part?;
        let offset = end;
        end += 8 * part.source.count();
        Some((offset, if part.is_batched { part.numbers as u64 } else { 0 }))
    })
}

fn has_last_row(cameras: &Checked) -> bool {
    cameras.parts[1].is_some_and(|pose| pose.numbers == 16)
}

fn host_numbers_of(cameras: &Checked) -> [Option<Vec<f64>>; 4] {
    cameras.parts.map(|part| {
        let source = part?.source;
        (0..source.count()).map(|index| source.host_value(index)).collect()
    })
}
