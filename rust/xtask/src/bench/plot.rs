//! Draws line charts side by side, as SVG.

const PANEL_WIDTH: f64 = 400.0;
const HEIGHT: f64 = 300.0;
/// The edges of a chart within its panel.
const LEFT: f64 = 55.0;
const RIGHT: f64 = 375.0;
const TOP: f64 = 45.0;
const BOTTOM: f64 = 245.0;

pub struct Panel {
    pub title: &'static str,
    /// In the order of their first number.
    pub points: Vec<(f64, f64)>,
}

/// Both axes start at zero, so that growth in proportion is a straight line through the corner.
pub fn plot(x_label: &str, panels: &[Panel]) -> String {
    let (width, x_label) = (PANEL_WIDTH * panels.len() as f64, x_label.replace('&', "&amp;").replace('<', "&lt;"));
    let mut lines = vec![
        format!(r#"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{HEIGHT}" text-anchor="middle""#),
        r#"  font-family="sans-serif" font-size="12"><rect width="100%" height="100%" fill="white"/>"#.into(),
    ];
    for (index, panel) in panels.iter().enumerate() {
        lines.push(format!(r#"<g transform="translate({})">"#, PANEL_WIDTH * index as f64));
        lines.extend(chart(panel, &x_label));
        lines.push("</g>".into());
    }
    lines.join("\n") + "\n</svg>\n"
}

fn chart(Panel { title, points }: &Panel, x_label: &str) -> Vec<String> {
    let (widest, highest) = points.iter().fold((0.0, 0.0), |(x, y), point| (point.0.max(x), point.1.max(y)));
    let (step, middle) = (round_step(highest), LEFT.midpoint(RIGHT));
    let steps = (highest / step).ceil();
    let x = |value: f64| (LEFT + (RIGHT - LEFT) * value / widest).round();
    let y = |value: f64| (BOTTOM - (BOTTOM - TOP) * value / (step * steps)).round();
    let mut lines = vec![
        format!(r#"<text x="{middle}" y="25" font-size="14" font-weight="bold">{title}</text>"#),
        format!(r#"<text x="{middle}" y="{}">{x_label}</text>"#, BOTTOM + 40.0),
    ];
    for value in (0..=steps as u8).map(|index| f64::from(index) * step) {
        lines.push(format!(r#"<path d="M{LEFT} {}H{RIGHT}" stroke="gainsboro"/>"#, y(value)));
        lines.push(format!(
            r#"<text x="{}" y="{}" text-anchor="end">{}</text>"#,
            LEFT - 8.0,
            y(value) + 4.0,
            value as f32
        ));
    }
    let corners: Vec<_> = points.iter().map(|&(size, value)| format!("{},{}", x(size), y(value))).collect();
    lines.push(format!(r#"<polyline points="{}" fill="none" stroke="teal" stroke-width="2"/>"#, corners.join(" ")));
    for &(size, value) in points {
        lines.push(format!(r#"<circle cx="{}" cy="{}" r="4" fill="teal"/>"#, x(size), y(value)));
        lines.push(format!(r#"<text x="{}" y="{}">{size}</text>"#, x(size), BOTTOM + 18.0));
    }
    lines
}

/// One, two or five times a power of ten, of which at most five reach `highest`.
fn round_step(highest: f64) -> f64 {
    let power = 10f64.powf((highest / 5.0).log10().floor());
    [1.0, 2.0, 5.0].map(|factor| factor * power).into_iter().find(|step| step * 5.0 >= highest).unwrap_or(10.0 * power)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn points_are_placed_on_axes_that_start_at_zero_and_end_on_a_round_number() {
        let picture = plot("A & B", &[Panel { title: "Time", points: vec![(50.0, 2.0), (100.0, 7.0)] }]);
        assert!(picture.contains(r#"points="215,195 375,70""#), "{picture}");
        assert!(picture.contains(">8</text>") && picture.contains("A &amp; B"));
    }
}
