//! Whatever befalls the disk cache costs only time.

use std::ffi::c_long;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use ferrocl_tests::{Cl, driver};

use super::{RELEASED, result};
use crate::runtime::holds_in_fork;

const RENAMES: [c_long; 3] = [libc::SYS_rename, libc::SYS_renameat, libc::SYS_renameat2];

/// Runs `body` in a process whose cache is `folder`, which it is told.
fn with_cache(folder: &Path, body: impl FnOnce(&Path)) {
    const NAME: &str = "FERROCL_CACHE_DIR";
    driver::in_child(&[(NAME, folder.to_str().unwrap())], || body(std::env::var_os(NAME).unwrap().as_ref()));
}

fn entries(folder: &Path) -> Vec<PathBuf> {
    let list = |folder: &Path| fs::read_dir(folder).into_iter().flatten().map(|item| item.unwrap().path());
    list(folder)
        .flat_map(|shard| list(&shard).collect::<Vec<_>>())
        .filter(|file| file.extension().is_some())
        .collect()
}

/// Launches a kernel of a new program, which looks in the cache and stores one entry.
fn computes() -> bool {
    let cl = Cl::new();
    result(&cl, &cl.try_program_from_binary(RELEASED[0], "").unwrap()) == [7, 10, 13]
}

/// From now on these system calls of this thread meet a `SECCOMP_RET_*` outcome, as on a disk that fails.
fn intercept(calls: &[c_long], outcome: u32) {
    let step = |code: u32, k, jf| libc::sock_filter { code: code as u16, jt: 0, jf, k };
    let mut steps = vec![step(libc::BPF_LD | libc::BPF_W | libc::BPF_ABS, 0, 0)];
    for &call in calls {
        steps.extend([step(libc::BPF_JMP | libc::BPF_JEQ, call as u32, 1), step(libc::BPF_RET, outcome, 0)]);
    }
    steps.push(step(libc::BPF_RET, libc::SECCOMP_RET_ALLOW, 0));
    let filter = libc::sock_fprog { len: steps.len() as u16, filter: steps.as_mut_ptr() };
    // SAFETY: the filter has the length given, and each call only restricts this process.
    unsafe {
        assert_eq!(libc::prctl(libc::PR_SET_DUMPABLE, 0u64), 0);
        assert_eq!(libc::prctl(libc::PR_SET_NO_NEW_PRIVS, 1u64, 0u64, 0u64, 0u64), 0);
        assert_eq!(libc::prctl(libc::PR_SET_SECCOMP, u64::from(libc::SECCOMP_MODE_FILTER), &filter), 0);
    }
}

#[test]
fn damaged_entries_are_compiled_again() {
    with_cache(&driver::scratch().join("damaged"), |folder| {
        assert!(computes());
        let [entry] = &entries(folder)[..] else { panic!("one launch stores one entry") };
        let whole = fs::read(entry).unwrap();
        fs::write(entry, &whole[..whole.len() / 2]).unwrap();
        assert!(computes());
        assert_eq!(fs::read(entry).unwrap().len(), whole.len());
    });
}

#[test]
fn a_writer_that_is_killed_leaves_nothing_that_is_loaded() {
    with_cache(&driver::scratch().join("killed"), |folder| {
        assert!(!holds_in_fork(|| {
            intercept(&RENAMES, libc::SECCOMP_RET_KILL_PROCESS);
            computes()
        }));
        let [left] = &entries(folder)[..] else { panic!("the writer had begun one entry") };
        assert!(computes());
        assert_eq!(entries(folder).iter().filter(|entry| *entry != left).count(), 1);
    });
}

#[test]
fn a_full_or_read_only_disk_is_left_as_it_was() {
    with_cache(&driver::scratch().join("failing"), |folder| {
        for (calls, error) in [
            (&[libc::SYS_mkdir, libc::SYS_mkdirat][..], libc::EROFS),
            (&[libc::SYS_write], libc::ENOSPC),
            (&RENAMES, libc::ENOSPC),
        ] {
            assert!(holds_in_fork(|| {
                intercept(calls, libc::SECCOMP_RET_ERRNO | error as u32);
                computes()
            }));
            assert_eq!(entries(folder), Vec::<PathBuf>::new());
        }
    });
}

#[test]
fn a_limit_on_the_size_of_files_raises_no_signal() {
    with_cache(&driver::scratch().join("limited"), |folder| {
        let limit = libc::rlimit { rlim_cur: 64, rlim_max: 64 };
        // SAFETY: the limit is a valid struct, and only this child process is bound by it.
        assert_eq!(unsafe { libc::setrlimit(libc::RLIMIT_FSIZE, &limit) }, 0);
        assert!(computes());
        assert_eq!(entries(folder), Vec::<PathBuf>::new());
    });
}

#[test]
fn a_folder_that_cannot_be_made_is_done_without() {
    with_cache(&driver::repository().join("Cargo.toml/cache"), |_| assert!(computes()));
}

#[test]
fn a_folder_that_others_can_write_is_left_empty() {
    with_cache(&driver::scratch().join("open"), |folder| {
        fs::create_dir(folder).unwrap();
        fs::set_permissions(folder, fs::Permissions::from_mode(0o777)).unwrap();
        assert!(computes());
        assert_eq!(fs::read_dir(folder).unwrap().count(), 0);
    });
}
