//! Why the GPU leaves shapes out.

use cugraft_shaders::DrawReport;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Cause {
    NonFinite,
    NonFinitePose,
    BadIndex,
    Outlier,
}

impl Cause {
    pub(super) const ALL: [Self; 4] = [Self::NonFinite, Self::NonFinitePose, Self::BadIndex, Self::Outlier];

    pub(super) fn count_in(self, report: &DrawReport) -> u32 {
        match self {
            Self::NonFinite => report.non_finite,
            Self::NonFinitePose => report.non_finite_poses,
            Self::BadIndex => report.bad_indices,
            Self::Outlier => report.outliers,
        }
    }
}
