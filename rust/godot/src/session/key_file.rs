//! Keeps a server's key between runs, so that players can pin it.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read, Write};
use std::path::Path;

use tickwire_transport::{PublicKey, ServerKey};

/// More than a key and any stray spaces around it.
const MAX_BYTES: u64 = 1024;

/// The key in a file, which is made if there is none. A file that holds anything else is left as it is.
pub fn load_or_create(path: &Path) -> Result<ServerKey, String> {
    let mut text = String::new();
    let outcome = match File::open(path).and_then(|file| file.take(MAX_BYTES).read_to_string(&mut text)) {
        Err(error) if error.kind() == ErrorKind::NotFound => create(path).map_err(|error| format!("{error}.")),
        Err(error) => Err(format!("{error}.")),
        // A secret is written as a public key is.
        Ok(_) => match text.trim_start_matches('\u{feff}').parse() {
            Ok(PublicKey(secret)) => Ok(ServerKey::from_secret(secret)),
            Err(error) => Err(error.to_string()),
        },
    };
    outcome.map_err(|problem| format!("Cannot use the key file \"{}\". {problem}", path.display()))
}

fn create(path: &Path) -> io::Result<ServerKey> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    let (key, mut options) = (ServerKey::generate(), File::options());
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    let mut file = options.write(true).create_new(true).open(path)?;
    writeln!(file, "{}", PublicKey(*key.secret()))?;
    file.sync_all().map(|()| key)
}
