//! Each algorithm in three lines.

use ringlab_report::{Card, Link, Report};

use crate::implementation::Implementation;

/// Adds a card for each algorithm that has a description, once however many settings it has.
pub(crate) fn add_cards(report: &mut Report, implementations: &[Implementation]) {
    let mut cards: Vec<Card> = Vec::new();
    for implementation in implementations {
        let Some(description) = implementation.description else { continue };
        let title = match implementation.algo() {
            Some(algo) => format!("{}: {}", algo.name, algo.title),
            None => implementation.name.clone(),
        };
        if cards.iter().any(|card| card.title == title) {
            continue;
        }
        let lines = vec![
            ("How it works", description.mechanism.into()),
            ("Use", description.use_case.into()),
            ("Weakness", description.weakness.into()),
        ];
        let link = description.paper.map(|paper| Link {
            text: format!("{}, {}: {}", paper.authors, paper.year, paper.title),
            url: paper.url,
        });
        cards.push(Card { title, lines, link });
    }
    if !cards.is_empty() {
        report.add_heading("The algorithms");
        report.add_cards(cards);
    }
}
