//! Keeps bakes in a folder, which any number of servers may share. Whatever goes wrong costs only another bake.

use std::fs::{self, File};
use std::path::PathBuf;
use std::time::SystemTime;

use tickwire_sim::Occlusion;

/// The most bytes of all the bakes in a folder. Those that were used longest ago make room.
const MAX_BYTES: u64 = 128 << 20;
const EXTENSION: &str = "occlusion";

#[derive(Clone)]
pub(crate) struct BakeCache {
    folder: PathBuf,
    max_bytes: u64,
}

impl BakeCache {
    pub fn new(folder: PathBuf) -> Self {
        Self { folder, max_bytes: MAX_BYTES }
    }

    fn path_of(&self, key: u64) -> PathBuf {
        self.folder.join(format!("{key:016x}.{EXTENSION}"))
    }

    pub fn load(&self, key: u64) -> Option<Occlusion> {
        let path = self.path_of(key);
        fs::metadata(&path).ok().filter(|file| file.is_file() && file.len() <= self.max_bytes)?;
        let occlusion = Occlusion::from_bytes(&fs::read(&path).ok()?, key)?;
        let _ = File::options().write(true).open(path).and_then(|file| file.set_modified(SystemTime::now()));
        Some(occlusion)
    }

    pub fn store(&self, key: u64, occlusion: &Occlusion) {
        let (path, bytes) = (self.path_of(key), occlusion.to_bytes(key));
        let is_in_the_way = fs::metadata(&path).is_ok_and(|other| !other.is_file());
        if !is_in_the_way && bytes.len() as u64 <= self.max_bytes && tickwire_files::write_whole(&path, &bytes).is_ok()
        {
            self.trim();
        }
    }

    fn trim(&self) {
        let paths = fs::read_dir(&self.folder).into_iter().flatten().flatten().map(|entry| entry.path());
        let bakes = paths.filter(|path| path.extension().is_some_and(|extension| extension == EXTENSION));
        let describe = |path: PathBuf| {
            let file = fs::metadata(&path).ok()?;
            Some((file.modified().ok()?, file.len(), path))
        };
        let mut bakes: Vec<_> = bakes.filter_map(describe).collect();
        bakes.sort();
        let mut kept = 0;
        for (_, bytes, path) in bakes.into_iter().rev() {
            kept += bytes;
            if kept > self.max_bytes {
                let _ = fs::remove_file(path);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use glam::{Affine3A, Vec3};
    use tickwire_sim::{ColliderBuilder, Occluders};

    use super::*;

    fn baked() -> Occlusion {
        let mut world = ColliderBuilder::default();
        world.add_box(Affine3A::IDENTITY, Vec3::splat(4.0));
        Occlusion::bake(Occluders { world: &world.build().unwrap(), mask: 1 }, Vec3::ZERO, &|| true).unwrap()
    }

    #[test]
    fn a_bake_that_is_damaged_or_of_another_level_is_not_loaded_and_is_replaced() {
        let folder = tempfile::tempdir().unwrap();
        let (cache, bake) = (BakeCache::new(folder.path().join("new")), baked());
        cache.store(1, &bake);
        fs::copy(cache.path_of(1), cache.path_of(2)).unwrap();
        fs::write(cache.path_of(3), &bake.to_bytes(3)[..100]).unwrap();
        assert_eq!([1, 2, 3, 4].map(|key| cache.load(key).is_some()), [true, false, false, false]);
        cache.store(3, &bake);
        assert_eq!(cache.load(3).unwrap().to_bytes(3), bake.to_bytes(3));
    }

    #[test]
    fn a_folder_that_cannot_be_made_keeps_nothing() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let cache = BakeCache::new(file.path().join("below a file"));
        cache.store(1, &baked());
        assert!(cache.load(1).is_none());
    }

    #[test]
    fn servers_that_share_a_folder_never_see_half_a_bake() {
        let folder = tempfile::tempdir().unwrap();
        let (cache, bake) = (BakeCache::new(folder.path().into()), baked());
        let serve = || {
            for _ in 0..10 {
                cache.store(1, &bake);
                assert!(cache.load(1).is_some());
            }
        };
        std::thread::scope(|scope| _ = [scope.spawn(serve), scope.spawn(serve)]);
    }

    #[test]
    fn the_bake_that_was_used_longest_ago_makes_room_and_other_files_stay() {
        let (folder, bake) = (tempfile::tempdir().unwrap(), baked());
        let cache = BakeCache { folder: folder.path().into(), max_bytes: 2 * bake.to_bytes(0).len() as u64 };
        fs::write(folder.path().join("notes.txt"), "mine").unwrap();
        for key in [1, 2] {
            cache.store(key, &bake);
            let file = File::options().write(true).open(cache.path_of(key)).unwrap();
            file.set_modified(SystemTime::UNIX_EPOCH + Duration::from_secs(key)).unwrap();
        }
        cache.load(1);
        cache.store(3, &bake);
        assert_eq!([1, 2, 3].map(|key| cache.path_of(key).exists()), [true, false, true]);
        assert!(folder.path().join("notes.txt").exists());
    }
}
