//! Judges a scene-test run by what Godot printed, since a script error does not change its exit code.

use crate::test::Tally;

const ANNOUNCEMENT: &str = "expect-error:";
/// From the engine, from GUT, and from Rust. The engine reports leaks as errors and warnings.
const FAULT_MARKS: [&str; 7] =
    ["ERROR:", "WARNING:", "Leaked instance:", "handle_crash:", "[ERROR]", "[WARNING]", "panicked at"];
/// GUT warns of this and then compares the two as anyone would expect.
const HARMLESS: &str = "Float/Int comparison";

pub fn is_fault(line: &str) -> bool {
    FAULT_MARKS.iter().any(|mark| line.contains(mark)) && !line.contains(HARMLESS)
}

#[derive(Default)]
pub struct Judge {
    announced: Vec<String>,
    faults: Vec<String>,
    tests: usize,
    passed: usize,
}

impl Judge {
    pub fn read(&mut self, line: &str) {
        let line = line.trim();
        // GUT and the stand-in close with the same totals.
        let total = |label| line.strip_prefix(label)?.trim().parse().ok();
        if let Some(text) = line.strip_prefix(ANNOUNCEMENT) {
            self.announced.push(text.trim().to_owned());
        } else if is_fault(line) {
            self.excuse(line);
        } else if let Some(count) = total("Tests ") {
            self.tests = count;
        } else if let Some(count) = total("Passing Tests ") {
            self.passed = count;
        }
    }

    /// Spends the longest announcement that fits, which leaves the looser ones for other errors.
    fn excuse(&mut self, line: &str) {
        let fitting = self.announced.iter().enumerate().filter(|(_, text)| !text.is_empty() && line.contains(*text));
        match fitting.max_by_key(|(_, text)| text.len()) {
            Some((index, _)) => drop(self.announced.remove(index)),
            None => self.faults.push(format!("unexpected: {line}")),
        }
    }

    /// The count of tests, in which one that asserted nothing has failed, and what else went wrong.
    pub fn verdict(mut self) -> (Tally, Vec<String>) {
        self.faults.extend(self.announced.iter().map(|text| format!("an announced error never came: \"{text}\"")));
        if self.tests == 0 {
            self.faults.push("no test ran, or the run ended before its totals".into());
        }
        (Tally { passed: self.passed, failed: self.tests.saturating_sub(self.passed) }, self.faults)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn verdict(output: &str) -> (Tally, Vec<String>) {
        let mut judge = Judge::default();
        output.lines().for_each(|line| judge.read(line));
        judge.verdict()
    }

    fn faults(output: &str) -> usize {
        verdict(&format!("{output}\nTests 1\nPassing Tests 1")).1.len()
    }

    #[test]
    fn tests_that_did_not_pass_have_failed() {
        assert_eq!(verdict("Tests     5\nPassing Tests   3"), (Tally { passed: 3, failed: 2 }, vec![]));
        assert_eq!(verdict("Tests     2\nPassing Tests   none").0, Tally { passed: 0, failed: 2 });
    }

    #[test]
    fn a_run_without_tests_is_a_fault() {
        assert_eq!(verdict("Godot Engine").1.len(), 1);
        assert_eq!(verdict("Tests 0\nPassing Tests 0").1.len(), 1);
    }

    #[test]
    fn errors_warnings_leaks_and_panics_are_faults() {
        for line in [
            "SCRIPT ERROR: Invalid call.",
            "WARNING: ObjectDB instances leaked at exit (run with --verbose for details).",
            "thread 'tickwire-server' (12) panicked at src/lib.rs:1:1:",
            "[WARNING]:  Ignoring script res://a.gd because it does not extend GutTest",
        ] {
            assert_eq!(faults(line), 1, "{line}");
        }
        assert_eq!(faults("* test_an_error_is_reported"), 0);
    }

    #[test]
    fn an_announcement_excuses_one_later_error_and_must_be_used() {
        assert_eq!(faults("expect-error: port\nERROR: the port is taken"), 0);
        assert_eq!(faults("expect-error: port\nERROR: port\nERROR: port"), 1);
        assert_eq!(faults("expect-error: port"), 1);
        assert_eq!(faults("ERROR: port\nexpect-error: port"), 2);
        assert_eq!(faults("expect-error:\nERROR: port"), 2);
        assert_eq!(faults("expect-error: port\nexpect-error: port 9\nERROR: port 9\nERROR: port 8"), 0);
    }
}
