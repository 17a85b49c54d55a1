//! Draws speed-up against threads.

const SIDE: f64 = 360.0;
const MARGIN: f64 = 50.0;
const COLOURS: [&str; 2] = ["#1f6fb2", "#c2452d"];

/// An SVG file with a line for each named curve, and a dashed one for the ideal.
pub fn speed_up(curves: &[(&str, Vec<(usize, f64)>)]) -> String {
    let points = || curves.iter().flat_map(|(_, curve)| curve);
    let most = points().map(|&(threads, gain)| gain.max(threads as f64)).fold(1.0, f64::max);
    let (x, y) = (
        |threads: f64| MARGIN + SIDE * threads / most,
        |gain: f64| MARGIN + SIDE * (1.0 - gain / most),
    );
    let text = |x: f64, y: f64, fill: &str, text: &str| {
        format!(r#"<text x="{x:.0}" y="{y:.0}" fill="{fill}" text-anchor="middle">{text}</text>"#)
    };

    let size = SIDE + 2.0 * MARGIN;
    let mut parts = vec![
        format!(
            r#"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {size} {size}" font-family="sans-serif" font-size="13">"#
        ),
        r#"<rect width="100%" height="100%" fill="white"/>"#.into(),
        format!(r#"<path d="M{MARGIN} {MARGIN}v{SIDE}h{SIDE}" fill="none" stroke="black"/>"#),
        format!(
            r#"<path d="M{MARGIN} {}l{SIDE} -{SIDE}" stroke="grey" stroke-dasharray="4"/>"#,
            y(0.0)
        ),
        text(size / 2.0, 25.0, "black", "Measured speed-up over one thread"),
        text(size / 2.0, size - 10.0, "black", "threads"),
    ];
    for &(threads, _) in &curves[0].1 {
        parts.push(text(x(threads as f64), y(0.0) + 18.0, "black", &threads.to_string()));
        parts.push(text(MARGIN - 18.0, y(threads as f64) + 4.0, "black", &format!("{threads}×")));
    }
    for (index, ((name, curve), colour)) in curves.iter().zip(COLOURS).enumerate() {
        let line: Vec<_> = curve
            .iter()
            .map(|&(threads, gain)| format!("{:.1},{:.1}", x(threads as f64), y(gain)))
            .collect();
        parts.push(format!(
            r#"<polyline points="{}" fill="none" stroke="{colour}" stroke-width="2"/>"#,
            line.join(" ")
        ));
        parts.push(text(MARGIN + 80.0, MARGIN + 20.0 * (index + 1) as f64, colour, name));
    }
    parts.join("\n") + "\n</svg>\n"
}
