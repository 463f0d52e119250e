"""The identity, referenced files and added manifests, encrypted with the real sops and age."""

import base64
import json
import os
import subprocess

import pytest
from conftest import INSTALLER

SEALED = "state/secrets.sops.json"
SECRET = "apiVersion: v1\nkind: Secret\nmetadata: {name: mine, namespace: default}\nstringData: {a: canary-value}\n"


class Team:
    """A repository with a .sops.yaml, and an age key outside it."""

    def __init__(self, scratch):
        self.dir = scratch / "repository"
        self.dir.mkdir()
        self.environment = {
            "PATH": f"{os.path.dirname(INSTALLER)}:{os.environ['PATH']}",
            "HOME": str(scratch),
            "SOPS_AGE_KEY_FILE": str(scratch / "key"),
            "INSTALLER_NOW": "2030-01-01T00:00:00Z",
        }
        self.sh("git config --global user.name a; git config --global user.email a@example.com; git init -q")
        self.sh(
            'age-keygen -o ~/key; age-keygen -o ~/other; echo "creation_rules: [{age: $(age-keygen -y ~/key)}]" >.sops.yaml'
        )

    def sh(self, script, status=0):
        done = subprocess.run(
            ["bash", "-ec", script], cwd=self.dir, env=self.environment, capture_output=True, text=True, check=False
        )
        assert done.returncode == status, done.stdout + done.stderr
        return done.stdout + done.stderr

    def files(self):
        paths = [path for path in self.dir.rglob("*") if path.is_file() and ".git" not in path.parts]
        return {str(path.relative_to(self.dir)): path.read_bytes() for path in paths}

    def refuses(self, script, cause):
        before = self.files()
        assert cause in self.sh(script, 3)
        assert self.files() == before

    def plain_identities(self):
        return [path for path, content in self.files().items() if b'"private": "-----BEGIN' in content]


@pytest.fixture
def team(tmp_path):
    return Team(tmp_path)


@pytest.fixture
def sealed(team):
    team.sh("installer create user-data --example kubernetes; installer encrypt")
    return team


@pytest.mark.parametrize("example", ["kubernetes", "openshift"])
def test_a_clone_and_the_key_give_the_same_bytes(team, example):
    team.sh(f"installer create user-data --example {example}; installer encrypt; git add -A; git commit -qm a")
    assert "PRIVATE KEY" not in team.sh("git log -p")
    team.sh("git clone -q . ../clone; installer create user-data --dir ../clone")
    team.sh("diff -r --exclude=.git --exclude=cache.json --exclude=backup . ../clone")


def test_the_file_changes_only_with_a_secret(sealed):
    before = sealed.files()[SEALED]
    sealed.sh("sed -i 's/team: web/team: db/' install-config.yaml; installer create user-data; installer encrypt")
    assert sealed.files()[SEALED] == before
    sealed.sh("installer rotate bootstrap-token")
    assert sealed.files()[SEALED] != before
    assert sealed.files()[f"state/backup/0001/{SEALED}"] == before
    assert sealed.plain_identities() == []


def test_encrypt_takes_the_backups_along(team):
    team.sh("installer create user-data --example kubernetes")
    first = json.loads(team.files()["state/secrets.json"])
    team.sh("installer rotate --all; installer encrypt")
    assert team.plain_identities() == []
    assert json.loads(team.sh(f"sops decrypt state/backup/0001/{SEALED}")) == first


def test_a_plain_file_that_is_left_over_is_not_used_and_not_lost(sealed):
    sealed.sh("installer create user-data --dir ../b --example kubernetes; cp ../b/state/secrets.json state")
    said = sealed.sh("installer create user-data")
    assert "plain-secrets-left" in said
    assert "Nothing changed" in said
    sealed.sh(f"installer encrypt; sops decrypt state/backup/0001/{SEALED}")
    assert sealed.plain_identities() == []


@pytest.mark.parametrize("first", ["installer encrypt", "export INSTALLER_SECRETS=vault/a.sops.json"])
def test_a_new_identity_is_never_plain(team, first):
    said = team.sh(f"installer create install-config --example kubernetes; {first}; installer create user-data")
    assert "secret-in-git" not in said
    assert team.plain_identities() == []
    assert "sops.json" in team.sh("git add -A; git ls-files")


@pytest.mark.parametrize("command", ["create user-data", "rotate --all", "encrypt"])
def test_without_the_program_or_the_key_nothing_happens(sealed, command):
    sealed.refuses(f"SOPS_AGE_KEY_FILE=~/other installer {command}", "SOPS_AGE_KEY_FILE")
    sealed.refuses(f"PATH=/nowhere {INSTALLER} {command}", "sops is not installed")


def test_a_rule_that_would_lose_or_show_the_keys_is_refused(team):
    team.sh("installer create user-data --example kubernetes")
    team.refuses("SOPS_AGE_KEY_FILE=~/other installer encrypt", "could not be decrypted again")
    team.sh("sed -i 's/}/, encrypted_regex: \"^(data|stringData)$\"}/' .sops.yaml")
    team.refuses("installer encrypt", "plain text")
    team.sh("rm .sops.yaml")
    team.refuses("installer encrypt", ".sops.yaml")


def test_manifests_and_references_ship_as_plain_text(team):
    team.sh("installer create manifests --example openshift; installer encrypt")
    (team.dir / "manifests/mine.yaml").write_text(SECRET)
    (team.dir / "pull").write_text('{"auths": {"quay.io": {"auth": "Y2FuYXJ5OmNhbmFyeQ=="}}}')
    team.sh("sops encrypt -i manifests/mine.yaml; sops encrypt -i pull")
    team.sh("sed -i 's|^pullSecret:.*|pullSecret: \"{file://pull}\"|' install-config.yaml")
    assert "secret-in-git" not in team.sh("installer create ignition-configs; git add -A; git commit -qm a")
    files = json.loads(team.files()["bootstrap.ign"])["storage"]["files"]
    shipped = {
        file["path"]: base64.b64decode(file["contents"]["source"].split(",")[1]) for file in files if "contents" in file
    }
    assert b"canary-value" in shipped["/opt/openshift/manifests/mine.yaml"]
    assert b"Y2FuYXJ5" in shipped["/root/.docker/config.json"]
    assert not any(b"ENC[" in content for content in shipped.values())
    team.sh("! git grep -e canary -e Y2FuYXJ5")
    team.sh("git clone -q . ../clone; SOPS_AGE_KEY_FILE=~/other installer validate --dir ../clone")


def test_cipher_text_is_never_shipped(sealed):
    (sealed.dir / "manifests/mine.yaml").write_text(SECRET)
    sealed.sh("sops encrypt -i --age $(age-keygen -y ~/other) manifests/mine.yaml")
    sealed.refuses("installer create user-data", "manifests/mine.yaml: is encrypted")
    sealed.refuses("installer validate", "manifests/mine.yaml: is encrypted")
    sealed.sh("rm manifests/mine.yaml; sops encrypt -i kubeadm/join-worker.yaml")
    sealed.refuses("installer create user-data", "that sops has encrypted")


def test_a_decrypted_value_makes_its_file_secret(team):
    team.sh(
        "installer create install-config --example eks; echo 'login canary-value' >command; sops encrypt -i command"
    )
    team.sh("sed -i 's|os: al2023|&\\n    preBootstrapCommands: [\"{file://command}\"]|' install-config.yaml")
    team.sh("installer create user-data; grep canary-value user-data/linux.mime; git add -A")
    assert "linux" not in team.sh("git ls-files")
    assert "win.ps1" in team.sh("git ls-files")


def test_an_identity_that_was_never_committed_outlives_git_clean(team):
    team.sh(
        "installer create user-data --example kubernetes; git add -A; git commit -qm a; installer encrypt; git clean -fd"
    )
    team.refuses("installer create user-data", "state/backup/sops/")
    assert "Nothing changed" in team.sh(f"cp state/backup/sops/* {SEALED}; installer create user-data")
    assert "identity-not-in-git" in team.sh("echo '*secret*' >>.gitignore; installer validate")


def test_a_damaged_file_is_not_taken_for_a_missing_key(sealed):
    sealed.sh(f"sed -i '/bootstrap-token/s/data:..../data:AAAA/' {SEALED}")
    sealed.refuses("installer validate", "restore the file from git")


@pytest.mark.parametrize("settle", ["", f"git checkout --ours {SEALED}; git add {SEALED}", "abandon"])
def test_two_branches_that_each_add_a_key_merge(sealed, settle):
    pool = "echo '- {{name: {0}, node: {{managementUser: {0}}}}}' >{0}.part"
    sealed.sh("git add -A; git commit -qm start; git branch theirs")
    for name in "aa", "zz":
        sealed.sh(pool.format(name))
        place = "/^compute:/r" if name == "aa" else "$r"
        sealed.sh(f"sed -i '{place} {name}.part' install-config.yaml; installer create user-data")
        sealed.sh(f"cp auth/{name}.key ~; git add -A; git commit -qm {name}; git checkout -q -B {name}")
        if name == "aa":
            sealed.sh("git checkout -q theirs")
    assert SEALED in sealed.sh("git merge aa", 1)
    sealed.refuses("installer create user-data", "lock.json has a merge conflict")
    sealed.sh("sed -i -E '/^(<{7}|={7}|>{7})/d' state/lock.json")
    if settle == "abandon":
        sealed.sh(f"git add {SEALED}")
        sealed.refuses("installer create user-data", "merge conflict")
        settle = f"git checkout aa -- {SEALED}"
    sealed.sh(settle + "\ninstaller create user-data; cmp auth/aa.key ~/aa.key; cmp auth/zz.key ~/zz.key")
    keys = json.loads(sealed.sh(f"sops decrypt {SEALED}"))["identity"]
    assert {"aa-ssh.key", "zz-ssh.key"} <= set(keys)
    assert not sealed.plain_identities()


def test_encrypt_removes_the_copy_in_gits_folder(team):
    search = "grep -rl 'PRIVATE KEY' .git | wc -l"
    team.sh("installer create user-data --example kubernetes; installer rotate bootstrap-token")
    assert team.sh(search) == "2\n"
    team.sh("installer encrypt")
    assert team.sh(search) == "0\n"
