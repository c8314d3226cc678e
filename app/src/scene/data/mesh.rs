//! A mesh or a cloud of points, as a file gives it.

#[derive(Default)]
pub(super) struct Mesh {
    pub(super) positions: Vec<[f32; 3]>,
    /// Each of these is empty, or has a value for each position.
    pub(super) normals: Vec<[f32; 3]>,
    pub(super) colours: Vec<[u8; 4]>,
    pub(super) others: Vec<(String, Vec<f32>)>,
    pub(super) triangles: Vec<[u32; 3]>,
    pub(super) lines: Vec<[u32; 2]>,
}

impl Mesh {
    /// Cuts a polygon into triangles that keep its winding. All its corners must be among the positions.
    pub(super) fn add_face(&mut self, corners: &[u32]) {
        /// Cutting ears takes time that grows with the cube, so a longer polygon is taken to be convex.
        const MOST_CUT: usize = 256;
        let at = |corner: u32| glam::Vec3::from(self.positions[corner as usize]).as_dvec3();
        let turn = |[a, b, c]: [u32; 3]| (at(b) - at(a)).cross(at(c) - at(a));
        let mut left = corners.to_vec();
        if (4..=MOST_CUT).contains(&left.len()) {
            let normal: glam::DVec3 = left[1..].windows(2).map(|it| turn([left[0], it[0], it[1]])).sum();
            let side = |three| turn(three).dot(normal);
            while left.len() > 3 {
                let ear = |first: usize| [0, 1, 2].map(|step| left[(first + step) % left.len()]);
                let is_clear = |&first: &usize| {
                    let [a, b, c] = ear(first);
                    let is_inside = |&p: &u32| {
                        ![a, b, c].contains(&p)
                            && [[a, b, p], [b, c, p], [c, a, p]].map(side).iter().all(|&it| it >= 0.0)
                    };
                    side([a, b, c]) > 0.0 && !left.iter().any(is_inside)
                };
                let Some(first) = (0..left.len()).find(is_clear) else { break };
                self.triangles.push(ear(first));
                left.remove((first + 1) % left.len());
            }
        }
        self.triangles.extend(left.windows(2).skip(1).map(|it| [left[0], it[0], it[1]]));
    }
}

/// A channel that runs from 0 to `full`, as a byte.
pub(super) fn channel(value: f64, full: f64) -> u8 {
    (255.0 * value / full).round() as u8
}
