//! What the user wrote after `--`. A flag's value may follow it after `=`, or as the next word.

#[derive(Clone)]
pub struct Arguments(pub Vec<String>);

impl Arguments {
    pub fn has_any(&self, flags: &[&str]) -> bool {
        self.position(flags).is_some()
    }

    /// Removes the first of these flags with its value, and gives that value.
    pub fn take(&mut self, flags: &[&str]) -> Option<String> {
        let at = self.position(flags)?;
        match self.0.remove(at).split_once('=') {
            Some((_, value)) => Some(value.into()),
            None => (at < self.0.len()).then(|| self.0.remove(at)),
        }
    }

    pub fn prepend(&mut self, words: &[&str]) {
        self.0.splice(..0, words.iter().map(ToString::to_string));
    }

    fn position(&self, flags: &[&str]) -> Option<usize> {
        self.0.iter().position(|word| word.split('=').next().is_some_and(|it| flags.contains(&it)))
    }
}
