//! Brings a screenshot within what clients accept, and draws uids on it.

use std::io::Cursor;

use base64::prelude::{BASE64_STANDARD, Engine};
use image::codecs::jpeg::JpegEncoder;
use image::{ImageFormat, ImageReader, ImageResult, Rgb, RgbImage};

use crate::error::{Error, Result};
use crate::text::Image;

const MAX_SIDE: u32 = 2000;
/// Of base64, which leaves a reply's text room within 1 MB.
const MAX_LENGTH: usize = 960_000;
const JPEG_QUALITY: u8 = 80;

/// The digits and `e`, three dots wide and five high, a row to an octal digit.
const GLYPHS: [u16; 11] =
    [0o75557, 0o26227, 0o71747, 0o71317, 0o55711, 0o74717, 0o74757, 0o71122, 0o75757, 0o75717, 0o25743];
const DOT: u32 = 2;
const PAPER: Rgb<u8> = Rgb([255, 230, 0]);
const INK: Rgb<u8> = Rgb([0, 0, 0]);

/// A uid, and where its element begins, as fractions of the picture's sides.
pub struct Tag {
    pub uid: String,
    pub x: f64,
    pub y: f64,
}

pub struct Picture {
    pub image: Image,
    pub width: u32,
    pub height: u32,
}

/// A PNG in base64 as a reply can carry it. One that is small enough and needs no tags is not decoded.
pub fn fit(png: &str, tags: &[Tag]) -> Result<Picture> {
    let (width, height) = size(png).ok_or_else(|| Error::internal("the screenshot is not a PNG"))?;
    if tags.is_empty() && width.max(height) <= MAX_SIDE && png.len() <= MAX_LENGTH {
        return Ok(Picture { image: Image { mime_type: "image/png", base64: png.to_owned() }, width, height });
    }
    redraw(&BASE64_STANDARD.decode(png).map_err(Error::internal)?, tags).map_err(Error::internal)
}

/// The sides of a PNG, which its first 24 bytes hold.
fn size(png: &str) -> Option<(u32, u32)> {
    let head = BASE64_STANDARD.decode(png.get(..32)?).ok().filter(|head| head.starts_with(b"\x89PNG"))?;
    let side = |at: usize| Some(u32::from_be_bytes(head.get(at..at + 4)?.try_into().ok()?));
    side(16).zip(side(20))
}

fn redraw(png: &[u8], tags: &[Tag]) -> ImageResult<Picture> {
    let original = ImageReader::with_format(Cursor::new(png), ImageFormat::Png).decode()?;
    let mut side = original.width().max(original.height()).min(MAX_SIDE);
    loop {
        let whole = side == original.width().max(original.height());
        let mut pixels = if whole { original.to_rgb8() } else { original.thumbnail(side, side).into_rgb8() };
        tags.iter().for_each(|tag| draw(&mut pixels, tag));
        let mut bytes = Vec::new();
        pixels.write_to(&mut Cursor::new(&mut bytes), ImageFormat::Png)?;
        let mut mime_type = "image/png";
        if bytes.len() > MAX_LENGTH / 4 * 3 {
            bytes.clear();
            JpegEncoder::new_with_quality(&mut bytes, JPEG_QUALITY).encode_image(&pixels)?;
            mime_type = "image/jpeg";
        }
        if bytes.len() <= MAX_LENGTH / 4 * 3 {
            let image = Image { mime_type, base64: BASE64_STANDARD.encode(bytes) };
            return Ok(Picture { image, width: pixels.width(), height: pixels.height() });
        }
        side = side * 3 / 4;
    }
}

/// Draws a tag over its element's corner, mostly above it, so that little of the element is covered.
fn draw(pixels: &mut RgbImage, Tag { uid, x, y }: &Tag) {
    let (columns, rows) = (uid.len() as u32 * 4 + 1, 7);
    let left = ((x * f64::from(pixels.width())) as u32).min(pixels.width().saturating_sub(columns * DOT));
    let top = ((y * f64::from(pixels.height())) as u32).saturating_sub(5 * DOT);
    let inked = |column: u32, row: u32| {
        let glyph = uid.chars().nth(column as usize / 4).map(|character| character.to_digit(10).unwrap_or(10));
        let on_glyph = !column.is_multiple_of(4) && (1..=5).contains(&row);
        on_glyph && glyph.is_some_and(|glyph| GLYPHS[glyph as usize] >> ((5 - row) * 3 + 3 - column % 4) & 1 == 1)
    };
    for (x, y) in (0..columns * DOT).flat_map(|x| (0..rows * DOT).map(move |y| (x, y))) {
        if let Some(pixel) = pixels.get_pixel_mut_checked(left + x, top + y) {
            *pixel = if inked(x / DOT, y / DOT) { INK } else { PAPER };
        }
    }
}
