use std::fs::{self, File, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use ferrocl_cache::{Cache, Key, Usage};
use tempfile::TempDir;

fn cache(max_bytes: u64) -> (TempDir, Cache) {
    let home = TempDir::new().unwrap();
    let folder = home.path().join("caché dir/ferrocl");
    (home, Cache { folder, max_bytes, build: b"one" })
}

fn key(number: u32) -> Key {
    blake3::hash(&number.to_le_bytes()).into()
}

fn code(number: u32) -> Vec<u8> {
    number.to_le_bytes().repeat(1500)
}

fn entries(cache: &Cache) -> Vec<PathBuf> {
    let list = |folder: &Path| fs::read_dir(folder).into_iter().flatten().map(|item| item.unwrap().path());
    let files = list(&cache.folder).flat_map(|shard| list(&shard).collect::<Vec<_>>());
    files.filter(|path| path.extension().is_some()).collect()
}

#[test]
fn an_entry_belongs_to_one_key_and_one_build() {
    let (_home, cache) = cache(1 << 20);
    assert_eq!(cache.load(&key(1)), None);
    cache.store(&key(1), &code(1)).unwrap();
    assert_eq!(cache.load(&key(1)), Some(code(1)));
    assert_eq!(cache.load(&key(2)), None);
    assert_eq!(Cache { build: b"two", ..cache }.load(&key(1)), None);
}

#[test]
fn the_running_build_has_an_identity() {
    assert!(buildid::build_id().is_some_and(|id| id.len() >= 8));
}

#[test]
fn a_damaged_entry_is_a_miss_and_is_replaced() {
    let (_home, cache) = cache(1 << 20);
    cache.store(&key(1), &code(1)).unwrap();
    let path = entries(&cache).remove(0);
    cache.store(&key(2), &code(2)).unwrap();
    let other = fs::read(entries(&cache).iter().find(|other| **other != path).unwrap()).unwrap();
    let whole = fs::read(&path).unwrap();
    let mut flipped = whole.clone();
    flipped[77] ^= 1;
    for damaged in [&[][..], &whole[..31], &whole[..whole.len() - 1], &flipped, &other] {
        fs::write(&path, damaged).unwrap();
        assert_eq!(cache.load(&key(1)), None);
    }
    cache.store(&key(1), &code(1)).unwrap();
    assert_eq!(cache.load(&key(1)), Some(code(1)));
}

#[test]
fn nothing_is_loaded_from_where_another_user_can_write() {
    let (_home, cache) = cache(1 << 20);
    cache.store(&key(1), &code(1)).unwrap();
    let entry = entries(&cache).remove(0);
    for path in entry.ancestors().take(3) {
        let private = path.metadata().unwrap().permissions();
        assert_eq!(private.mode() & 0o077, 0, "{path:?}");
        for writer in [0o020, 0o002] {
            fs::set_permissions(path, Permissions::from_mode(private.mode() | writer)).unwrap();
            assert_eq!(cache.load(&key(1)), None, "{path:?}");
        }
        fs::set_permissions(path, private).unwrap();
        assert_eq!(cache.load(&key(1)), Some(code(1)));
    }
}

#[test]
fn a_folder_that_cannot_be_made_is_an_error_and_a_miss() {
    let (_home, cache) = cache(1 << 20);
    fs::write(cache.folder.parent().unwrap(), "a file").unwrap();
    assert!(cache.store(&key(1), &code(1)).is_err());
    assert_eq!(cache.load(&key(1)), None);
}

#[test]
fn the_bound_holds_and_entries_in_use_stay() {
    let (_home, cache) = cache(1 << 20);
    cache.store(&key(0), &code(0)).unwrap();
    for number in 1..400 {
        for path in entries(&cache) {
            let file = File::open(path).unwrap();
            file.set_modified(SystemTime::now() - Duration::from_secs(86_400)).unwrap();
        }
        assert_eq!(cache.load(&key(0)), Some(code(0)));
        cache.store(&key(number), &code(number)).unwrap();
        assert!(cache.usage().bytes <= cache.max_bytes);
    }
    assert!(cache.usage().bytes > cache.max_bytes / 2);
    assert!(cache.store(&key(1000), &vec![0; 1 << 20]).is_err());
}

#[test]
fn racing_writers_never_show_a_wrong_entry() {
    let (_home, cache) = cache(1 << 19);
    std::thread::scope(|scope| {
        for racer in 0..16 {
            let cache = &cache;
            scope.spawn(move || {
                for number in (0..200).map(|step| (step * (racer + 1)) % 150) {
                    match cache.load(&key(number)) {
                        Some(found) => assert_eq!(found, code(number)),
                        None => drop(cache.store(&key(number), &code(number))),
                    }
                }
            });
        }
    });
    assert!((1..=2 * cache.max_bytes).contains(&cache.usage().bytes));
}

#[test]
fn clearing_takes_what_killed_writers_left_and_spares_other_files() {
    let (_home, cache) = cache(1 << 20);
    cache.clear().unwrap();
    cache.store(&key(1), &code(1)).unwrap();
    fs::write(entries(&cache)[0].with_file_name(".tmpAbC123.entry"), "").unwrap();
    let notes = cache.folder.join("notes.txt");
    fs::write(&notes, "mine").unwrap();
    cache.clear().unwrap();
    assert_eq!(cache.usage(), Usage::default());
    assert!(notes.exists());
}

#[test]
fn clearing_follows_no_link_that_another_user_could_have_made() {
    let (home, cache) = cache(1 << 20);
    cache.store(&key(1), &code(1)).unwrap();
    let (ledger, notes) = (entries(&cache)[0].with_file_name("ledger"), home.path().join("notes"));
    fs::write(&notes, "mine").unwrap();
    fs::remove_file(&ledger).unwrap();
    std::os::unix::fs::symlink(&notes, &ledger).unwrap();
    for folder in ledger.ancestors().skip(1).take(2) {
        fs::set_permissions(folder, Permissions::from_mode(0o777)).unwrap();
        assert_eq!(cache.clear().map_err(|error| error.kind()), Err(std::io::ErrorKind::PermissionDenied));
        assert_eq!(fs::read(&notes).unwrap(), b"mine");
        fs::set_permissions(folder, Permissions::from_mode(0o700)).unwrap();
    }
}
