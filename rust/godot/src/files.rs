//! Lets scripts write files as Tickwire writes its own.

use std::io::ErrorKind;

use godot::global::Error;
use godot::prelude::*;

use crate::convert::system_path;

/// Writes files so that a full disk or a crash leaves no broken one.
#[derive(GodotClass)]
#[class(tool, no_init, base = RefCounted)]
pub struct NetFiles;

#[godot_api]
impl NetFiles {
    /// Makes [param contents] the whole of the file at [param path], or returns an error and leaves the file as it was.
    /// Missing folders are made. It waits for the disk, so call it from the main thread rather than from the rules.
    #[func]
    fn save(path: GString, contents: PackedByteArray) -> Error {
        match tickwire_files::write_whole(&system_path(&path), contents.as_slice()).map_err(|error| error.kind()) {
            Ok(()) => Error::OK,
            Err(ErrorKind::PermissionDenied | ErrorKind::ReadOnlyFilesystem) => Error::ERR_FILE_NO_PERMISSION,
            Err(ErrorKind::StorageFull | ErrorKind::QuotaExceeded | ErrorKind::FileTooLarge) => {
                Error::ERR_FILE_CANT_WRITE
            }
            Err(_) => Error::ERR_FILE_CANT_OPEN,
        }
    }
}
