//! Counts what was wrong in a mesh file that could be opened all the same, and words it as notes.

#[derive(Default)]
pub(crate) struct Flaws {
    pub(crate) positions: u64,
    pub(crate) normals: u64,
    pub(crate) colours: u64,
    pub(crate) colour_scales: Vec<ScaleFlaws>,
    /// Words that are not numbers, among a file's further properties.
    pub(crate) properties: u64,
    pub(crate) splats: u64,
    pub(crate) short_elements: u64,
    pub(crate) crossed_faces: u64,
    pub(crate) edges: u64,
    pub(crate) free_forms: u64,
    pub(crate) long_rows: u64,
    pub(crate) extra_lines: u64,
    pub(crate) uncounted_points: u64,
    pub(crate) stray_points: u64,
    pub(crate) titles: u64,
    pub(crate) marked_rows: u64,
    pub(crate) unknown_columns: u64,
    pub(crate) untextured_faces: u64,
    pub(crate) repeated_textures: u64,
    pub(crate) lacks_z: bool,
    /// Notes that name what they are about.
    pub(crate) remarks: Vec<String>,
}

/// How one set of colours suited the scale that it was given.
pub(crate) struct ScaleFlaws {
    /// What the notes call the set.
    pub(crate) subject: &'static str,
    /// The value that was taken for full brightness.
    pub(crate) full: f64,
    pub(crate) is_doubtful: bool,
    pub(crate) clamped: u64,
}

impl Flaws {
    pub(crate) fn notes(&self, path: &str) -> Vec<String> {
        let kinds = [
            (self.positions, "positions that are not finite are not drawn"),
            (self.normals, "normals that are missing or not finite were left out"),
            (self.colours, "colours that are not three finite numbers were left out"),
            (self.properties, "values of further properties that are not numbers became NaN"),
            (self.splats, "splats with no rotation, or with values that are not finite, are not drawn"),
            (self.short_elements, "faces or lines with too few corners were left out"),
            (self.crossed_faces, "faces that cross themselves may be filled wrongly"),
            (self.edges, "edges that name no vertex were left out"),
            (self.free_forms, "free-form curves and surfaces were left out"),
            (self.long_rows, "rows with more values than the header describes lost their last ones"),
            (self.extra_lines, "lines after the rows that the header describes were left out"),
            (self.uncounted_points, "points past the number that the header gives were left out"),
            (self.stray_points, "points lie outside the bounds that the header gives, and may be damaged"),
            (self.titles, "lines above the table were left out"),
            (self.marked_rows, "rows that start as comments do were read as points"),
            (self.unknown_columns, "columns with no name were left out; a first line can name them"),
            (self.untextured_faces, "faces with no texture coordinates have no texture"),
            (self.repeated_textures, "textures with `-clamp on` repeat all the same"),
        ];
        let found = kinds.into_iter().filter(|(count, _)| *count > 0);
        let mut notes = Vec::from_iter(found.map(|(count, what)| format!("{what} ({count} in all)")));
        notes.extend(self.lacks_z.then(|| "no column is called z, so the points have z = 0".into()));
        for ScaleFlaws { subject, full, is_doubtful, clamped } in &self.colour_scales {
            if *clamped > 0 {
                notes.push(format!("{subject} outside 0 to {full} were clamped ({clamped} in all)"));
            }
            if *is_doubtful {
                notes.push(format!("the scale of the {subject} is unclear, and was taken as 0 to {full}"));
            }
        }
        notes.iter().chain(&self.remarks).map(|note| format!("in {path}, {note}")).collect()
    }
}
