//! A scene's buffers, with their types known and their places in the plan.

use std::collections::{HashMap, HashSet};

use cugraft_error::{Error, ErrorExt, ErrorKind, Result};
use cugraft_formats::{
    Number,
    limits::{self, in_words},
};
use cugraft_interop::{BufferId, Plan, Sharing, Step};
use cugraft_kernels::{Family, Type};
use cugraft_world::{BufferHandle, BufferView};

use super::declared::Declared;
use crate::scene::{
    data::Contents,
    expression::Expression,
    file::{Name, SceneFile},
};

#[derive(Clone, Debug)]
pub struct Buffer {
    pub id: BufferId,
    /// What the world calls it.
    pub handle: BufferHandle,
    pub element: Type,
    pub count: u64,
    pub name: Name,
    /// What it starts as, if not zeros.
    pub contents: Option<Contents>,
    pub rewritten: bool,
}

impl Buffer {
    /// What its elements are made of, and its shape as an array. A struct is bytes.
    pub fn array_type(&self) -> (Number, Vec<usize>) {
        let number = match (self.element.family, self.element.lane_bytes()) {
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
        };
        let lanes = self.element.bytes as usize / number.bytes();
        (number, [self.count as usize].into_iter().chain((lanes > 1).then_some(lanes)).collect())
    }

    /// How a draw reads its elements.
    pub(super) fn view(&self) -> BufferView {
        BufferView { buffer: self.handle, words: self.element.bytes / 4 }
    }
}

pub struct Buffers {
    all: Vec<Buffer>,
    /// Each one's index, by its name.
    indices: HashMap<String, usize>,
    /// What their files have that they leave out.
    pub(super) notes: Vec<String>,
}

impl Buffers {
    /// `types` has each buffer's element type.
    pub(super) fn new<'a>(
        file: &SceneFile,
        declared: Vec<Declared>,
        types: impl Iterator<Item = &'a Type>,
        has_post: bool,
        plan: &mut Plan,
    ) -> Result<Self> {
        let watched = file.sizes.iter().filter_map(|(_, size)| Some(size.grows_to.as_ref()?.value.as_str()));
        let drawn = file.draws.iter().flat_map(|draw| draw.names_used());
        let seen: HashSet<_> = drawn.chain(watched).chain([super::members::PLOTTED]).collect();
        let mut buffers = Vec::new();
        let mut notes = Vec::new();
        for (Declared { name, element: written, count, rewritten, contents }, element) in
            declared.into_iter().zip(types)
        {
            if element.family == Family::Void {
                return Err(Error::scene("a buffer cannot hold `void`")
                    .at(&written.place)
                    .with_help("bytes are `uchar`"));
            }
            let bytes =
                count.checked_mul(element.bytes.into()).filter(|&bytes| bytes <= limits::BUFFER_BYTES);
            let bytes = bytes.ok_or_else(|| {
                let (buffer, most) = (&name.value, in_words(limits::BUFFER_BYTES));
                Error::scene(format!("buffer `{buffer}` is larger than any memory: the limit is {most}"))
                    .at(&name.place)
            })?;
            let contents = contents.map(|it| lay_out(&it, &name, element, count, &mut notes)).transpose()?;
            let is_seen = seen.contains(name.value.as_str());
            // With post steps each frame waits for the last one's picture, so a second copy would gain nothing.
            let sharing = match (is_seen, rewritten && !has_post) {
                (false, _) => Sharing::Private,
                (true, false) => Sharing::InPlace,
                (true, true) => Sharing::Rotating,
            };
            let id = plan.add_buffer(&name.value, bytes, sharing);
            let handle = BufferHandle::Simulation(buffers.len() as u32);
            buffers.push(Buffer { id, handle, element: element.clone(), count, name, contents, rewritten });
        }
        Ok(Self {
            indices: buffers.iter().map(|it| it.name.value.clone()).zip(0..).collect(),
            all: buffers,
            notes,
        })
    }

    /// Refuses what cannot fit. A host would grant it, and kill the process when it is used.
    pub(super) fn check_room(&self, scene: &str, memory: u64) -> Result<()> {
        let bytes = |buffer: &&Buffer| buffer.count * u64::from(buffer.element.bytes);
        let all = self.all.iter().map(|buffer| bytes(&buffer)).fold(0, u64::saturating_add);
        let Some(largest) = self.all.iter().max_by_key(bytes).filter(|_| all > memory) else { return Ok(()) };
        let [all, own, memory] = [all, bytes(&largest), memory].map(in_words);
        let name = &largest.name;
        Err(Error::out_of_memory(format!(
            "scene `{scene}` would run out of memory: its buffers need {all}, and the device has {memory}"
        ))
        .at(&name.place)
        .with_help(format!("make them smaller; buffer `{}` needs {own}", name.value)))
    }

    /// The buffer that an expression is the bare name of.
    pub(super) fn named_by(&self, expression: &Expression) -> Option<&Buffer> {
        self.find(expression.name()?)
    }

    pub fn iter(&self) -> impl Iterator<Item = &Buffer> {
        self.all.iter()
    }

    /// The buffer that [`BufferHandle::Simulation`] names with this index.
    pub fn at(&self, index: u32) -> &Buffer {
        &self.all[index as usize]
    }

    pub fn find(&self, name: &str) -> Option<&Buffer> {
        self.indices.get(name).map(|&index| &self.all[index])
    }

    /// One of those that a scene can name.
    pub fn own(&self, name: &str) -> Result<&Buffer> {
        let found = self.find(name).filter(|_| !name.starts_with('#'));
        found.ok_or_else(|| {
            no_such(name, self.all.iter().map(|buffer| &buffer.name)).with_kind(ErrorKind::NotFound)
        })
    }

    pub(super) fn get(&self, name: &Name) -> Result<&Buffer> {
        self.own(&name.value).map_err(|error| error.with_kind(ErrorKind::Scene).at(&name.place))
    }

    /// A buffer whose first element is a count.
    pub(super) fn count(&self, name: &Name) -> Result<&Buffer> {
        match self.get(name)? {
            count @ Buffer {
                element: Type { family: Family::Signed | Family::Unsigned, bytes: 4, lanes: 1, .. },
                ..
            } => Ok(count),
            other => Err(Error::scene(format!(
                "buffer `{}` holds {}, and a count is a uint",
                name.value, other.element
            ))
            .at(&name.place)),
        }
    }

    /// The names that a scene can use.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.all.iter().map(|buffer| buffer.name.value.as_str()).filter(|name| !name.starts_with('#'))
    }

    /// Post steps run only for the frames that are drawn, so nothing that they make may reach the others.
    pub(super) fn check_posted(&self, plan: &Plan) -> Result<()> {
        let [in_setup, in_frames] = [plan.setup_steps(), plan.steps()].map(|steps| first_users(steps, false));
        let post_writers = first_users(plan.post_steps(), true);
        for Buffer { id, name, .. } in self.all.iter().filter(|buffer| !buffer.name.value.starts_with('#')) {
            if name.value == "picture"
                && let Some(step) = in_setup.get(id).or(in_frames.get(id))
            {
                return Err(Error::scene(format!(
                    "`{}` uses `picture`, so it belongs in [[post]]",
                    step.name()
                )));
            }
            if let Some((post, step)) = post_writers.get(id).zip(in_frames.get(id)) {
                let (post, step, buffer) = (post.name(), step.name(), &name.value);
                return Err(Error::scene(format!("post step `{post}` may write `{buffer}`, which step `{step}` uses"))
                    .at(&name.place)
                    .with_help("post steps run only for drawn frames; take it by a const pointer there, or use another buffer"));
            }
        }
        Ok(())
    }

    /// A `rewritten` buffer keeps nothing, so a plan that counts on its old contents is a mistake.
    pub(super) fn check_rewritten(&self, plan: &Plan) -> Result<()> {
        let [in_setup, in_frames] = [plan.setup_steps(), plan.steps()].map(|steps| first_users(steps, false));
        let writers = first_users(plan.steps(), true);
        for Buffer { id, name, .. } in self.all.iter().filter(|buffer| buffer.rewritten) {
            let writes = |step: &Step| writers.get(id).is_some_and(|&writer| std::ptr::eq(writer, step));
            let problem = match (in_setup.get(id), in_frames.get(id)) {
                (Some(step), _) => format!("`{}` uses it in a `once` step", step.name()),
                (None, None) => "none of [[steps]] writes it".into(),
                (None, Some(first)) if !writes(first) => {
                    format!("`{}` reads it before any step has written it", first.name())
                }
                (None, Some(first)) if !first.bodies().is_empty() => {
                    format!("it is first written inside `{}`, which may not run", first.name())
                }
                (None, Some(_)) => continue,
            };
            return Err(Error::scene(format!(
                "buffer `{}` is marked as rewritten every frame, but {problem}",
                name.value
            ))
            .at(&name.place)
            .with_help("remove `rewritten`, and it keeps its contents from frame to frame"));
        }
        Ok(())
    }
}

/// For each buffer, the first of `steps` that touches it, or with `only_writers` that may write it.
pub(super) fn first_users(steps: &[Step], only_writers: bool) -> HashMap<BufferId, &Step> {
    let mut first = HashMap::new();
    for step in steps {
        for (buffer, _) in step.accesses().into_iter().filter(|&(_, writes)| writes || !only_writers) {
            first.entry(buffer).or_insert(step);
        }
    }
    first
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
    let (contents, unused) = contents
        .laid_out(element, count)
        .map_err(|error| error.context(format!("buffer `{buffer}` cannot take its file")).at(&name.place))?;
    let given = contents.bytes();
    let each = element.bytes;
    if given != count * u64::from(each) {
        let message = format!(
            "buffer `{buffer}` holds {count} {element} of {each} bytes each, \
             but its file gives {given} bytes, or {} of them",
            given as f64 / f64::from(each)
        );
        return Err(Error::scene(message).at(&name.place).with_help(format!(
            "the size `{buffer}.count` has the file's count; a raw file must have the struct's layout"
        )));
    }
    if !unused.is_empty() {
        let unused = cugraft_error::printable(&unused.join(", ")).into_owned();
        notes.push(format!("buffer `{buffer}` leaves out its file's fields that {element} lacks: {unused}"));
    }
    Ok(contents)
}

/// The names of buffers that cugraft adds cannot.
pub(super) fn can_be_typed(name: &str) -> bool {
    !name.contains(['#', ' '])
}

pub(super) fn no_such<'a>(name: &str, known: impl Iterator<Item = &'a Name>) -> Error {
    let known = known.map(|known| known.value.as_str()).filter(|known| can_be_typed(known));
    Error::scene(format!("the scene has no buffer `{name}`")).suggesting(name, known)
}
