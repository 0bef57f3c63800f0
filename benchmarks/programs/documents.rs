// Builds, prints, parses and checksums JSON documents.
fn main() {
    let mut rows = json::JsonValue::new_array();
    for i in 0..20_000u32 {
        let row = json::object! { id: i, name: format!("row \"{}\"", i * 7919), share: i as f64 / 3.0, tags: [i % 3 == 0, null, "x"] };
        rows.push(row).unwrap();
    }
    let mut total = 0u64;
    for _ in 0..15 {
        let text = rows.pretty(2);
        rows = json::parse(&text).unwrap();
        total += adler::adler32_slice(text.as_bytes()) as u64;
        total += rows.members().filter_map(|row| row["id"].as_u64()).sum::<u64>();
    }
    println!("{total}");
}
