//! The map of what a reply leaves out: its sections, with uids and sizes.

use super::gather::Item;
use super::line::{Kind, quoted};
use crate::text;

const LONGEST_TITLE: usize = 40;
/// What an entry costs beside its title.
const ENTRY: usize = 17;
/// A section smaller than this may not be worth an entry.
const SMALL: usize = 300;
const LANDMARK_LEVEL: usize = 2;

struct Section<'a> {
    item: &'a Item,
    number: u32,
    label: String,
    level: usize,
    size: usize,
}

impl<'a> Section<'a> {
    fn begun_by(item: &'a Item) -> Option<Self> {
        let line = &item.line;
        let title = |text: &str| quoted(&text::line(text, LONGEST_TITLE));
        let (number, label, level) = match (line.kind, line.subject()) {
            (Kind::Heading, _) => (line.owner?, title(&line.words()), line.level),
            (Kind::Unread, Some(heading)) if line.level > 0 => (heading.number, title(&heading.name), line.level),
            (Kind::Unread | Kind::Group | Kind::Frame, Some(landmark)) if line.depth == 0 => {
                let name = if landmark.name.is_empty() { String::new() } else { format!(" {}", title(&landmark.name)) };
                (line.at?, format!("{}{name}", landmark.role()), 0)
            }
            _ => return None,
        };
        Some(Self { item, number, label, level, size: 0 })
    }

    fn rank(&self) -> usize {
        if self.level == 0 { LANDMARK_LEVEL } else { self.level }
    }
}

/// The sections of `rest`, each line with its size, in at most `room` characters. The deepest levels are dropped first.
pub fn sections(rest: &[(&Item, usize)], room: usize) -> String {
    let mut sections: Vec<Section> = Vec::new();
    for (item, size) in rest {
        sections.extend(Section::begun_by(item));
        sections.last_mut().into_iter().for_each(|section| section.size += size);
    }
    // Of a run of like landmarks one entry is enough, and so it is of a run of headings with next to nothing under them.
    let repeats = |before: &Section, it: &Section| match it.level {
        0 => before.label == it.label,
        _ => before.level == it.level && before.size.max(it.size) < SMALL && it.level > 2,
    };
    let mut repeated = vec![false];
    repeated.extend(sections.windows(2).map(|pair| repeats(&pair[0], &pair[1])));
    keep(&mut sections, |index, section| !repeated[index] && (section.level > 0 || section.size >= SMALL));
    let cost = |sections: &[Section]| sections.iter().map(|it| it.label.chars().count() + ENTRY).sum::<usize>();
    while cost(&sections) > room {
        let deepest = sections.iter().map(Section::rank).max().unwrap_or_default();
        if sections.iter().filter(|section| section.rank() < deepest).count() >= 3 {
            keep(&mut sections, |_, section| section.rank() < deepest);
        } else {
            let stride = cost(&sections).div_ceil(room.max(1)).max(2);
            let many = sections.len() > 1;
            keep(&mut sections, |index, _| many && index % stride == 0);
        }
    }
    let entry = |(index, it): (usize, &Section)| {
        let within = sections[index + 1..].iter().take_while(|other| it.level > 0 && other.level > it.level);
        let size = it.size + within.map(|other| other.size).sum::<usize>();
        format!("{} {} {}", it.item.source.document.uid(it.number), it.label, brief(size))
    };
    sections.iter().enumerate().map(entry).collect::<Vec<_>>().join(", ")
}

/// Drops sections. Each one's size goes to the section before it.
fn keep(sections: &mut Vec<Section>, wanted: impl Fn(usize, &Section) -> bool) {
    for (index, section) in std::mem::take(sections).into_iter().enumerate() {
        match (wanted(index, &section), sections.last_mut()) {
            (true, _) => sections.push(section),
            (false, Some(before)) => before.size += section.size,
            (false, None) => {}
        }
    }
}

/// A size to about two figures: `400`, `9k`.
pub fn brief(size: usize) -> String {
    if size <= 900 { (size.div_ceil(100).max(1) * 100).to_string() } else { format!("{}k", (size + 500) / 1000) }
}
