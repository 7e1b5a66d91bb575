//! The tables and their summaries.

use crate::catalogue::{Case, Section};
use crate::chart;
use crate::contest::Row;

pub struct Table {
    ratios: Vec<(&'static str, String, f64)>,
    faults: Vec<String>,
}

impl Table {
    pub fn new(section: Section) -> Table {
        let [a, b, c] = match section {
            Section::Spirv => ["SPIR-V", "source", ""],
            _ => ["Ferrocl", "Intel", "PoCL"],
        };
        println!("\n{section:<44}{a:>11}{b:>11}{c:>11}{:>9}{:>11}", "ratio", "compile");
        Table { ratios: Vec::new(), faults: Vec::new() }
    }

    pub fn add(&mut self, case: &Case, row: Row) {
        let name = format!("{}/{}", case.group, case.name);
        let show = |figure: Option<f64>| match figure {
            None => "-".to_owned(),
            Some(bytes) if case.group == "memory" => format!("{:.1} MB", bytes / 1e6),
            Some(seconds) if seconds < 1e-4 => format!("{:.2} µs", seconds * 1e6),
            Some(seconds) => format!("{:.3} ms", seconds * 1e3),
        };
        let best_rival = row.rivals.into_iter().flatten().reduce(f64::min);
        let ratio = best_rival.zip(row.ferrocl).map(|(theirs, ours)| theirs / ours);
        let [ours, first, second] = [row.ferrocl, row.rivals[0], row.rivals[1]].map(show);
        let ratio_text = ratio.map_or("-".to_owned(), |ratio| format!("{ratio:.2}x"));
        let compile = row.compile.map_or(String::new(), |seconds| format!("{:.0} ms", seconds * 1e3));
        println!("  {name:<42}{ours:>11}{first:>11}{second:>11}{ratio_text:>9}{compile:>11}");
        row.notes.iter().for_each(|note| println!("      not counted, {note}"));
        if let Some(fault) = row.fault {
            println!("      FAILED: {fault}");
            self.faults.push(name);
        } else if let Some(ratio) = ratio {
            self.ratios.push((case.group, name, ratio));
        }
    }

    /// The geometric mean of each group, and that of those.
    fn means(&self) -> (Vec<(&'static str, f64)>, f64) {
        let groups = self.ratios.chunk_by(|a, b| a.0 == b.0);
        let groups: Vec<_> =
            groups.map(|rows| (rows[0].0, geometric_mean(rows.iter().map(|row| row.2)))).collect();
        let overall = geometric_mean(groups.iter().map(|group| group.1));
        (groups, overall)
    }

    /// There is none if a case failed, since leaving that out would flatter us.
    pub fn chart(&self) -> Option<String> {
        let (groups, overall) = self.means();
        (self.faults.is_empty() && !groups.is_empty()).then(|| chart::draw(&groups, overall))
    }

    /// Prints the summary, and says whether every result was right.
    pub fn summarise(mut self) -> bool {
        if !self.ratios.is_empty() {
            println!();
            let (groups, overall) = self.means();
            groups.iter().for_each(|(group, mean)| println!("  {group:<20}{mean:>7.2}x"));
            self.ratios.sort_by(|a, b| a.2.total_cmp(&b.2));
            let count = self.ratios.len();
            let median = (self.ratios[(count - 1) / 2].2 + self.ratios[count / 2].2) / 2.0;
            let (_, worst, lowest) = &self.ratios[0];
            println!("  geometric mean, groups weighted equally: {overall:.2}x");
            println!("  median of {count}: {median:.2}x; lowest: {lowest:.2}x ({worst})");
        }
        if !self.faults.is_empty() {
            println!("  {} FAILED: {}", self.faults.len(), self.faults.join(" "));
        }
        self.faults.is_empty()
    }
}

fn geometric_mean(values: impl ExactSizeIterator<Item = f64>) -> f64 {
    let count = values.len() as f64;
    (values.map(f64::ln).sum::<f64>() / count).exp()
}
