//! Vectors in one byte a dimension.

use half::f16;
use half::slice::HalfFloatSliceExt;
use simsimd::SpatialSimilarity;

/// Empty for a passage that is not embedded yet.
#[derive(Default)]
pub struct Vector {
    values: Box<[i8]>,
    scale: f32,
}

impl Vector {
    pub fn new(values: &[f32]) -> Self {
        // Magnitudes order as their bits do, and an integer maximum compiles to vector code.
        let largest = values.iter().map(|value| value.abs().to_bits()).max();
        let largest = f32::from_bits(largest.unwrap_or(0));
        if !largest.is_normal() {
            return Self::default();
        }
        // Adding 1.5 * 2^23 leaves the rounded value in the low bits, also in vector code.
        let factor = 127.0 / largest;
        let round = |value: &f32| (value * factor + 12_582_912.0).to_bits() as i8;
        Self { values: values.iter().map(round).collect(), scale: largest / 127.0 }
    }

    pub fn from_halves(halves: &[f16]) -> Self {
        let mut values = vec![0.0; halves.len()];
        halves.convert_to_f32_slice(&mut values);
        Self::new(&values)
    }

    /// `None` unless both are embedded, with as many dimensions.
    pub fn cosine(&self, other: &Self) -> Option<f32> {
        if self.values.is_empty() {
            return None;
        }
        i8::dot(&self.values, &other.values).map(|dot| dot as f32 * self.scale * other.scale)
    }

    pub fn bytes(&self) -> usize {
        self.values.len()
    }
}
