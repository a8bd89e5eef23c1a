//! Embedders differ in their range of cosines: unrelated texts lie near 0 in one and near 0.75 in
//! another. The ranker reads every cosine on a scale measured with a few fixed texts.

use serde::{Deserialize, Serialize};

/// Questions and their answers, each pair on a subject of its own.
const PROBES: [(&str, &str); 24] = [
    ("What pet do I have?", "Our beagle turned four and still chews every slipper."),
    ("Where do I work?", "I started as a nurse at the city hospital in March."),
    ("Which instrument does she play?", "Her violin lessons are on Thursday evenings."),
    ("How is the database backed up?", "A nightly job dumps PostgreSQL to object storage."),
    ("favourite dessert", "Nothing beats a warm apple crumble with custard."),
    ("When is the flight to Lisbon?", "We take off for Portugal on the ninth, at dawn."),
    ("Why did the build fail?", "The compiler stopped on a missing header file."),
    ("How much is the rent?", "The landlord wants 900 a month for the flat."),
    ("What sport does he do?", "He trains with the rowing club three times a week."),
    ("medication", "The doctor put me on tablets for my blood pressure."),
    ("What is growing in the garden?", "The tomatoes and beans came up well this year."),
    ("Which novel was I reading?", "I am halfway through a long book about a whaling ship."),
    ("Who is getting married?", "My cousin's wedding is in a barn by the lake."),
    ("refund policy", "Customers may return goods within thirty days for their money back."),
    ("What car do they drive?", "They traded the old hatchback for an electric van."),
    ("Which language am I learning?", "My Japanese class has moved on to the past tense."),
    ("How do I reset the password?", "Use the link on the login page to get a new one by email."),
    ("What did the storm damage?", "High winds tore several tiles off the roof."),
    ("retirement savings", "A tenth of my salary goes into a pension fund."),
    ("Do I sleep well?", "I keep waking at three and lying there until morning."),
    ("What did we see at the cinema?", "The film was a slow thriller set on a submarine."),
    ("Which exam is coming up?", "I have to revise organic chemistry for Monday's test."),
    ("political views", "She has always voted for the greens."),
    ("What is he knitting?", "The wool scarf needs another twenty rows."),
];

/// An embedder's typical cosines.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Calibration {
    /// Between a question and a text on another subject.
    pub unrelated: f32,
    /// Between a question and an answer to it in other words.
    pub related: f32,
}

impl Default for Calibration {
    /// That of MiniLM-L6, the default embedder.
    fn default() -> Self {
        Self { unrelated: 0.04, related: 0.41 }
    }
}

impl Calibration {
    /// The texts to embed for `measure`: as queries, and as documents.
    pub fn probes() -> (Vec<&'static str>, Vec<&'static str>) {
        PROBES.into_iter().unzip()
    }

    /// Takes the unit vectors of `probes`, in order.
    pub fn measure(queries: &[Vec<f32>], documents: &[Vec<f32>]) -> Self {
        let (mut related, mut unrelated) = (Vec::new(), Vec::new());
        for (i, query) in queries.iter().enumerate() {
            for (j, document) in documents.iter().enumerate() {
                let cosine: f32 = query.iter().zip(document).map(|(a, b)| a * b).sum();
                if i == j { related.push(cosine) } else { unrelated.push(cosine) }
            }
        }
        let mean = |values: &[f32]| values.iter().sum::<f32>() / values.len().max(1) as f32;
        let (related, unrelated) = (mean(&related), mean(&unrelated));
        if related - unrelated > 0.01 {
            Self { unrelated, related }
        } else {
            // The embedder tells nothing apart here, so read its cosines as they are.
            Self { unrelated, related: unrelated + 0.4 }
        }
    }

    /// 0 for a typical unrelated text and 1 for a typical answer.
    pub fn scale(&self, cosine: f32) -> f32 {
        (cosine - self.unrelated) / (self.related - self.unrelated).max(0.01)
    }
}
