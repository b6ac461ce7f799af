//! Reads standard input without ever waiting for it.

use super::Lines;

/// The most that one call reads, so that an endless input costs a frame little.
const CHUNK_BYTES: usize = 64 << 10;

/// The process's standard input. Its end is no end to anything: a named pipe may get another writer.
#[derive(Default)]
pub struct StandardInput(Lines);

impl StandardInput {
    /// The next line, or what is wrong with it, if a whole one has come.
    pub fn take_line(&mut self) -> Option<Result<String, String>> {
        if self.0.waiting() == 0 {
            match read_ready() {
                Some(bytes) if bytes.is_empty() => self.0.end_line(),
                Some(bytes) => self.0.feed(&bytes),
                None => {}
            }
        }
        self.0.take()
    }
}

/// What has come, which is empty at the end of the input.
#[cfg(unix)]
#[allow(unsafe_code)]
fn read_ready() -> Option<Vec<u8>> {
    use libc::STDIN_FILENO;

    let mut wanted = libc::pollfd { fd: STDIN_FILENO, events: libc::POLLIN, revents: 0 };
    // SAFETY: the calls take integers, and a pointer to one `pollfd`.
    let is_ready = unsafe {
        // If the process began without standard input, its number has gone to a file or a socket of the engine's or of
        // ours. Those are marked to close on `exec`, which no inherited one can be.
        let is_inherited = libc::fcntl(STDIN_FILENO, libc::F_GETFD) == 0;
        // A job in the background is stopped if it reads its terminal.
        let foreground = libc::tcgetpgrp(STDIN_FILENO);
        is_inherited && (foreground < 0 || foreground == libc::getpgrp()) && libc::poll(&mut wanted, 1, 0) == 1
    };
    if !is_ready {
        return None;
    }
    let mut bytes = vec![0; CHUNK_BYTES];
    // SAFETY: the buffer has this length.
    let count = unsafe { libc::read(STDIN_FILENO, bytes.as_mut_ptr().cast(), bytes.len()) };
    bytes.truncate(count.try_into().ok()?);
    Some(bytes)
}

/// What has come, which is empty at the end of the input. Windows cannot poll every kind of input, so a thread waits.
#[cfg(not(unix))]
fn read_ready() -> Option<Vec<u8>> {
    use std::io::Read;
    use std::sync::LazyLock;

    static CHUNKS: LazyLock<crossbeam_channel::Receiver<Vec<u8>>> = LazyLock::new(|| {
        let (sender, receiver) = crossbeam_channel::bounded(1);
        let read = move || {
            let mut bytes = vec![0; CHUNK_BYTES];
            while let Ok(count) = std::io::stdin().read(&mut bytes)
                && sender.send(bytes[..count].to_vec()).is_ok()
                && count > 0
            {}
        };
        drop(std::thread::Builder::new().name("tickwire-console".into()).spawn(read));
        receiver
    });
    CHUNKS.try_recv().ok()
}
