//! Turns one word into another a letter at a time, through real words: closures over borrowed text.
//!
//! `cargo run --example word_ladder -- cold warm /usr/share/dict/words`

use std::collections::HashMap;
use std::error::Error;

const A_FEW_WORDS: &str =
    "cold cord card ward warm word worm wore core care bold bald bard barn warn worn";

fn main() -> Result<(), Box<dyn Error>> {
    let mut arguments = std::env::args().skip(1);
    let [from, to] =
        ["cold", "warm"].map(|word| arguments.next().unwrap_or(word.into()).to_lowercase());
    let read = |file| std::fs::read_to_string(&file).map_err(|error| format!("{file}: {error}"));
    let dictionary = arguments.next().map_or(Ok(A_FEW_WORDS.into()), read)?.to_lowercase();

    // Words that differ in one letter share what stands before and after it.
    fn gaps(word: &str) -> impl Iterator<Item = (&str, &str)> {
        word.char_indices()
            .map(|(index, letter)| (&word[..index], &word[index + letter.len_utf8()..]))
    }
    let mut fitting: HashMap<_, Vec<&str>> = HashMap::new();
    for word in dictionary.split(|letter: char| !letter.is_alphabetic()) {
        gaps(word).for_each(|gap| fitting.entry(gap).or_default().push(word));
    }

    let outcome = manystar::astar(
        from.as_str(),
        |&word| gaps(word).filter_map(|gap| fitting.get(&gap)).flatten().map(|&next| (next, 1)),
        |word| word.chars().zip(to.chars()).filter(|(a, b)| a != b).count(),
        |&word| word == to,
    )?;
    match outcome.path {
        Some(path) => println!("{}", path.states.join(" → ")),
        None => println!("No ladder leads from {from} to {to}"),
    }
    Ok(())
}
