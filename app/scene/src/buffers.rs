//! A scene's buffers, with their types known and their places in the plan.

use std::collections::{HashMap, HashSet};

use cugraft_error::{Error, ErrorExt, ErrorKind, Result};
use cugraft_formats::{
    Number,
    limits::{self, in_words},
};
use cugraft_interop::{BufferId, Plan, Sharing};
use cugraft_kernels::{Family, Program, Type};
use cugraft_world::{BufferHandle, BufferView};

use crate::{
    buffer_names::{PLOTTED, SAMPLE, no_such_buffer},
    contents::Contents,
    expression::Expression,
    file::SceneFile,
    location::Name,
    lowering::DeclaredBuffer,
};

/// One of a scene's buffers.
#[derive(Clone, Debug)]
pub struct SceneBuffer {
    /// What the plan calls it.
    pub id: BufferId,
    /// What the world calls it.
    pub handle: BufferHandle,
    /// Its elements' type.
    pub element: Type,
    /// How many elements it has.
    pub count: u64,
    /// What the scene calls it.
    pub name: Name,
    /// What it starts as, if not zeros.
    pub contents: Option<Contents>,
    /// Whether it keeps nothing from one frame to the next.
    pub rewritten: bool,
    /// Whether it has `points_to`, so that each frame starts by storing those pointers in it.
    pub is_pointer_table: bool,
}

impl SceneBuffer {
    /// What its elements are made of. A struct is bytes.
    pub fn number(&self) -> Number {
        match (self.element.family, self.element.lane_bytes()) {
            (Family::Boolean, _) => Number::Bool,
            (Family::Floating, 4) => Number::F32,
            (Family::Floating, 8) => Number::F64,
            (Family::Signed, 1) => Number::I8,
            (Family::Signed, 2) => Number::I16,
            (Family::Signed, 4) => Number::I32,
            (Family::Signed, 8) => Number::I64,
            (Family::Unsigned, 2) => Number::U16,
            (Family::Unsigned, 4) => Number::U32,
            (Family::Unsigned, 8) => Number::U64,
            _ => Number::U8,
        }
    }

    /// Its [numbers' type](Self::number), and its shape as an array.
    pub fn array_type(&self) -> (Number, Vec<usize>) {
        let number = self.number();
        let lanes = self.element.bytes as usize / number.bytes();
        (number, [self.count as usize].into_iter().chain((lanes > 1).then_some(lanes)).collect())
    }

    /// How a draw reads its elements.
    pub(crate) fn view(&self) -> BufferView {
        BufferView { buffer: self.handle, words: self.element.bytes / 4 }
    }
}

/// All of a scene's buffers, with those that cugraft adds.
pub struct Buffers {
    all: Vec<SceneBuffer>,
    /// Each one's index, by its name.
    indices: HashMap<String, usize>,
    /// What their files have that they leave out.
    pub(crate) notes: Vec<String>,
}

impl Buffers {
    /// Adds them to the plan. Each comes with the index of its type in `program`.
    pub(crate) fn new(
        file: &SceneFile,
        declared: Vec<(DeclaredBuffer, usize)>,
        program: &Program,
        has_post: bool,
        plan: &mut Plan,
    ) -> Result<Self> {
        let watched = file.sizes.iter().filter_map(|(_, size)| Some(size.grows_to.as_ref()?.value.as_str()));
        let drawn = file.draws.iter().flat_map(|draw| draw.names_used());
        let seen: HashSet<_> = drawn.chain(watched).chain([PLOTTED]).collect();
        let mut buffers = Vec::new();
        let mut notes = Vec::new();
        for (buffer, type_index) in declared {
            let DeclaredBuffer { name, element: written, count, rewritten, is_pointer_table, contents } =
                buffer;
            let element = &program.types()[type_index];
            if element.family == Family::Void {
                return Err(Error::scene("a buffer cannot hold `void`")
                    .at(&written.location)
                    .with_help("bytes are `uchar`"));
            }
            let bytes =
                count.checked_mul(element.bytes.into()).filter(|&bytes| bytes <= limits::BUFFER_BYTES);
            let bytes = bytes.ok_or_else(|| {
                let buffer = &name.value;
                let limit = in_words(limits::BUFFER_BYTES);
                Error::scene(format!("buffer `{buffer}` is larger than any memory: the limit is {limit}"))
                    .at(&name.location)
            })?;
            let contents = contents.map(|it| lay_out(&it, &name, element, count, &mut notes)).transpose()?;
            let is_seen = seen.contains(name.value.as_str()) || name.value.starts_with(SAMPLE);
            // With post steps each frame waits for the last one's picture, so a second copy would gain
            // nothing.
            let sharing = if !is_seen {
                Sharing::Private
            } else if rewritten && !has_post {
                Sharing::Rotating
            } else {
                Sharing::InPlace
            };
            let id = plan.add_buffer(&name.value, bytes, sharing);
            let handle = BufferHandle::Simulation(buffers.len() as u32);
            buffers.push(SceneBuffer {
                id,
                handle,
                element: element.clone(),
                count,
                name,
                contents,
                rewritten,
                is_pointer_table,
            });
        }
        Ok(Self {
            indices: buffers.iter().map(|it| it.name.value.clone()).zip(0..).collect(),
            all: buffers,
            notes,
        })
    }

    /// Refuses what cannot fit. A host would grant it, and kill the process when it is used.
    pub(crate) fn check_room(&self, scene: &str, memory: u64) -> Result<()> {
        let bytes = |buffer: &&SceneBuffer| buffer.count * u64::from(buffer.element.bytes);
        let all = self.all.iter().map(|buffer| bytes(&buffer)).fold(0, u64::saturating_add);
        let Some(largest) = self.all.iter().max_by_key(bytes).filter(|_| all > memory) else { return Ok(()) };
        let [all, own, memory] = [all, bytes(&largest), memory].map(in_words);
        let name = &largest.name;
        Err(Error::out_of_memory(format!(
            "scene `{scene}` would run out of memory: its buffers need {all}, and the device has {memory}"
        ))
        .at(&name.location)
        .with_help(format!("make them smaller; buffer `{}` needs {own}", name.value)))
    }

    /// The buffer that an expression is the bare name of.
    pub(crate) fn named_by(&self, expression: &Expression) -> Option<&SceneBuffer> {
        self.find(expression.name()?)
    }

    /// In the plan's order.
    pub fn iter(&self) -> impl Iterator<Item = &SceneBuffer> {
        self.all.iter()
    }

    /// The buffer that [`BufferHandle::Simulation`] names with this index.
    pub fn at(&self, index: u32) -> &SceneBuffer {
        &self.all[index as usize]
    }

    /// The buffer of that name, even one that cugraft has added.
    pub fn find(&self, name: &str) -> Option<&SceneBuffer> {
        self.indices.get(name).map(|&index| &self.all[index])
    }

    /// One of those that a scene can name.
    pub fn own(&self, name: &str) -> Result<&SceneBuffer> {
        let found = self.find(name).filter(|_| !name.starts_with('#'));
        found.ok_or_else(|| {
            no_such_buffer(name, self.all.iter().map(|buffer| &buffer.name)).with_kind(ErrorKind::NotFound)
        })
    }

    pub(crate) fn get(&self, name: &Name) -> Result<&SceneBuffer> {
        self.own(&name.value).map_err(|error| error.with_kind(ErrorKind::Scene).at(&name.location))
    }

    /// A buffer whose first element is a count.
    pub(crate) fn count(&self, name: &Name) -> Result<&SceneBuffer> {
        match self.get(name)? {
            count @ SceneBuffer {
                element: Type { family: Family::Signed | Family::Unsigned, bytes: 4, lanes: 1, .. },
                ..
            } => Ok(count),
            other => Err(Error::scene(format!(
                "buffer `{}` holds {}, and a count is a uint",
                name.value, other.element
            ))
            .at(&name.location)),
        }
    }

    /// The names that a scene can use.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.all.iter().map(|buffer| buffer.name.value.as_str()).filter(|name| !name.starts_with('#'))
    }
}

/// A file's contents as the `count` elements of buffer `name`.
fn lay_out(
    contents: &Contents,
    name: &Name,
    element: &Type,
    count: u64,
    notes: &mut Vec<String>,
) -> Result<Contents> {
    let buffer = &name.value;
    let (contents, unused) = contents.laid_out(element, count).map_err(|error| {
        error.context(format!("buffer `{buffer}` cannot take its file")).at(&name.location)
    })?;
    let given = contents.bytes();
    let each = element.bytes;
    if given != count * u64::from(each) {
        let message = format!(
            "buffer `{buffer}` holds {count} {element} of {each} bytes each, \
             but its file gives {given} bytes, or {} of them",
            given as f64 / f64::from(each)
        );
        return Err(Error::scene(message).at(&name.location).with_help(format!(
            "the size `{buffer}.count` has the file's count; a raw file must have the struct's layout"
        )));
    }
    if !unused.is_empty() {
        let unused = cugraft_error::printable(&unused.join(", ")).into_owned();
        notes.push(format!("buffer `{buffer}` leaves out its file's fields that {element} lacks: {unused}"));
    }
    Ok(contents)
}
