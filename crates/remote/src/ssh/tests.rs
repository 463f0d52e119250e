//! Tests of ssh's arguments, against the real `ssh -G`, and of sending a script, against bash.

use super::*;

const MINUTE: Duration = Duration::from_secs(60);

fn host(login: Option<Login>) -> Ssh {
    Ssh {
        name: "cp-0".into(),
        destination: "192.0.2.11".into(),
        user: login.as_ref().map(|login| login.user.clone()),
        keys: Vec::from_iter(login.map(|login| login.key)),
        jump: None,
        may_prompt: true,
    }
}

/// Returns what `ssh -G` prints with this config and these arguments. It does not connect.
fn settings(config: &str, arguments: &[String]) -> String {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, config).unwrap();
    let mut command = Command::new("ssh");
    command.args(["-G", "-F"]).arg(file.path()).args(arguments);
    let output = command.output().unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

/// Runs `text` as the script, in a local shell that first runs `login`. Returns the result, the
/// output and the reported lines.
fn run_locally(
    login: &str,
    text: &str,
    data: &[u8],
) -> (Result<(), SshError>, Vec<u8>, Vec<String>) {
    let script = Script::new("ssh/test.sh")
        .file("test.sh", text)
        .file("folder/file", "content")
        .set("VALUE", "it's $(two)\nlines");
    let mut command = Command::new("bash");
    command.args(["-c", &format!("{login}; exec bash -s")]);
    let (mut output, lines) = (Vec::new(), RefCell::new(Vec::new()));
    let input = script.encode().unwrap().chain(data);
    let on_line = |line: &str| lines.borrow_mut().push(line.to_owned());
    let result = run_receiver(command, input, &mut output, MINUTE, &on_line);
    (result, output, lines.take())
}

#[test]
fn uses_the_name_only_if_the_config_says_where_it_leads() {
    for (config, expected) in [
        ("", false),
        ("Host cp-0\nUser me", false),
        ("Host other\nHostName 192.0.2.1", false),
        ("Host cp-0\nProxyJump none", false),
        ("Host cp-0\nHostName 192.0.2.1", true),
        ("Host cp-*\nProxyJump bastion", true),
        ("ProxyCommand nc %h %p", false),
        ("Host * !bastion\nProxyJump bastion", false),
    ] {
        let [name, address] = ["cp-0", "192.0.2.11"].map(|host| settings(config, &[host.into()]));
        assert_eq!(has_own_route("cp-0", &name, &address), expected, "{config}");
    }
}

#[test]
fn overrides_the_terminal_and_the_user_but_not_the_check_of_host_keys() {
    let config = "RequestTTY force\nRemoteCommand tmux\nUser me\nStrictHostKeyChecking yes";
    let login = Login {
        user: "capk".into(),
        key: "/my dir/capk.key".into(),
    };
    let settings = settings(config, &host(Some(login)).arguments(false));
    for line in [
        "requesttty false",
        "user capk",
        "identityfile /my dir/capk.key",
        "identitiesonly yes",
        "batchmode yes",
        "stricthostkeychecking true",
    ] {
        assert!(settings.lines().any(|found| found == line), "{line}");
    }
}

#[test]
fn a_jump_host_gets_its_own_user_and_key() {
    let jump = host(None).logging_in(Some("core"), vec!["/it's 100%/key".into()]);
    let settings = settings("", &host(None).through(&jump).arguments(false));
    let proxy = settings
        .lines()
        .find_map(|line| line.strip_prefix("proxycommand ssh "));
    // ssh expands the tokens, and then gives the command to a shell.
    let proxy = proxy
        .unwrap()
        .replace("%h", "a")
        .replace("%p", "22")
        .replace("%%", "%");
    let mut command = Command::new("sh");
    command.args(["-c", &format!("ssh -G -F none {proxy}")]);
    let settings = String::from_utf8(command.output().unwrap().stdout).unwrap();
    for line in [
        "user core",
        "identityfile /it's 100%%/key",
        "forwardagent no",
    ] {
        assert!(settings.lines().any(|found| found == line), "{line}");
    }
}

#[test]
fn refuses_a_name_that_is_not_only_a_host() {
    for name in ["", "-V", "root@a", "a b", "a;b", "ssh://a"] {
        assert!(Ssh::new(name, None, None).is_err(), "{name}");
    }
}

#[test]
fn a_noisy_login_does_not_reach_the_output() {
    let data: Vec<u8> = (0..=255).cycle().take(1 << 20).collect();
    let login = "printf 'hello\nno end'; printf noise >&2";
    let (result, output, lines) = run_locally(login, "cat; echo done >&2", &data);
    result.unwrap();
    assert!(output == data);
    assert_eq!(lines, ["done"]);
}

#[test]
fn a_script_gets_its_variables_and_files_in_a_private_folder_that_is_removed() {
    let text = r#"echo "$VALUE" "$(<folder/file)" "$(stat -c %a .)"; pwd >&2; exit 4"#;
    let (result, output, folder) = run_locally("echo noise >&2", text, b"echo unread");
    assert_eq!(output, b"it's $(two)\nlines content 700\n");
    assert!(matches!(result, Err(SshError::Failed { status: 4, lines }) if lines == folder));
    assert!(!Path::new(&folder[0]).exists());
}

#[test]
fn nothing_runs_if_a_login_script_has_read_the_input() {
    let mut command = Command::new("sh");
    command.args(["-c", &format!("read -r line; {REMOTE_COMMAND}")]);
    let input = FIRST_LINE.chain(&b"exit 0\n"[..]);
    let error = run_receiver(command, input, &mut io::sink(), MINUTE, &|_| ()).unwrap_err();
    assert!(error.to_string().ends_with("has read the standard input"));
}

#[test]
fn each_failure_of_the_login_has_its_advice() {
    for (printed, status, advice) in [
        ("Host key verification failed.", 255, "accept the host key"),
        ("HOST IDENTIFICATION HAS CHANGED!", 255, "was reinstalled"),
        (
            "Permission denied (publickey).",
            255,
            "User and IdentityFile",
        ),
        ("port 22: No route to host", 255, "is running"),
        ("sudo: a password is required", 1, "use sudo"),
        ("This account is not available.", 0, "has a shell"),
    ] {
        let login = format!("echo '{printed}' >&2; exit {status}");
        let error = host(None).error("update cp-0", run_locally(&login, "", b"").0.unwrap_err());
        assert!(error.problem.ends_with(printed), "{}", error.problem);
        assert!(error.fix.contains(advice), "{}", error.fix);
    }
}
