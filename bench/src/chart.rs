//! The README's chart: one bar for each kind of kernel.

const WIDTH: f64 = 640.0;
const LEFT: f64 = 130.0;
const LONGEST_BAR: f64 = 440.0;
const TOP: usize = 44;
const ROW: usize = 26;

/// An SVG picture of each kind's ratio, longest first, and then of their geometric mean.
pub fn draw(kinds: &[(&str, f64)], mean: f64) -> String {
    let mut rows = kinds.to_vec();
    rows.sort_by(|a, b| b.1.total_cmp(&a.1));
    rows.push(("geometric mean", mean));
    let scale = LONGEST_BAR / rows.iter().map(|row| row.1).fold(1.0, f64::max);
    let (bottom, par) = (TOP + ROW * rows.len(), LEFT + scale);
    let (height, caption) = (bottom + 30, bottom + 18);
    let bar = |(index, &(kind, ratio)): (usize, &(&str, f64))| {
        let (top, length) = (TOP + ROW * index, ratio * scale);
        let (baseline, label, figure) = (top + 14, LEFT - 8.0, par.max(LEFT + length) + 6.0);
        let colour = if index == kinds.len() { "#1f2937" } else { "#c2571a" };
        format!(
            r#"<text x="{label}" y="{baseline}" text-anchor="end">{kind}</text>
<rect x="{LEFT}" y="{top}" width="{length:.1}" height="19" fill="{colour}"/>
<text x="{figure:.1}" y="{baseline}">{ratio:.2}x</text>
"#
        )
    };
    let bars: String = rows.iter().enumerate().map(bar).collect();
    format!(
        r##"<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" font-family="sans-serif" font-size="13">
<rect width="100%" height="100%" fill="#fff"/>
<text x="16" y="26" font-size="15" font-weight="bold">Kernel speed over the faster of Intel's runtime and PoCL</text>
{bars}<path d="M{par:.1} {TOP}V{bottom}" stroke="#9ca3af" stroke-width="2" stroke-dasharray="4 3"/>
<text x="{par:.1}" y="{caption}" text-anchor="middle" fill="#4b5563">the faster peer</text>
</svg>
"##
    )
}

#[cfg(test)]
mod tests {
    #[test]
    fn bars_are_in_proportion() {
        let picture = super::draw(&[("slow", 0.5), ("quick", 8.0)], 2.0);
        let lengths: Vec<_> = picture
            .lines()
            .filter(|line| line.starts_with("<rect x"))
            .map(|line| line.split('"').nth(5))
            .collect();
        assert_eq!(lengths, [Some("440.0"), Some("27.5"), Some("110.0")]);
    }
}
