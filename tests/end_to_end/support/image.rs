//! Pictures, and how far apart two are.

use std::{fs::File, io::BufReader, ops::Range, path::Path};

use cugraft::Picture;

#[derive(Clone, PartialEq)]
pub struct Image {
    pub width: usize,
    pub pixels: Vec<[u8; 3]>,
}

/// Drivers round differently everywhere, and disagree strongly on a few edge pixels. A wrong frame
/// or a missing draw changes many pixels strongly.
#[derive(Clone, Copy, Debug)]
pub struct Difference {
    /// Of each pixel's largest difference in a channel, out of 255.
    pub mean: f64,
    /// Pixels that differ by over `STRONG`.
    pub strong: usize,
}

const STRONG: u8 = 24;

impl Difference {
    pub fn is_tolerable(self) -> bool {
        self.is_within(40)
    }

    pub fn is_within(self, strong: usize) -> bool {
        self.mean <= 0.6 && self.strong <= strong
    }
}

impl From<Picture> for Image {
    fn from(picture: Picture) -> Self {
        Self { width: picture.width() as usize, pixels: picture.rgb().as_chunks().0.to_vec() }
    }
}

impl Image {
    pub fn load(path: &Path) -> Self {
        let file = File::open(path).unwrap_or_else(|cause| panic!("cannot open {}: {cause}", path.display()));
        let mut reader = png::Decoder::new(BufReader::new(file)).read_info().unwrap();
        let mut bytes = vec![0; reader.output_buffer_size().unwrap()];
        let frame = reader.next_frame(&mut bytes).unwrap();
        assert_eq!(frame.color_type, png::ColorType::Rgb);
        Self { width: frame.width as usize, pixels: bytes.as_chunks().0.to_vec() }
    }

    pub fn save(&self, path: &Path) {
        let mut encoder =
            png::Encoder::new(File::create(path).unwrap(), self.width as u32, self.height() as u32);
        encoder.set_color(png::ColorType::Rgb);
        encoder.set_compression(png::Compression::High);
        encoder.write_header().unwrap().write_image_data(self.pixels.as_flattened()).unwrap();
    }

    pub fn height(&self) -> usize {
        self.pixels.len() / self.width
    }

    pub fn crop(&self, columns: Range<usize>, rows: Range<usize>) -> Self {
        let pixels = self
            .pixels
            .chunks(self.width)
            .take(rows.end)
            .skip(rows.start)
            .flat_map(|row| row[columns.clone()].to_vec());
        Self { width: columns.len(), pixels: pixels.collect() }
    }

    fn distances<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = u8> + 'a {
        assert_eq!((self.width, self.height()), (other.width, other.height()));
        self.pixels
            .iter()
            .zip(&other.pixels)
            .map(|(a, b)| (0..3).map(|channel| a[channel].abs_diff(b[channel])).max().unwrap())
    }

    pub fn difference(&self, other: &Self) -> Difference {
        let mean = self.distances(other).map(f64::from).sum::<f64>() / self.pixels.len() as f64;
        Difference { mean, strong: self.distances(other).filter(|&distance| distance > STRONG).count() }
    }

    /// If it is not, it is saved under `name`, with a picture of the difference.
    #[track_caller]
    pub fn assert_like(&self, wanted: &Self, name: &str) {
        let difference = self.difference(wanted);
        if !difference.is_tolerable() {
            let folder = std::env::temp_dir().join("cugraft-failed-pictures");
            std::fs::create_dir_all(&folder).unwrap();
            self.save(&folder.join(format!("{name}.png")));
            self.difference_image(wanted).save(&folder.join(format!("{name}-difference.png")));
            panic!("{difference:?} from the picture wanted; see {name} in {}", folder.display());
        }
    }

    /// Grey where they differ a little, and red where they differ strongly.
    fn difference_image(&self, other: &Self) -> Self {
        let shade = |distance| if distance > STRONG { [255, 0, 0] } else { [8 * distance; 3] };
        Self { width: self.width, pixels: self.distances(other).map(shade).collect() }
    }
}
