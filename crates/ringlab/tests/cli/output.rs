//! Output files: escaping, atomic replacement, and protection of existing files.

use std::{fs, process::Stdio};

use crate::sandbox::Sandbox;

const PLAN: &str = "plan --algo modulo --nodes 3 --to 4 --keys keys.txt";

fn count_files(sandbox: &Sandbox, directory: &str) -> usize {
    fs::read_dir(sandbox.path(directory)).unwrap().count()
}

fn open_for_append(sandbox: &Sandbox, name: &str) -> fs::File {
    fs::File::options().append(true).open(sandbox.path(name)).unwrap()
}

#[test]
fn node_names_and_keys_are_escaped_in_every_format() {
    let sandbox = Sandbox::new();
    let names = ["<u>", "=2+3", "\x1B[31m", "[x](y)|*z*"];
    sandbox.write("nodes.txt", names.map(|name| format!("\"{name}\"\n")).concat());
    let keys = "<u>\n=2+3\n\x1B[31m\n".repeat(3) + &sandbox.read("keys.txt")[..400];
    sandbox.write("keys.txt", keys);
    for command in ["compare", "fail --headroom 1", "plan --algo vnode --to 3"] {
        let stdout =
            sandbox.run_text(&format!("{command} --nodes nodes.txt --keys keys.txt --out report"));
        assert!(stdout.contains("\\u{1b}[31m") && !stdout.contains('\x1B'), "{command}");
        for name in sandbox.read("report/.ringlab-files").lines() {
            let content = sandbox.read(&format!("report/{name}"));
            let is_escaped = match name.rsplit('.').next().unwrap() {
                "csv" => content
                    .split([',', '\n'])
                    .all(|cell| !cell.trim_start_matches('"').starts_with('=')),
                "md" => !content.contains("<u>") && !content.contains("[x](y)"),
                _ => !content.contains("<u>"),
            };
            assert!(is_escaped && !content.contains('\x1B'), "{command}: {name}");
        }
    }
    assert!(sandbox.read("report/plan-loads.csv").contains("'=2+3"));
    assert!(sandbox.read("report/plan-loads.svg").contains("&lt;u&gt;"));
}

#[test]
fn failed_run_preserves_previous_output() {
    let sandbox = Sandbox::new();
    let plan = format!("{PLAN} --moves moves.tsv --out report");
    sandbox.run_text(&plan);
    sandbox.write("keys.txt", sandbox.read("keys.txt").repeat(10) + "a\tb\n");
    let take_snapshot = || {
        let file_counts = [".", "report"].map(|directory| count_files(&sandbox, directory));
        (sandbox.read("moves.tsv"), sandbox.read("report/index.html"), file_counts)
    };
    let expected = take_snapshot();
    sandbox.assert_rejects(&plan, &["line 60001"]);
    assert!(take_snapshot() == expected);
}

#[test]
fn output_that_is_an_input_is_rejected() {
    let sandbox = Sandbox::new();
    let keys = sandbox.read("keys.txt");
    fs::hard_link(sandbox.path("keys.txt"), sandbox.path("link.txt")).unwrap();
    let plan = "plan --algo vnode --nodes nodes-clean.txt --to 4 --keys keys.txt";
    for path in ["./keys.txt", "link.txt", "nodes-clean.txt"] {
        sandbox.assert_rejects(&format!("{plan} --moves {path}"), &["also an input"]);
    }
    let mut locate = sandbox.command("locate --algo jump --nodes 2 --keys keys.txt");
    let status = locate.stdout(open_for_append(&sandbox, "keys.txt")).output().unwrap().status;
    assert_eq!((status.code(), sandbox.read("keys.txt")), (Some(2), keys));

    sandbox.run_text(&format!("{PLAN} --out report"));
    let rerun = "plan --algo jump --nodes 2 --to 3 --keys report/plan-loads.csv --out report";
    sandbox.assert_rejects(rerun, &["also an input"]);
}

#[test]
fn output_on_program_command_line_is_rejected() {
    let sandbox = Sandbox::new();
    sandbox.write("ring.py", "script");
    let programs = [
        &["python3", "ring.py", "{nodes}"][..],
        &["./ring.py", "{nodes}"],
        &["ring.py", "{nodes}"],
        &["ring", "--script=ring.py", "{nodes}"],
        &["sh", "-c", "python3 'ring.py' {nodes}"],
    ];
    for program in programs {
        let mut plan = sandbox.command("plan --nodes 3 --to 4 --keys keys.txt --moves ring.py --");
        let output = plan.args(program).env("PATH", sandbox.path(".")).output().unwrap();
        assert!(String::from_utf8_lossy(&output.stderr).contains("also an input"), "{program:?}");
        assert_eq!((output.status.code(), sandbox.read("ring.py")), (Some(2), "script".into()));
    }
}

#[test]
fn two_outputs_with_one_path_are_rejected() {
    let sandbox = Sandbox::new();
    let plan = format!("{PLAN} --out report --moves report");
    sandbox.run_text(&format!("{plan}/moves.tsv"));
    for name in ["index.html", "../report/README.md", "plan-loads.csv", ".ringlab-files"] {
        let expected = sandbox.read(&format!("report/{name}"));
        sandbox.assert_rejects(&format!("{plan}/{name}"), &["two outputs"]);
        assert!(sandbox.read(&format!("report/{name}")) == expected, "{name}");
    }
}

#[test]
fn edited_or_foreign_report_file_is_not_replaced() {
    let sandbox = Sandbox::new();
    let plan = format!("{PLAN} --out report");
    sandbox.run_text(&plan);
    for path in ["report/README.md", "report/plan-loads.csv"] {
        sandbox.write(path, "edited");
        sandbox.assert_rejects(&plan, &["has been edited"]);
        assert_eq!(sandbox.read(path), "edited");
        fs::remove_file(sandbox.path(path)).unwrap();
        sandbox.run_text(&plan);
    }
    sandbox.write("README.md", "foreign");
    sandbox.assert_rejects(&format!("{PLAN} --out ."), &["did not write it"]);
}

#[cfg(unix)]
#[test]
fn report_without_checksums_is_replaced_unless_modified_later() {
    use std::time::{Duration, SystemTime};

    let sandbox = Sandbox::new();
    for directory in ["unedited", "edited"] {
        fs::create_dir(sandbox.path(directory)).unwrap();
        sandbox.write(&format!("{directory}/README.md"), "from release 0.2");
        sandbox.write(&format!("{directory}/.ringlab-files"), "README.md\n");
    }
    let edit_time = SystemTime::now() + Duration::from_secs(1);
    open_for_append(&sandbox, "edited/README.md").set_modified(edit_time).unwrap();
    sandbox.run_text(&format!("{PLAN} --out unedited"));
    sandbox.assert_rejects(&format!("{PLAN} --out edited"), &["has been edited"]);
}

#[test]
fn hard_link_keeps_previous_content() {
    let sandbox = Sandbox::new();
    sandbox.write("moves.tsv", "previous");
    fs::hard_link(sandbox.path("moves.tsv"), sandbox.path("backup.tsv")).unwrap();
    sandbox.run_text(&format!("{PLAN} --moves moves.tsv"));
    assert!(sandbox.read("moves.tsv").starts_with("key "));
    assert_eq!(sandbox.read("backup.tsv"), "previous");
}

#[cfg(unix)]
#[test]
fn symlink_is_followed() {
    let sandbox = Sandbox::new();
    sandbox.run_text(&format!("{PLAN} --moves moves.tsv"));
    sandbox.write("existing", "previous");
    for target in ["existing", "missing"] {
        std::os::unix::fs::symlink(target, sandbox.path(format!("{target}.link"))).unwrap();
        sandbox.run_text(&format!("{PLAN} --moves {target}.link"));
        assert!(sandbox.read(target) == sandbox.read("moves.tsv"), "{target}");
    }
}

#[cfg(unix)]
#[test]
fn open_descriptor_is_appended_to() {
    let sandbox = Sandbox::new();
    sandbox.run_text(&format!("{PLAN} --moves moves.tsv"));
    let expected = format!("previous\n{}", sandbox.read("moves.tsv"));
    for path in ["/dev/stdout", "/dev/fd/1", "/dev/stderr", "log"] {
        sandbox.write("log", "previous\n");
        let mut plan = sandbox.command(&format!("{PLAN} --moves {path}"));
        plan.stdout(open_for_append(&sandbox, "log")).stderr(open_for_append(&sandbox, "log"));
        assert!(plan.status().unwrap().success());
        assert!(sandbox.read("log").starts_with(&expected), "{path}");
    }
}

#[test]
fn concurrent_runs_keep_every_manifest_entry() {
    let sandbox = Sandbox::new();
    let commands = ["compare --algo jump", "plan --algo jump --to 4", "fail --algo vnode"];
    let spawn = |command: &str| {
        let arguments = format!("{command} --nodes 3 --keys keys.txt --out report");
        sandbox.command(&arguments).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap()
    };
    for mut child in commands.map(spawn) {
        assert!(child.wait().unwrap().success());
    }
    let entry_count = sandbox.read("report/.ringlab-files").lines().count();
    assert_eq!(count_files(&sandbox, "report"), entry_count + 1);
}

#[test]
fn completions_include_flags_and_algorithms() {
    let script = Sandbox::new().run_text("completions bash");
    assert!(script.contains("--max-moved") && script.contains("twemproxy-md5"));
}

#[cfg(target_os = "linux")]
mod signals {
    use std::{
        io::Write,
        os::unix::process::ExitStatusExt,
        process::{Command, ExitStatus, Stdio},
    };

    use super::count_files;
    use crate::sandbox::Sandbox;

    /// Sends `signal` to a `plan` that is reading keys. `env_option` sets its signal dispositions,
    /// which would otherwise depend on how the tests were started.
    fn signal_plan(sandbox: &Sandbox, env_option: &str, signal: i32) -> ExitStatus {
        let file_count = count_files(sandbox, ".");
        let mut plan = Command::new("env")
            .args([env_option, env!("CARGO_BIN_EXE_ringlab")])
            .args("plan --algo modulo --nodes 3 --to 4 --keys - --moves moves.tsv".split(' '))
            .current_dir(sandbox.path("."))
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .spawn()
            .unwrap();
        // The keys exceed a pipe's capacity, so the temporary file exists once they are written.
        let mut stdin = plan.stdin.take().unwrap();
        stdin.write_all(sandbox.read("keys.txt").repeat(10).as_bytes()).unwrap();
        assert_eq!(count_files(sandbox, "."), file_count + 1);
        Command::new("sh").args(["-c", &format!("kill -{signal} {}", plan.id())]).status().unwrap();
        let _open_stdin = (env_option == "--default-signal").then_some(stdin);
        plan.wait().unwrap()
    }

    #[test]
    fn termination_signal_deletes_temp_file() {
        let sandbox = Sandbox::new();
        sandbox.write("moves.tsv", "previous");
        let file_count = count_files(&sandbox, ".");
        for signal in [1, 2, 15] {
            assert_eq!(signal_plan(&sandbox, "--default-signal", signal).signal(), Some(signal));
            assert_eq!(count_files(&sandbox, "."), file_count);
            assert_eq!(sandbox.read("moves.tsv"), "previous");
        }
    }

    #[test]
    fn sighup_stays_ignored_under_nohup() {
        assert!(signal_plan(&Sandbox::new(), "--ignore-signal=HUP", 1).success());
    }
}
