/// "1st", "2nd", "3rd", "4th"
pub fn ordinal(number: u32) -> String {
    let ending = match number % 10 {
        1 => "st",
        2 => "nd",
        3 => "rd",
        _ => "th",
    };
    itoa::Buffer::new().format(number).to_owned() + ending
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn first() {
        assert_eq!(ordinal(1), "1st");
    }
}
